import { changesIn } from "../../base/changes.ts";
import { isSandboxed, refuseInSandbox } from "../../base/codex-sandbox.ts";
import { invalidInput } from "../../base/errors.ts";
import { isAlive } from "../../base/process-identity.ts";
import { suppressForCancel } from "../../relay/mod.ts";
import { signalProcess } from "../process-tree.ts";
import { findProcessDirectory } from "./find.ts";
import {
  failedToStop,
  isPidReused,
  leftoversOf,
  STOP_LIMIT_MS,
  stopGroup,
  stopLeftovers,
  unseenProcesses,
} from "./group.ts";
import {
  advanceProcessRecord,
  type Ended,
  ended,
  hasEnded,
  type ProcessRecord,
  readProcessRecord,
  updateProcessRecord,
} from "./record.ts";
import { DATA_TRUST, type JobRecord, viewProcessJob } from "./view.ts";

const WORKER_CHECK_MS = 100;
const WORKER_SLACK_MS = 2000;

/** What cancelling gives. */
export type ProcessCancelRecord = JobRecord & {
  /** `stoppedPids` are those that an ended job had left running. Its own end stands. */
  cancellation: { status: "cancelled" | "cancel_failed" | "already_ended"; stoppedPids?: number[] };
};

/** Asks the worker to stop the command, since only a parent learns how it ended. False if it did not. */
async function stopThroughWorker(directory: string): Promise<boolean> {
  const { worker, state } = await advanceProcessRecord(directory, { status: "cancelling" });
  if (!hasEnded(state)) signalProcess(worker, "SIGTERM");
  const wait = { intervalMs: WORKER_CHECK_MS, timeoutMs: STOP_LIMIT_MS + WORKER_SLACK_MS };
  for await (const _ of changesIn(directory, wait)) {
    const wasAlive = isAlive(worker);
    const { state } = readProcessRecord(directory);
    if (hasEnded(state)) return !(state.unobserved && state.status === "failed");
    if (!wasAlive) break;
  }
  return false;
}

async function stopWithoutWorker({ started, state }: ProcessRecord): Promise<Ended> {
  if (!started) return ended("cancelled");
  if (!hasEnded(state) && isPidReused(started.group)) {
    const errorMessage = `Pid ${started.group.leader.pid} now belongs to another process, so nothing was signalled.`;
    return ended("cancel_failed", { errorMessage });
  }
  const survivors = await stopGroup(started.group);
  return survivors.length ? failedToStop(survivors) : ended("cancelled");
}

/** Stops a job and everything that it started, and resolves once they are gone. A critical job needs `force`. */
export async function cancelProcessJob(typedId: string, force = false): Promise<ProcessCancelRecord> {
  const directory = findProcessDirectory(typedId);
  const record = readProcessRecord(directory);
  const { state } = record;
  // The sandbox hides processes, so there the record's word is taken.
  const mayRun = !hasEnded(state) || state.status === "cancel_failed" ||
    (isSandboxed() ? state.unobserved || state.leftovers : unseenProcesses(record).length);
  if (!mayRun) {
    return { job: await viewProcessJob(directory), cancellation: { status: "already_ended" }, ...DATA_TRUST };
  }
  refuseInSandbox("the job's processes cannot be reached", "job_cancel");
  if (record.critical && !force) throw invalidInput(`${record.id} is critical, so cancelling it needs --force.`);
  if (hasEnded(state) && state.leftovers) {
    const stoppedPids = leftoversOf(record).map(({ pid }) => pid);
    const status = (await stopLeftovers(record)).length ? "cancel_failed" : "already_ended";
    return { job: await viewProcessJob(directory), cancellation: { status, stoppedPids }, ...DATA_TRUST };
  }
  await suppressForCancel(directory);
  if (hasEnded(record.state) || !await stopThroughWorker(directory)) {
    const state = await stopWithoutWorker(readProcessRecord(directory));
    await updateProcessRecord(directory, () => ({ state }));
  }
  const job = await viewProcessJob(directory);
  const status = job.status === "cancelled" || job.status === "cancel_failed" ? job.status : "already_ended";
  return { job, cancellation: { status }, ...DATA_TRUST };
}
