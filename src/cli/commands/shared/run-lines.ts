import { preview } from "../../../base/text.ts";
import type { RunSummary } from "../../../jobs/runs.ts";
import { nextStepLines } from "./status-lines.ts";

/** The plain form of a stored run. */
export function runLines(run: RunSummary, showsProject = false): string[] {
  const state = run.status === "completed" && run.partial ? "completed (partial)" : run.status;
  const facts = [
    preview(run.workflowName, 60),
    run.attemptCount > 1 && `attempt ${run.attemptCount}`,
    `started ${run.startedAt}`,
    showsProject && `in ${run.cwd}`,
  ];
  const details = [
    run.status === "failed" && `${run.reason}: ${preview(run.error!)}`,
    run.resultPath && `Result: ${run.resultPath}`,
    ...nextStepLines(run),
  ];
  return [
    `[run] ${run.runId} ${state}: ${facts.filter(Boolean).join(", ")}`,
    ...details.filter(Boolean).map((detail) => `[run]   ${detail}`),
  ];
}
