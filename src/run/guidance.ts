import { PRODUCT } from "../base/product.ts";
import { counted } from "../base/text.ts";
import { shortfallPhrases } from "../engine/envelope.ts";
import type { EventFields } from "../engine/events.ts";

/** What to do with the result of a run that completed. */
export function recommendation(
  summary: EventFields["workflow.completed"],
  runId: string,
  resumeCommand: string,
): string {
  const { partial, refusedWrites, budgetExhausted, failedAgentCount, preservedWorktrees } = summary;
  const changed = preservedWorktrees.filter(({ reason }) => reason === "changed").length;
  const additions = [refusedWrites?.allowWith, budgetExhausted && "--budget <a larger total>"].filter(Boolean);
  return [
    partial
      ? `The result is partial: ${shortfallPhrases(summary).join(", ")}.`
      : "Check the result against the project before acting on it.",
    changed > 0 &&
    `${counted(changed, "worktree")} with changes: ${PRODUCT} worktrees diff ${runId}, then worktrees apply.`,
    (failedAgentCount > 0 || additions.length > 0) && `To finish it: ${[resumeCommand, ...additions].join(" ")}`,
  ].filter(Boolean).join(" ");
}
