import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { refuseInSandbox } from "../../base/codex-sandbox.ts";
import { UserError, WorkflowError } from "../../base/errors.ts";
import { writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { identify, isAlive } from "../../base/process-identity.ts";
import { ownerOfAttempt } from "../../journal/attempts.ts";
import { attemptFiles } from "../../journal/layout.ts";
import { suppressForCancel } from "../../relay/mod.ts";
import { askRun, type ControlEffect, type ControlRequest } from "../../run/control.ts";
import { failureRecord } from "../../run/request.ts";
import { commandLineOf, identitiesOf, processTable, signalProcess, treeOf } from "../process-tree.ts";
import type { StopSignal } from "../signals.ts";
import { type Launch, launchOfJob, type WorkflowJob } from "./job.ts";
import { isOver, positionOf } from "./position.ts";
import { DEFAULT_INTERVAL_MS, recoverResult, untilOver } from "./settle.ts";
import { readStatus } from "./status.ts";

const GRACE_MS = 5000;

/** What `cancel` prints. */
export interface CancelRecord {
  kind: "ultracode.workflow.background.cancel";
  version: 1;
  status: "signalled" | "not_running" | "identity_mismatch";
  /** Null for an attached run, which is asked to stop and never killed: its process may be another program. */
  jobId: string | null;
  pid: number | null;
  signal: StopSignal;
  identityVerified: boolean;
  processCommandLine: string | null;
  /** The run did not stop in time, so it was killed. */
  escalated: boolean;
}

/** What `pause`, `unpause` and `skip` print. */
export type ControlRecord =
  & { kind: "ultracode.workflow.background.control"; version: 1; jobId: string | null; runId: string }
  & ControlEffect;

/** How to cancel. */
export interface CancelOptions {
  /** Default: SIGINT. */
  signal?: StopSignal;
  /** Returns after this long, and kills nothing, even if the run has not stopped. Default, and 0: no limit. */
  timeoutMs?: number;
  /** How often to check that the worker lives. Default: 1000. */
  intervalMs?: number;
}

const KILLED = new WorkflowError(
  "workflow_aborted",
  "The run was cancelled, and its worker ended without stopping it in good order.",
);

/** Saves the failure that the worker would have written. */
function saveAbort(job: WorkflowJob): void {
  const { standing } = positionOf(launchOfJob(job));
  const [{ reason, message: error }, { workflowName }] = [KILLED, job.metadata];
  const record = failureRecord({ reason, error, workflowName, resumeCommand: standing?.start.resumeCommand }, standing);
  if (!standing?.end || standing.end.isRetried) writeAtomically(job.resultPath, prettyJson(record), { flush: true });
}

async function kill(job: WorkflowJob): Promise<void> {
  const { pid } = job.worker;
  const tree = isAlive(job.worker) ? identitiesOf(treeOf(processTable(), (row) => row.group === pid)) : [];
  // First, so that nobody who waits sees a dead worker with no result.
  saveAbort(job);
  const killed = [job.worker, ...tree].filter((member) => signalProcess(member, "SIGKILL"));
  for (const deadline = Date.now() + GRACE_MS; killed.some(isAlive) && Date.now() < deadline;) await sleep(5);
  const { directory } = positionOf(launchOfJob(job));
  if (directory && !isAlive(job.worker)) {
    await (await import("../../journal/store.ts")).endKilledAttempt(directory, KILLED);
  }
  // It may have ended by itself in that last moment.
  recoverResult(job);
}

/** Waits for the run to stop, and kills it if it does not in time. Says whether it had to. */
async function enforce(job: WorkflowJob, timeoutMs: number, intervalMs: number): Promise<boolean> {
  await untilOver(launchOfJob(job), { intervalMs, timeoutMs: Math.min(timeoutMs, GRACE_MS) });
  const isStuck = isAlive(job.worker);
  if (existsSync(job.resultPath) || (isStuck && timeoutMs < GRACE_MS)) return false;
  return await kill(job).then(() => isStuck);
}

/** Stops a workflow, resumably, and resolves once it has stopped. Its end is not announced. */
export async function cancelLaunch(launch: Launch, options: CancelOptions = {}): Promise<CancelRecord> {
  const { signal = "SIGINT", timeoutMs, intervalMs = DEFAULT_INTERVAL_MS } = options;
  const { job } = launch;
  const worker = job ? job.worker : ownerOfAttempt(launch.directory);
  const hasEnded = job ? existsSync(job.resultPath) : !worker;
  if (!hasEnded) refuseInSandbox("the job's worker cannot be reached", "job_cancel");
  const holder = hasEnded ? undefined : identify(worker!.pid);
  const identityVerified = holder !== undefined && holder.startedAt === worker!.startedAt;
  const processCommandLine = holder ? commandLineOf(holder.pid) : null;
  if (identityVerified && job) await suppressForCancel(job.directory);
  const isSignalled = identityVerified &&
    (job ? signalProcess(job.worker, signal) : Boolean(await askLaunch(launch, { action: "cancel", signal })));
  if (isSignalled && !job) await untilOver(launch, { intervalMs, timeoutMs });
  return {
    kind: "ultracode.workflow.background.cancel",
    version: 1,
    status: isSignalled ? "signalled" : job && holder && !identityVerified ? "identity_mismatch" : "not_running",
    jobId: job?.jobId ?? null,
    pid: worker?.pid ?? null,
    signal,
    identityVerified,
    processCommandLine,
    escalated: isSignalled && job !== undefined && await enforce(job, timeoutMs || Infinity, intervalMs),
  };
}

function askLaunch(launch: Launch, request: ControlRequest): Promise<ControlEffect | undefined> {
  // The worker of a job that names no run of ours listens in the job's directory.
  return askRun(attemptFiles(launch.directory ?? launch.job!.directory).control, request, () => isOver(launch));
}

/** Asks a running workflow to act, and gives its answer. */
export async function controlLaunch(launch: Launch, request: ControlRequest): Promise<ControlRecord> {
  refuseInSandbox("a job cannot be steered", `job_${request.action}`);
  const effect = await askLaunch(launch, request);
  const { jobId, runId, state } = readStatus(launch);
  if (!effect) throw new UserError(`${jobId ?? runId} is not running: it is ${state}.`);
  return { kind: "ultracode.workflow.background.control", version: 1, jobId, runId, ...effect };
}
