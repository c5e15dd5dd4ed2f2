import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { invalidInput, UserError } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import type { Json } from "../../base/json.ts";
import { didYouMean } from "../../base/names.ts";
import { pathsIn } from "../../base/paths.ts";
import type { Runtime } from "../../journal/entries.ts";
import { attemptFiles } from "../../journal/layout.ts";
import { readStart } from "../../journal/reader.ts";
import type { WorkflowTarget } from "../../script/host.ts";
import { type LoadOptions, loadScript } from "../../script/load.ts";
import type { Script } from "../../script/script.ts";
import { checkArguments } from "../../workflows/arguments.ts";
import { BUILTINS } from "../../workflows/builtins.ts";
import { findWorkflow, type FoundScript, listWorkflows, readScriptFile, SCRIPT_FILE } from "../../workflows/saved.ts";
import type { RunPlan, Selector } from "../request.ts";

/** The real path of the project directory, so that two ways to it name one project. Default: the current directory. */
export function projectDirectory(cwd = "."): string {
  const stats = unlessMissing(() => statSync(cwd));
  if (stats?.isDirectory()) return realpathSync(cwd);
  throw new UserError(`--cwd must be a directory, but ${resolve(cwd)} ${stats ? "is a file" : "does not exist"}.`);
}

/** A relative path is taken from the current directory, as a shell completes it, or else from the project. */
export function locate(path: string, cwd: string): string {
  return existsSync(path) || !existsSync(resolve(cwd, path)) ? resolve(path) : resolve(cwd, path);
}

/** Refuses to run under one `--ref-policy` what was recorded under another. */
export function checkRefPolicy(what: string, recorded: Runtime["refPolicy"], chosen: Runtime["refPolicy"]): void {
  if (recorded !== chosen) throw invalidInput(`${what} ran under another policy; pass --ref-policy ${recorded}.`);
}

function storedCopy(path: string, refPolicy: Runtime["refPolicy"]): FoundScript {
  const source = readScriptFile(path);
  const runtime = existsSync(attemptFiles(dirname(path)).journal) ? readStart(dirname(path)).runtime : undefined;
  if (runtime?.builtin) checkRefPolicy(`This copy of ${runtime.builtin}`, runtime.refPolicy, refPolicy);
  return { source, workflowSource: "script_path", path, builtin: runtime?.builtin ?? null };
}

function missingScript(path: string, typed: string, cwd: string): Error {
  const siblings = pathsIn(dirname(path), SCRIPT_FILE).map((sibling) => basename(sibling));
  const isName = listWorkflows(cwd).some(({ name }) => name === typed);
  const hint = isName ? ` Did you mean --name ${typed}?` : didYouMean(basename(path), siblings);
  return invalidInput(`The script file ${path} does not exist.${hint}`);
}

/** The script that a selector names. */
export function selectScript(selector: Selector, cwd: string, refPolicy: Runtime["refPolicy"]): FoundScript {
  if ("name" in selector) {
    if (SCRIPT_FILE.test(basename(selector.name)) && existsSync(locate(selector.name, cwd))) {
      throw invalidInput(`${selector.name} is a file, not a name; pass it as --script-file.`);
    }
    return findWorkflow(selector.name, cwd);
  }
  if ("builtin" in selector) {
    return { source: BUILTINS.get(selector.builtin)!.source, workflowSource: "built_in", path: null, ...selector };
  }
  if ("script" in selector) return { source: selector.script, workflowSource: "inline", path: null, builtin: null };
  if ("scriptPath" in selector) return storedCopy(locate(selector.scriptPath, cwd), refPolicy);
  const path = locate(selector.scriptFile, cwd);
  if (!existsSync(path)) throw missingScript(path, selector.scriptFile, cwd);
  return { source: readScriptFile(path), workflowSource: "file", path, builtin: null };
}

/** The script that `workflow()` names. Its paths are relative to the project. */
export function selectChild(
  target: WorkflowTarget,
  parent: Pick<RunPlan, "cwd" | "options" | "workflowSourcePath">,
): FoundScript {
  const { cwd, options: { refPolicy }, workflowSourcePath } = parent;
  if ("name" in target && target.name.includes(":")) return findWorkflow(target.name, cwd, workflowSourcePath);
  if (!("scriptPath" in target)) return selectScript(target, cwd, refPolicy);
  // Otherwise a script could learn about any file from the error that loading it gives.
  if (!SCRIPT_FILE.test(basename(target.scriptPath))) throw invalidInput("scriptPath must name a .js or .mjs file.");
  return selectScript({ scriptPath: resolve(cwd, target.scriptPath) }, cwd, refPolicy);
}

/** Loads a script, and checks its args if it is a built-in. */
export function loadFound(
  found: FoundScript,
  args: Json | undefined,
  dialects: Omit<LoadOptions, "file"> = {},
): Script {
  const builtin = BUILTINS.get(found.builtin ?? "");
  if (builtin) checkArguments(found.builtin!, builtin.rules, args);
  return loadScript(found.source, { file: fileNameOf(found), path: found.path, ...dialects });
}

/** What errors call a script. */
export function fileNameOf({ path, builtin }: Pick<FoundScript, "path" | "builtin">): string {
  return path ?? `<${builtin ?? "inline"}>`;
}
