import { existsSync, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as v from "valibot";
import { workerAlive } from "../../base/codex-sandbox.ts";
import { type FailureReason, isFailureReason } from "../../base/errors.ts";
import { parseObject } from "../../base/json.ts";
import { TEXT, TEXT_OR_NULL } from "../../base/stored-file.ts";
import { ownerOfAttempt } from "../../journal/attempts.ts";
import { attemptFiles, siblingOf } from "../../journal/layout.ts";
import { stateAfter } from "../../journal/state.ts";
import { type Cost, type EndState, noShortfall, type QuotaUse, type Shortfall } from "../../journal/terms.ts";
import type { JobOutcome, RelayView } from "../../relay/mod.ts";
import type { Standing } from "../../view/standing.ts";
import { countEvents } from "./events.ts";
import type { JobPaths, Launch, WorkflowJob } from "./job.ts";
import { isOver, positionOf } from "./position.ts";

const FAILURE = v.object({
  reason: v.custom<FailureReason>(isFailureReason),
  error: TEXT,
  resumeCommand: TEXT_OR_NULL,
});

/** The contract's word for each state. */
const STATUSES = {
  running: "running",
  completed: "completed",
  failed: "failed",
  cancelled: "failed",
  waiting: "waiting",
  interrupted: "exited_unknown",
} as const;

/** What `status` and `wait` print. Counts and shortfalls are the newest attempt's. What only a job has is else null. */
export interface LaunchStatus extends Shortfall, Record<keyof JobPaths, string | null>, Partial<RelayView> {
  kind: "ultracode.workflow.background.status";
  version: 1;
  status: typeof STATUSES[keyof typeof STATUSES];
  state: EndState | "running";
  jobId: string | null;
  /** Of the newest attempt. */
  runId: string;
  /** Each attempt of this launch, oldest first. */
  runs: { runId: string; runDirectory: string }[];
  workflowName: string;
  pid: number | null;
  /** A job's worker lives on for a moment to announce the end. Null inside Codex's sandbox, which hides it. */
  alive: boolean | null;
  resultReady: boolean;
  progressEventCount: number | null;
  malformedProgressLineCount: number | null;
  lastEvent: string | null;
  lastStatus: string | null;
  lastSummary: string | null;
  reason: FailureReason | null;
  error: string | null;
  /** The newest attempt that has resumed the run since. The next two fields are then null. */
  resumedAs: string | null;
  /** Only for a launch that did not complete. */
  resumeCommand: string | null;
  /** Only for one that did: what to do next, such as how to finish partial work. */
  recommendation: string | null;
  phase: string | null;
  completedAgentCount: number;
  knownAgentCount: number;
  runningAgents: Standing["keptAgents"];
  keptAgents: Standing["keptAgents"];
  commandCount: number;
  runningCommands: Standing["commands"]["running"];
  /** Those that can be answered now. */
  questions: Standing["questions"];
  paused: boolean;
  /** When a run that waits at a usage limit tries again. */
  waitingUntil: string | null;
  /** Input and output tokens that this launch has paid for, over all its attempts. */
  tokens: number;
  budgetSpent: number;
  /** Of the whole run. Null until it has a journal. */
  cost: Cost | null;
  quota: QuotaUse[];
  drift: string | null;
  notices: string[];
  launchedAt: string;
  elapsedMs: number;
  cwd: string;
  scriptPath: string | null;
}

/** How a job ended, where only its result can tell: the journal could not be written, or no attempt could begin. */
function endInResult({ resultPath }: WorkflowJob): { state: EndState; failure?: v.InferOutput<typeof FAILURE> } {
  const { kind, failure } = parseObject(readFileSync(resultPath, "utf8")) ?? {};
  if (kind === "ultracode.workflow.waiting") return { state: "waiting" };
  if (kind !== "ultracode.workflow.failure") return { state: "completed" };
  const error = `The run failed, and its record ${resultPath} is damaged.`;
  const known = v.is(FAILURE, failure) ? failure : { reason: "workflow_failed" as const, error, resumeCommand: null };
  return { state: stateAfter(known.reason), failure: known };
}

/** A launch's status, without the relay's fields. */
export function readStatus(launch: Launch): LaunchStatus {
  const { job } = launch;
  // In this order: a process writes its journal, then its result, and then ends.
  const worker = job ? job.worker : ownerOfAttempt(launch.directory);
  const alive = worker ? workerAlive(worker) : false;
  const isRunning = !isOver(launch);
  const hasJobResult = job !== undefined && !isRunning && existsSync(job.resultPath);
  const { standing, directory = "", successor } = positionOf(launch);
  const { start, census, last, end: journaled, launch: series } = standing ?? {};
  // The journal decides, since a script may return anything, even the likeness of a failure record.
  const final = !isRunning && !journaled?.isRetried ? journaled : undefined;
  const end = final ?? (hasJobResult ? endInResult(job) : undefined);
  const state = isRunning ? "running" : end?.state ?? "interrupted";
  const atWork = (isRunning && standing?.agents || []).filter(({ state }) => /^(running|retrying)$/.test(state));
  const isLast = !isRunning && !successor;
  const counts = job &&
    countEvents(job.progressPath, dirname(job.progressPath) === job.directory ? undefined : Infinity);
  const launchedAt = job ? Date.parse(job.metadata.launchedAt) : series!.startedAt;
  const { runId, workflowName, cwd } = start ?? job!.metadata;
  return {
    kind: "ultracode.workflow.background.status",
    version: 1,
    status: STATUSES[state],
    state,
    jobId: job?.jobId ?? null,
    runId,
    runs: series?.runIds.map((runId) => ({ runId, runDirectory: siblingOf(directory, runId) })) ?? [],
    workflowName,
    pid: worker?.pid ?? null,
    alive,
    resultReady: job ? hasJobResult : state === "completed",
    progressEventCount: counts?.events ?? null,
    malformedProgressLineCount: counts ? counts.malformed + Number(counts.isTorn && !isRunning) : null,
    lastEvent: last?.event ?? null,
    lastStatus: last?.status ?? null,
    lastSummary: last?.summary ?? null,
    reason: end?.failure?.reason ?? null,
    error: state === "interrupted" ? "Its process died before the run ended." : end?.failure?.error ?? null,
    resumedAs: successor && !isRunning ? basename(successor) : null,
    resumeCommand: isLast && state !== "completed" ? end?.failure?.resumeCommand ?? start?.resumeCommand ?? null : null,
    recommendation: isLast && journaled?.recommendation || null,
    phase: standing?.phase ?? null,
    completedAgentCount: census?.done ?? 0,
    knownAgentCount: census?.total ?? 0,
    runningAgents: atWork.map(({ number, label }) => ({ agentId: `agent_${number}`, label })),
    commandCount: standing?.commands.total ?? 0,
    runningCommands: isRunning && standing?.commands.running || [],
    keptAgents: standing?.keptAgents ?? [],
    questions: (isRunning || (isLast && state === "waiting")) && standing?.questions || [],
    paused: isRunning && (standing?.isPaused ?? false),
    waitingUntil: isRunning && standing?.waitingUntil || null,
    tokens: (series?.tokens ?? 0) + (census?.tokens ?? 0),
    budgetSpent: standing?.budgetSpent ?? 0,
    cost: standing?.cost ?? null,
    quota: standing?.quota ?? [],
    ...standing?.shortfall ?? noShortfall(),
    drift: start?.drift ?? null,
    notices: standing?.notices ?? [],
    launchedAt: new Date(launchedAt).toISOString(),
    elapsedMs: (isRunning ? Date.now() : standing?.updatedAt ?? launchedAt) - launchedAt,
    cwd,
    scriptPath: start?.scriptPath ?? null,
    resultPath: job?.resultPath ?? attemptFiles(directory).result,
    progressPath: job?.progressPath ?? null,
    metadataPath: job?.metadataPath ?? null,
    pidPath: job?.pidPath ?? null,
  };
}

/** What the relay is told of a job that is over. */
export function outcomeOfWorkflow({ status, state, partial }: LaunchStatus): JobOutcome | undefined {
  if (status === "running") return undefined;
  return { status: status === "completed" && partial ? "partial" : state === "cancelled" ? state : status };
}
