import { PRODUCT } from "../../base/product.ts";
import { counted, preview } from "../../base/text.ts";
import type { RunSummary } from "../../jobs/workflow/listings.ts";
import type { WaitedStatus } from "../../jobs/workflow/settle.ts";
import type { LaunchStatus } from "../../jobs/workflow/status.ts";
import { shortfallPhrases } from "../../view/envelope.ts";
import { blockedLines, keptLines, questionLines, spendLines } from "../../view/plain.ts";

const LISTED_FAILURES = 20;

function stateOf({ state, partial, paused, waitingUntil }: LaunchStatus): string {
  if (state === "completed" && partial) return "completed (partial)";
  if (paused) return "running (paused)";
  return waitingUntil ? `running (at a usage limit until ${waitingUntil})` : state;
}

/** How lines begin that are about a job, or about an attached run. */
export function tagOf({ jobId }: { jobId: string | null }): string {
  return jobId ? "[job]" : "[run]";
}

/** One line about a launch. */
export function headline(job: LaunchStatus): string {
  const facts = [
    preview(job.workflowName, 60),
    ...job.phase && job.status !== "completed" ? [`phase ${preview(job.phase, 60)}`] : [],
    `${job.completedAgentCount}/${job.knownAgentCount} agents`,
    counted(job.tokens, "token"),
    `${Math.round(job.elapsedMs / 1000)}s`,
    ...job.resumedAs ? [`resumed as ${job.resumedAs}`] : [],
  ];
  return `${tagOf(job)} ${job.jobId ?? job.runId} ${stateOf(job)}: ${facts.join(", ")}`;
}

/** Each way in which a job did less than its script asked. A recommendation, which follows, has the summary. */
export function shortfallLines(job: LaunchStatus): string[] {
  const failures = job.failedAgents.slice(0, LISTED_FAILURES);
  return [
    ...job.partial && !job.recommendation ? [`Partial: ${shortfallPhrases(job).join(", ")}`] : [],
    ...failures.map(({ agentId, label, error }) => `Failed: ${agentId} (${preview(label, 60)}): ${preview(error)}`),
    ...blockedLines(job),
    ...keptLines(job.keptAgents),
  ];
}

/** How to go on with a job or a run that left work undone, or where that work went on. */
export function nextStepLines(
  ended: Pick<LaunchStatus, "partial" | "resumedAs" | "resumeCommand" | "recommendation" | "questions">,
): string[] {
  const { partial, resumedAs, resumeCommand, recommendation, questions } = ended;
  if (resumedAs) return [`A newer run carries this one on: ${PRODUCT} result ${resumedAs}`];
  if (questions.length) return questions.flatMap(questionLines);
  if (resumeCommand) return [`Resume: ${resumeCommand}`];
  return partial && recommendation ? [recommendation] : [];
}

/** The plain form of a status. */
export function statusLines(job: WaitedStatus): string[] {
  const running = [
    ...job.runningAgents.map(({ agentId, label }) => `${agentId} (${preview(label, 40)})`),
    ...job.runningCommands.map(({ commandNumber, label }) => `command ${commandNumber} (${preview(label, 40)})`),
  ].join(", ");
  const details = [
    job.jobId && `Run: ${job.runId}`,
    running && `Running: ${running}`,
    job.error && job.state !== "waiting"
      ? `${job.reason ?? "Error"}: ${preview(job.error, 500)}`
      : `Last: ${preview(job.lastSummary ?? "nothing")}`,
    ...shortfallLines(job),
    ...spendLines(job),
    job.drift && `Drift: ${preview(job.drift, 500)}`,
    ...job.notices.map((notice) => `Notice: ${preview(notice, 1000)}`),
    job.resultReady && `Result: ${job.resultPath}`,
    ...nextStepLines(job),
    job.ownerThreadId && `Notification: ${job.notification?.status}`,
    job.waitTimedOut && `The wait timed out after ${job.waitTimeoutMs} ms`,
  ];
  return [headline(job), ...details.filter(Boolean).map((detail) => `${tagOf(job)}   ${detail}`)];
}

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
    ...spendLines(run).slice(0, 1),
    run.resultPath && `Result: ${run.resultPath}`,
    ...nextStepLines(run),
  ];
  return [
    `[run] ${run.runId} ${state}: ${facts.filter(Boolean).join(", ")}`,
    ...details.filter(Boolean).map((detail) => `[run]   ${detail}`),
  ];
}
