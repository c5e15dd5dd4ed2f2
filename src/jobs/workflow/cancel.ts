import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { changesIn } from "../../base/changes.ts";
import { refuseInSandbox } from "../../base/codex-sandbox.ts";
import { createAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { identify, isAlive } from "../../base/process-identity.ts";
import { suppressForCancel } from "../../relay/mod.ts";
import { failureRecord } from "../../run/request.ts";
import { commandLineOf, identitiesOf, processTable, signalProcess, treeOf } from "../process-tree.ts";
import type { StopSignal } from "../signals.ts";
import { readProgress } from "./checkpoint.ts";
import type { WorkflowJob } from "./job.ts";
import { DEFAULT_INTERVAL_MS } from "./settle.ts";
import { isOver } from "./status.ts";

const GRACE_MS = 5000;

/** What `cancel` prints. */
export interface CancelRecord {
  kind: "ultracode.workflow.background.cancel";
  version: 1;
  status: "signalled" | "not_running" | "identity_mismatch";
  jobId: string;
  pid: number;
  signal: StopSignal;
  identityVerified: boolean;
  processCommandLine: string | null;
  /** The run did not stop in time, so it was killed. */
  escalated: boolean;
}

/** How to cancel. */
export interface CancelOptions {
  /** Default: SIGINT. */
  signal?: StopSignal;
  /** Returns after this long, and kills nothing, even if the run has not stopped. Default, and 0: no limit. */
  timeoutMs?: number;
  /** How often to check that the worker lives. Default: 1000. */
  intervalMs?: number;
}

/** Saves the failure that the worker would have written, unless it did. */
function saveAbort(job: WorkflowJob): void {
  const { runs, attempt } = readProgress(job.progressPath);
  const record = failureRecord({
    reason: "workflow_aborted",
    error: "The run was cancelled, and its worker ended without stopping it in good order.",
    workflowName: job.metadata.workflowName,
    taskId: attempt.started?.taskId ?? null,
    runId: runs.at(-1)?.runId ?? null,
    phase: attempt.phase,
    agentsCompleted: attempt.completedAgentCount,
    resumeCommand: attempt.started?.resumeCommand ?? null,
  });
  // A run that had completed gets no failure record: it reads as dead, and a resume replays it for nothing.
  if (!attempt.completed) createAtomically(job.resultPath, prettyJson(record), { flush: true });
}

async function kill(job: WorkflowJob): Promise<void> {
  const { pid } = job.worker;
  const tree = identitiesOf(treeOf(processTable(), (row) => row.group === pid));
  // First, so that nobody who waits sees a dead worker with no result.
  saveAbort(job);
  const killed = [job.worker, ...tree].filter((member) => signalProcess(member, "SIGKILL"));
  for (const deadline = Date.now() + GRACE_MS; killed.some(isAlive) && Date.now() < deadline;) await sleep(5);
}

/** Waits for the run to stop, and kills it if it does not in time. Says whether it had to. */
async function enforce(job: WorkflowJob, timeoutMs: number, intervalMs: number): Promise<boolean> {
  for await (const _ of changesIn(job.directory, { intervalMs, timeoutMs: Math.min(timeoutMs, GRACE_MS) })) {
    if (isOver(job)) break;
  }
  if (existsSync(job.resultPath)) return false;
  if (!isAlive(job.worker)) saveAbort(job);
  else if (timeoutMs >= GRACE_MS) return await kill(job).then(() => true);
  return false;
}

/** Stops a background workflow, resumably, and resolves once it has stopped. Its end is not announced. */
export async function cancelWorkflowJob(job: WorkflowJob, options: CancelOptions = {}): Promise<CancelRecord> {
  const { signal = "SIGINT", timeoutMs, intervalMs = DEFAULT_INTERVAL_MS } = options;
  const { jobId, worker } = job;
  const hasResult = existsSync(job.resultPath);
  if (!hasResult) refuseInSandbox("the job's worker cannot be reached");
  const holder = hasResult ? undefined : identify(worker.pid);
  const identityVerified = holder?.startedAt === worker.startedAt;
  const processCommandLine = holder ? commandLineOf(worker.pid) : null;
  if (identityVerified) await suppressForCancel(job.directory);
  const isSignalled = identityVerified && signalProcess(worker, signal);
  return {
    kind: "ultracode.workflow.background.cancel",
    version: 1,
    status: isSignalled ? "signalled" : holder && !identityVerified ? "identity_mismatch" : "not_running",
    jobId,
    pid: worker.pid,
    signal,
    identityVerified,
    processCommandLine,
    escalated: isSignalled && await enforce(job, timeoutMs || Infinity, intervalMs),
  };
}
