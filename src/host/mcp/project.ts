import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { holdsRepository, projectDirectories } from "../../git/project.ts";
import { directoryWithinRoots, type McpCaller } from "./caller.ts";
import { canWrite, realPath, writesEverywhere } from "./policy.ts";

/** The files from which git or Codex would take settings in `cwd`. Git also takes a loose `HEAD` for a repository. */
function settingsFor(cwd: string): string[] {
  // A repository's settings can name another work tree, and git then gives no project but still obeys them.
  const root = projectDirectories(cwd, parse(cwd).root).find(holdsRepository) ?? cwd;
  return projectDirectories(cwd, root).flatMap((directory) => {
    const has = (name: string): boolean => existsSync(join(directory, name));
    return [".git", ".codex", ...has("HEAD") && !has(".git") ? ["config"] : []].map((name) => join(directory, name));
  });
}

/**
 * The directory of a workflow. Git and Codex run there outside any sandbox, and start the programs that their settings
 * name, so it must be one whose settings the caller cannot write.
 */
export function workflowDirectory(caller: McpCaller, asked: string | undefined): string {
  const { policy } = caller;
  if (!policy.readsEverything) {
    throw invalidInput(
      "This conversation's sandbox hides some files, and a workflow's agents could read them. " +
        "The user can run the workflow from a terminal.",
    );
  }
  const cwd = directoryWithinRoots(caller, asked);
  if (writesEverywhere(policy)) return cwd;
  const isOpen = (path: string): boolean => canWrite(policy, realPath(path));
  const open = settingsFor(cwd).find(isOpen);
  if (!open) return cwd;
  throw invalidInput(
    `A workflow in ${cwd} would obey ${open} outside the sandbox, and this conversation can write there. ` +
      "Run it at the top of the workspace and name the folder in its prompts, or leave the run to the user.",
  );
}
