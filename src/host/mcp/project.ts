import { join } from "node:path";
import { projectDirectories } from "../../base/directories.ts";
import { invalidInput } from "../../base/errors.ts";
import { directoryWithinRoots, type McpCaller } from "./caller.ts";
import { canWrite, realPath, writesEverywhere } from "./policy.ts";

/** Keeps git from taking loose files in a workspace, which a sandboxed command may write, for a repository. */
export const GIT_GUARD = {
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "safe.bareRepository",
  GIT_CONFIG_VALUE_0: "explicit",
};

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
  const open = projectDirectories(cwd).flatMap((directory) => [join(directory, ".git"), join(directory, ".codex")])
    .find((settings) => canWrite(policy, realPath(settings)));
  if (!open || writesEverywhere(policy)) return cwd;
  throw invalidInput(
    `A workflow in ${cwd} would obey ${open} outside the sandbox, and this conversation can write there. ` +
      "Run it at the top of the workspace and name the folder in its prompts, or have the user open Codex there.",
  );
}
