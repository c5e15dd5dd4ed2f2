import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { workerAlive } from "../../base/codex-sandbox.ts";
import type { FailureReason } from "../../base/errors.ts";
import { isObject, isText, parseObject } from "../../base/json.ts";
import { isTextOrNull } from "../../base/stored-file.ts";
import { latestAttempt } from "../../journal/locate.ts";
import type { JobOutcome, RelayView } from "../../relay/mod.ts";
import type { FailureRecord } from "../../run/request.ts";
import type { Shortfall } from "../../view/events.ts";
import { CHECKPOINT_BYTES, type Progress, readProgress } from "./checkpoint.ts";
import type { JobPaths, WorkflowJob } from "./job.ts";
import { lastEvent } from "./progress-log.ts";
import type { ProgressState } from "./progress-state.ts";

const WORKER_DIED = "The job's worker died before the run ended.";

/** What `status` and `wait` print. Counts and shortfalls are those of the newest attempt. */
export interface JobStatus extends Shortfall, JobPaths, Partial<RelayView> {
  kind: "ultracode.workflow.background.status";
  version: 1;
  status: "running" | "completed" | "failed" | "exited_unknown";
  jobId: string;
  /** Of the newest attempt. */
  runId: string;
  /** The run of each attempt, oldest first. */
  runs: ProgressState["runs"];
  workflowName: string;
  pid: number;
  /** The worker lives on for a moment to announce the end. Null inside Codex's sandbox, which hides it. */
  alive: boolean | null;
  resultReady: boolean;
  progressEventCount: number;
  malformedProgressLineCount: number;
  lastEvent: string | null;
  lastStatus: string | null;
  lastSummary: string | null;
  reason: FailureReason | null;
  error: string | null;
  /** The newest run that has resumed this job since it ended. The next two fields are then null. */
  resumedAs: string | null;
  /** Only for a job that failed or died. */
  resumeCommand: string | null;
  /** Only for a job that completed: what to do next, such as how to finish partial work. */
  recommendation: string | null;
  phase: string | null;
  completedAgentCount: number;
  knownAgentCount: number;
  runningAgents: ProgressState["attempt"]["runningAgents"];
  paused: boolean;
  /** When a run that waits at a usage limit tries again. */
  waitingUntil: string | null;
  /** Input and output tokens that this job has paid for, over all its attempts. */
  tokens: number;
  budgetSpent: number;
  drift: string | null;
  launchedAt: string;
  elapsedMs: number;
  cwd: string;
  scriptPath: string | null;
}

/** The file that says that a job's worker was found dead, for readers who cannot see processes. */
export function deathMarkPath({ directory }: WorkflowJob): string {
  return join(directory, "worker.died");
}

/** Whether a job has its result, or is known never to get one. */
export function isOver(job: WorkflowJob): boolean {
  return existsSync(job.resultPath) || workerAlive(job.worker) === false || existsSync(deathMarkPath(job));
}

type Failure = Pick<FailureRecord["failure"], "reason" | "error" | "resumeCommand">;

function isFailure(value: unknown): value is Failure {
  return isObject(value) && isText(value.reason) && isText(value.error) && isTextOrNull(value.resumeCommand);
}

/** The events decide, since a script may return anything, even the likeness of a failure record. */
function readFailure(job: WorkflowJob, { attempt, last }: Progress): Failure | undefined {
  if (attempt.completed) return undefined;
  const { kind, failure } = parseObject(readFileSync(job.resultPath, "utf8")) ?? {};
  if (kind === "ultracode.workflow.failure" && isFailure(failure)) return failure;
  // With neither a failure record nor a failure in the log, it is the log that lacks its end.
  if (kind !== "ultracode.workflow.failure" && last?.event !== "workflow.terminal_failure") return undefined;
  return {
    reason: "workflow_failed",
    error: `The run failed, and its record ${job.resultPath} is damaged.`,
    resumeCommand: null,
  };
}

/** The id of the newest attempt that resumed this one, if any did. */
export function resumedAs(runDirectory: string): string | null {
  const newest = latestAttempt(runDirectory);
  return newest === runDirectory ? null : basename(newest);
}

function readRecommendation({ progressPath }: WorkflowJob): string | null {
  const last = lastEvent(progressPath, () => true);
  return last?.event === "workflow.review.recommended" && isText(last.recommendation) ? last.recommendation : null;
}

/** A job's status, without the relay's fields. */
export function readStatus(job: WorkflowJob): JobStatus {
  // In this order: a worker writes its events, then its result, and then ends.
  const alive = workerAlive(job.worker);
  const resultReady = existsSync(job.resultPath);
  const progress = readProgress(
    job.progressPath,
    dirname(job.progressPath) === job.directory ? CHECKPOINT_BYTES : Infinity,
  );
  const { attempt, last, runs } = progress;
  const { launchedAt, workflowName, cwd, runId } = job.metadata;
  const failure = resultReady ? readFailure(job, progress) : undefined;
  const hasDied = !resultReady && !(alive ?? !existsSync(deathMarkPath(job)));
  const isRunning = !resultReady && !hasDied;
  const successor = !isRunning && runs.length ? resumedAs(runs.at(-1)!.runDirectory) : null;
  const isResumable = (hasDied || failure) && !successor;
  return {
    kind: "ultracode.workflow.background.status",
    version: 1,
    status: isRunning ? "running" : hasDied ? "exited_unknown" : failure ? "failed" : "completed",
    jobId: job.jobId,
    runId: runs.at(-1)?.runId ?? runId,
    runs,
    workflowName,
    pid: job.worker.pid,
    alive,
    resultReady,
    progressEventCount: progress.eventCount,
    malformedProgressLineCount: progress.malformedLineCount + (progress.endsMidLine && !isRunning ? 1 : 0),
    lastEvent: last?.event ?? null,
    lastStatus: last?.status ?? null,
    lastSummary: last?.summary ?? null,
    reason: failure?.reason ?? null,
    error: hasDied ? WORKER_DIED : failure?.error ?? null,
    resumedAs: successor,
    resumeCommand: isResumable ? failure?.resumeCommand ?? attempt.started?.resumeCommand ?? null : null,
    recommendation: resultReady && !failure && !successor ? readRecommendation(job) : null,
    phase: attempt.phase,
    completedAgentCount: attempt.completedAgentCount,
    knownAgentCount: attempt.knownAgentCount,
    runningAgents: isRunning ? attempt.runningAgents : [],
    paused: isRunning && progress.paused,
    waitingUntil: isRunning ? attempt.waitingUntil : null,
    tokens: progress.earlierAttemptTokens + attempt.tokens,
    budgetSpent: progress.budgetSpent,
    ...attempt.shortfall,
    drift: attempt.drift,
    launchedAt,
    elapsedMs: (isRunning ? Date.now() : Date.parse(last?.at ?? launchedAt)) - Date.parse(launchedAt),
    cwd,
    scriptPath: attempt.started?.scriptPath ?? null,
    resultPath: job.resultPath,
    progressPath: job.progressPath,
    metadataPath: job.metadataPath,
    pidPath: job.pidPath,
  };
}

/** What the relay is told of a job that is over. */
export function outcomeOfWorkflow({ status, partial, reason }: JobStatus): JobOutcome | undefined {
  if (status === "running") return undefined;
  if (status === "completed" && partial) return { status: "partial" };
  return { status: reason === "workflow_aborted" ? "cancelled" : status };
}
