import { existsSync } from "node:fs";
import { join } from "node:path";
import packaged from "../../settings.json" with { type: "json" };
import { invalidInput } from "../base/errors.ts";
import { readUserFile } from "../base/files.ts";
import { stateRoot } from "../base/homes.ts";
import { isObject } from "../base/json.ts";
import { didYouMean } from "../base/names.ts";
import { readValue, type ValueType } from "../base/values.ts";
import { BACKGROUND_SETTINGS, CODEX_SETTINGS, type Settings, TIER_SETTINGS, WORKFLOW_SETTINGS } from "./types.ts";

const MAX_SETTINGS_BYTES = 1024 * 1024;

interface Shape {
  [key: string]: Shape | ValueType<unknown>;
}

const SHAPE: Shape = {
  workflow: { ...WORKFLOW_SETTINGS, background: BACKGROUND_SETTINGS },
  codex: {
    ...CODEX_SETTINGS,
    tiers: Object.fromEntries(Object.keys(packaged.codex.tiers).map((tier) => [tier, TIER_SETTINGS])),
  },
};

function isValueType(node: Shape[string]): node is ValueType<unknown> {
  return typeof node.parse === "function";
}

function overlay(shape: Shape[string], base: unknown, given: unknown, file: string, path: string[]): unknown {
  const name = `${file}: ${path.join(".") || "the top level"}`;
  if (isValueType(shape)) return readValue(shape, isObject(given) ? JSON.stringify(given) : String(given), name);
  if (!isObject(given)) throw invalidInput(`${name} must be an object.`);
  const merged = { ...base as Record<string, unknown> };
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(shape, key)) {
      const hint = didYouMean(key, Object.keys(shape)) || ` It takes ${Object.keys(shape).join(", ")}.`;
      throw invalidInput(`${name} has no setting ${JSON.stringify(key)}.${hint}`);
    }
    if (value !== null) merged[key] = overlay(shape[key]!, merged[key], value, file, [...path, key]);
  }
  return merged;
}

async function readOverrides(file: string): Promise<unknown> {
  const { parseJsonWithComments } = await import("./jsonc.ts");
  return parseJsonWithComments(readUserFile(file, "settings file", MAX_SETTINGS_BYTES), file) ?? {};
}

/** The packaged settings under `<state-root>/settings.json`. A project has no say: it could grant itself power. */
export async function loadSettings(): Promise<Settings> {
  const file = join(stateRoot(), "settings.json");
  const overrides = existsSync(file) ? await readOverrides(file) : {};
  const merged = overlay(SHAPE, packaged, overrides, file, []) as typeof packaged;
  const { workflow: { background, ...workflow }, codex: { tiers, ...codex } } = merged;
  return { run: { ...workflow, ...codex } as Settings["run"], background, tiers };
}
