import { shellCommand } from "../../base/text.ts";
import { findHidden } from "../../confinement/hidden.ts";
import { projectRoot } from "../../git/project.ts";
import { loadScript } from "../../script/load.ts";
import type { Script } from "../../script/script.ts";
import { readScriptFile } from "../../workflows/saved.ts";
import type { RunPlan } from "../request.ts";
import { mayStartAgents } from "./resolve.ts";

function hasBeenEdited(file: string, { source, hash }: Script): boolean {
  try {
    const text = readScriptFile(file);
    return text !== source && loadScript(text, { file }).hash !== hash;
  } catch {
    // Gone, or half edited: either way, not what the user can mean to run.
    return false;
  }
}

/** What may surprise the user about a run that is allowed to start. */
export async function launchNotices(plan: RunPlan, script: Script): Promise<string[]> {
  const { cwd, options, resumeFrom, workflowSourcePath: file } = plan;
  const isolates = script.agentSites.some(({ isolation }) => isolation === "worktree");
  return [
    ...mayStartAgents(script) ? (await findHidden(projectRoot(cwd))).gaps : [],
    options.refPolicy === "lenient" && "--ref-policy lenient: a review drops findings whose citations do not exist.",
    isolates && options.agentFileWrite === "disabled" &&
    "This script gives agents worktrees, but they cannot write there without --agent-file-write enabled.",
    resumeFrom && file && hasBeenEdited(file, script) &&
    `${file} has changed, and this resume runs its earlier text. To run the new, add ${
      shellCommand(["--script-file", file])
    }.`,
  ].filter((notice): notice is string => Boolean(notice));
}
