import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { invalidInput, messageOf, UserError } from "../base/errors.ts";
import { makePrivateDirectory, readUserFile, writeAtomically } from "../base/files.ts";
import { codexHome } from "../base/homes.ts";
import { isObject, prettyJson } from "../base/json.ts";
import { withLock } from "../base/lock.ts";
import { choice, type ValueType } from "../base/values.ts";
import { COMPLETION_MODES, type CompletionMode } from "./record/record.ts";
import { type Environment, variable } from "./variables.ts";

/** What `process config` shows and sets. */
export type Preferences = {
  schemaVersion: 1;
  completionMode: CompletionMode;
  /** Null leaves the banner to the surface. */
  notifyUser: boolean | null;
  cliLiveInjection: boolean;
  foregroundCheck: boolean;
};

/** The values of a completion mode. */
export const COMPLETION_MODE: ValueType<CompletionMode> = choice(...COMPLETION_MODES);

/** The mode that the environment sets, if it sets one. A bad value means the most modest mode. */
export function completionModeOf(env: Environment): CompletionMode | undefined {
  const mode = variable(env, "COMPLETION_MODE");
  return mode === undefined ? undefined : COMPLETION_MODE.parse(mode) ?? "report";
}

/** The first is the default. */
const ALLOWED: { [Key in keyof Preferences]: Preferences[Key][] } = {
  schemaVersion: [1],
  completionMode: [...COMPLETION_MODES],
  notifyUser: [null, true, false],
  cliLiveInjection: [false, true],
  foregroundCheck: [true, false],
};

const DEFAULTS = Object.fromEntries(Object.entries(ALLOWED).map(([key, [first]]) => [key, first])) as Preferences;

/** Where the preferences are kept. */
export function preferencesFile(home: string = codexHome()): string {
  return join(home, "process-jobs", "config.json");
}

/** The stored preferences over their defaults. Throws a `UserError` that names the fault in a bad file. */
export function readPreferences(home?: string): Preferences {
  const file = preferencesFile(home);
  if (!existsSync(file)) return DEFAULTS;
  const refuse = (problem: string): Error => invalidInput(`${file} ${problem}. Correct the file or delete it.`);
  let stored: unknown;
  try {
    stored = JSON.parse(readUserFile(file, "preferences file", 16 * 1024));
  } catch (error) {
    throw error instanceof SyntaxError ? refuse(`is not JSON: ${messageOf(error)}`) : error;
  }
  if (!isObject(stored)) throw refuse("must hold a JSON object");
  for (const [key, value] of Object.entries(stored)) {
    if (!Object.hasOwn(ALLOWED, key)) throw refuse(`has the unknown key ${JSON.stringify(key)}`);
    const allowed: unknown[] = ALLOWED[key as keyof Preferences];
    if (!allowed.includes(value)) {
      throw refuse(`sets ${key} to ${JSON.stringify(value)}; it must be one of ${JSON.stringify(allowed)}`);
    }
  }
  return { ...DEFAULTS, ...stored };
}

/** The preferences to act on. A bad file must stop no job, so it means the defaults, with the most modest mode. */
export function effectivePreferences(home?: string): Preferences {
  try {
    return readPreferences(home);
  } catch (error) {
    if (error instanceof UserError) return { ...DEFAULTS, completionMode: "report" };
    throw error;
  }
}

/** Stores the `changes` that are not undefined, and returns all the preferences. With none, it only reads. */
export async function updatePreferences(changes: Partial<Omit<Preferences, "schemaVersion">>): Promise<Preferences> {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  if (!given.length) return readPreferences();
  const file = preferencesFile();
  makePrivateDirectory(dirname(file));
  return await withLock(`${file}.lock`, () => {
    const preferences = { ...readPreferences(), ...Object.fromEntries(given) };
    writeAtomically(file, prettyJson(preferences));
    return preferences;
  });
}
