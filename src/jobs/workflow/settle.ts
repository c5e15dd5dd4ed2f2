import { existsSync } from "node:fs";
import { changesIn, type WaitOptions } from "../../base/changes.ts";
import { createAtomically } from "../../base/files.ts";
import type { JobOutcome } from "../../relay/mod.ts";
import { loadSettings } from "../../settings/load.ts";
import { catchUpRelay } from "../ending.ts";
import { readWorkflowJobIn, type WorkflowJob } from "./job.ts";
import { deathMarkPath, isOver, type JobStatus, outcomeOfWorkflow, readStatus } from "./status.ts";

/** How often a wait checks that the worker lives. */
export const DEFAULT_INTERVAL_MS = 1000;

/** A status after a wait. The two fields are there only when the wait ran out. */
export type WaitedStatus = JobStatus & { waitTimedOut?: true; waitTimeoutMs?: number };

function settledStatus(job: WorkflowJob): JobStatus {
  const status = readStatus(job);
  if (status.status === "exited_unknown" && !existsSync(deathMarkPath(job))) createAtomically(deathMarkPath(job), "");
  return status;
}

/** How the job in `directory` ended, if it has. A worker's death is saved first. */
export async function settleWorkflowIn(directory: string): Promise<JobOutcome | undefined> {
  const job = readWorkflowJobIn(directory, await loadSettings());
  return isOver(job) ? outcomeOfWorkflow(settledStatus(job)) : undefined;
}

/** A job's status. If its worker has died unnoticed, that is saved and announced. */
export async function workflowStatus(job: WorkflowJob): Promise<JobStatus> {
  const status = settledStatus(job);
  return Object.assign(status, await catchUpRelay(job, outcomeOfWorkflow(status)));
}

/** Waits until the job is over. The result is noticed at once, a dead worker at the next interval. */
export async function waitForWorkflow(job: WorkflowJob, options: WaitOptions = {}): Promise<WaitedStatus> {
  const { intervalMs = DEFAULT_INTERVAL_MS, timeoutMs } = options;
  for await (const cause of changesIn(job.directory, { ...options, intervalMs })) {
    if (cause === "tick" ? isOver(job) : existsSync(job.resultPath)) break;
  }
  const status = await workflowStatus(job);
  return status.status === "running" ? { ...status, waitTimedOut: true, waitTimeoutMs: timeoutMs } : status;
}
