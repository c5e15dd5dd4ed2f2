import { existsSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { invalidInput, UserError } from "../base/errors.ts";
import { readUserFile } from "../base/files.ts";
import { claudeHome, codexHome } from "../base/homes.ts";
import { didYouMean } from "../base/names.ts";
import { pathsIn, real } from "../base/paths.ts";
import { PRODUCT } from "../base/product.ts";
import { projectDirectories } from "../git/project.ts";
import type { WorkflowSource } from "../journal/terms.ts";
import { loadScript } from "../script/load.ts";
import { MAX_SCRIPT_BYTES, type ScriptMeta } from "../script/script.ts";
import { BUILTINS } from "./builtins.ts";
import { placesIn, pluginsFor } from "./plugins.ts";

/** The names that a script file may have. */
export const SCRIPT_FILE = /^[^.].*\.m?js$/i;

/** A script's text and where it came from. */
export interface FoundScript {
  source: string;
  workflowSource: WorkflowSource;
  path: string | null;
  /** The built-in that it is, or is a stored copy of. */
  builtin: string | null;
  /** The other workflows of the name that selected it. */
  hides?: string[];
}

/** A workflow that a name can select. */
export interface ListedWorkflow {
  name: string;
  source: WorkflowSource;
  path: string | null;
  description: string | null;
  whenToUse: string | null;
  /** An earlier one has the same name. */
  shadowed: boolean;
  /** Why it does not load. */
  error?: string;
}

interface Candidate {
  prefix: string;
  stem: string;
  workflowSource: WorkflowSource;
  path: string | null;
}

/** Reads a script file. */
export function readScriptFile(path: string): string {
  return readUserFile(path, "script file", MAX_SCRIPT_BYTES);
}

/** The candidates of each place, in the order in which places are searched. */
function* places(cwd: string, callerPath: string | null = null): Generator<Candidate[]> {
  const seen = new Set<string>();
  const scriptsAt = (place: string, workflowSource: WorkflowSource, prefix = ""): Candidate[] =>
    (SCRIPT_FILE.test(basename(place)) ? [place].filter(existsSync) : pathsIn(place, SCRIPT_FILE))
      .filter((path) => seen.size < seen.add(prefix + parse(path).name + real(path)).size)
      .map((path) => ({ prefix, stem: parse(path).name, workflowSource, path }));
  const [directories, homes] = [projectDirectories(cwd), [codexHome(), claudeHome()]];
  for (const folder of directories.flatMap((above) => [join(above, ".codex"), join(above, ".claude")])) {
    if (!homes.includes(folder)) yield scriptsAt(join(folder, "workflows"), "project");
  }
  for (const home of homes) yield scriptsAt(join(home, "workflows"), "user");
  for (const plugin of pluginsFor(directories, callerPath)) {
    yield placesIn(plugin, "workflows").flatMap((place) => scriptsAt(place, "plugin", `${plugin.name}:`));
  }
  yield [...BUILTINS.keys()].map((stem) => ({ prefix: "", stem, workflowSource: "built_in", path: null }));
}

function read({ path, stem, workflowSource }: Candidate): FoundScript {
  const source = path ? readScriptFile(path) : BUILTINS.get(stem)!.source;
  return { source, workflowSource, path, builtin: path ? null : stem };
}

function metaOf(candidate: Candidate): ScriptMeta | UserError {
  try {
    return loadScript(read(candidate).source, { file: candidate.path ?? candidate.stem }).meta;
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** The first workflow whose file stem, or else whose `meta.name`, is `name`, for a script at `callerPath` or for the user. */
export function findWorkflow(name: string, cwd: string, callerPath: string | null = null): FoundScript {
  const all = [...places(cwd, callerPath)];
  for (const candidates of all) {
    const match = candidates.find(({ prefix, stem }) => prefix + stem === name) ?? candidates.find((candidate) => {
      const meta = candidate.path && name.startsWith(candidate.prefix) ? metaOf(candidate) : undefined;
      return meta && !(meta instanceof UserError) && candidate.prefix + meta.name === name;
    });
    if (!match) continue;
    // A plugin's older versions are not worth a word.
    const hidden = all.flat().filter((other) => other !== match && !other.prefix && other.stem === name);
    return { ...read(match), hides: hidden.map(({ path }) => path ?? `the built-in ${name}`) };
  }
  const hint = didYouMean(name, all.flat().map(({ prefix, stem }) => prefix + stem));
  throw invalidInput(`There is no workflow named ${JSON.stringify(name)}.${hint} List them with ${PRODUCT} workflows.`);
}

/** Every saved and built-in workflow, in the order of search. */
export function listWorkflows(cwd: string): ListedWorkflow[] {
  const seen = new Set<string>();
  return [...places(cwd)].flat().map((candidate): ListedWorkflow => {
    const name = candidate.prefix + candidate.stem;
    const shadowed = seen.size === seen.add(name).size;
    const listed = { name, source: candidate.workflowSource, path: candidate.path, shadowed };
    const meta = metaOf(candidate);
    return meta instanceof UserError
      ? { ...listed, description: null, whenToUse: null, error: meta.message }
      : { ...listed, description: meta.description ?? null, whenToUse: meta.whenToUse ?? null };
  });
}
