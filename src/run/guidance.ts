import type { FailureReason } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import { counted, shellCommand } from "../base/text.ts";
import { shortfallPhrases } from "../view/envelope.ts";
import type { EventFields } from "../view/events.ts";

/** What to do with the result of a run that completed. */
export function recommendation(
  summary: EventFields["workflow.completed"],
  runId: string,
  resumeCommand: string,
): string {
  const { partial, refusedWrites, budgetExhausted, failedAgents, preservedWorktrees } = summary;
  const changed = preservedWorktrees.filter(({ reason }) => reason === "changed").length;
  const skipped = failedAgents.filter(({ reason }) => reason === "workflow_agent_skipped").length;
  const allowWith = refusedWrites?.allowWith;
  const finish = [
    allowWith ? resumeCommand.replace(/ --agent-file-write \w+/, "") : resumeCommand,
    allowWith,
    budgetExhausted && "--budget <a larger total>",
  ];
  const worktrees = (action: string): string => `${PRODUCT} worktrees ${action} ${runId}`;
  return [
    partial
      ? `The result is partial: ${shortfallPhrases(summary).join(", ")}.`
      : "Check the result against the project before acting on it.",
    skipped > 0 && "A resume does not run a skipped agent again, unless its call is edited.",
    changed > 0 &&
    `${counted(changed, "worktree")} with changes: see ${worktrees("diff")} and then ${worktrees("apply")} --plain`,
    (failedAgents.length > skipped || allowWith) && `To finish it: ${finish.filter(Boolean).join(" ")}`,
  ].filter(Boolean).join(" ");
}

/** The command that carries on after a failure. A script that crashed needs an edit, so it names the user's file. */
export function commandAfter(reason: FailureReason, started: EventFields["workflow.started"]): string {
  const { resumeCommand, workflowSource, workflowSourcePath: file } = started;
  const isOwnFile = file !== null && workflowSource === "file";
  return reason === "workflow_failed" && isOwnFile
    ? `${resumeCommand} ${shellCommand(["--script-file", file])}`
    : resumeCommand;
}
