import { basename, join, parse } from "node:path";
import { invalidInput, UserError } from "../base/errors.ts";
import { readUserFile } from "../base/files.ts";
import { codexHome } from "../base/homes.ts";
import { didYouMean } from "../base/names.ts";
import { pathsIn } from "../base/paths.ts";
import { PRODUCT } from "../base/product.ts";
import { projectDirectories } from "../git/project.ts";
import type { WorkflowSource } from "../journal/terms.ts";
import { loadScript } from "../script/load.ts";
import { MAX_SCRIPT_BYTES, type ScriptMeta } from "../script/script.ts";
import { BUILTINS } from "./builtins.ts";

/** The names that a script file may have. */
export const SCRIPT_FILE = /^[^.].*\.m?js$/i;

/** A script's text and where it came from. */
export interface FoundScript {
  source: string;
  workflowSource: WorkflowSource;
  path: string | null;
  /** The built-in that it is, or is a stored copy of. */
  builtin: string | null;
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
function* places(cwd: string): Generator<Candidate[]> {
  const scriptsIn = (directory: string, workflowSource: WorkflowSource, prefix = ""): Candidate[] =>
    pathsIn(join(directory, "workflows"), SCRIPT_FILE)
      .map((path) => ({ prefix, stem: parse(path).name, workflowSource, path }));
  for (const directory of projectDirectories(cwd).flatMap((above) => [join(above, ".codex"), join(above, ".claude")])) {
    if (directory !== codexHome()) yield scriptsIn(directory, "project");
  }
  yield scriptsIn(codexHome(), "user");
  for (const plugin of pathsIn(join(codexHome(), "plugins", "cache")).flatMap((marketplace) => pathsIn(marketplace))) {
    for (const version of pathsIn(plugin).reverse()) yield scriptsIn(version, "plugin", `${basename(plugin)}:`);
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

/** The first workflow whose file stem, or else whose `meta.name`, is `name`. */
export function findWorkflow(name: string, cwd: string): FoundScript {
  const names: string[] = [];
  for (const candidates of places(cwd)) {
    const match = candidates.find(({ prefix, stem }) => prefix + stem === name) ?? candidates.find((candidate) => {
      const meta = candidate.path && name.startsWith(candidate.prefix) ? metaOf(candidate) : undefined;
      return meta && !(meta instanceof UserError) && candidate.prefix + meta.name === name;
    });
    if (match) return read(match);
    names.push(...candidates.map(({ prefix, stem }) => prefix + stem));
  }
  const hint = didYouMean(name, names);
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
