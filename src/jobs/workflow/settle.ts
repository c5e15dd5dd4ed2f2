// Reading a launch as a command does: a worker's death is saved and announced, and a result that is read is marked so.
import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { changesIn, type WaitOptions } from "../../base/changes.ts";
import { isSandboxed } from "../../base/codex-sandbox.ts";
import { unlessMissing, writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { attemptFiles } from "../../journal/layout.ts";
import { type JobOutcome, suppressForResult } from "../../relay/mod.ts";
import { failureRecord, waitingRecord } from "../../run/request.ts";
import { loadSettings } from "../../settings/load.ts";
import { catchUpRelay } from "../ending.ts";
import { eventLogOf, type LoggedEvent } from "./events.ts";
import { type Launch, launchOfJob, readWorkflowJobIn, type WorkflowJob } from "./job.ts";
import { deathMarkPath, isOver, positionOf } from "./position.ts";
import { type LaunchStatus, outcomeOfWorkflow, readStatus } from "./status.ts";

/** How often a wait checks that the run's process lives. */
export const DEFAULT_INTERVAL_MS = 1000;

/** A status after a wait. The two fields are there only when the wait ran out. */
export type WaitedStatus = LaunchStatus & { waitTimedOut?: true; waitTimeoutMs?: number };

/** A status with the text of its `result.json`, which is null while it runs and if it was interrupted. */
export interface LaunchResult {
  status: LaunchStatus;
  text: string | null;
}

/** Gives a dead worker's job the result that its run had reached, if it had. */
export function recoverResult(job: WorkflowJob): void {
  const { directory, standing } = positionOf(launchOfJob(job));
  if (!standing?.end || standing.end.isRetried || dirname(job.resultPath) !== job.directory) return;
  const { failure } = standing.end;
  const text = failure
    ? prettyJson(standing.end.state === "waiting" ? waitingRecord(standing) : failureRecord(failure, standing))
    : unlessMissing(() => readFileSync(attemptFiles(directory!).result));
  if (text) writeAtomically(job.resultPath, text, { flush: true });
}

function settledStatus(launch: Launch): LaunchStatus {
  const [status, { job }] = [readStatus(launch), launch];
  if (!job || status.state === "running" || status.resultReady || isSandboxed()) return status;
  recoverResult(job);
  if (!existsSync(deathMarkPath(job))) writeAtomically(deathMarkPath(job), "");
  return status.state === "interrupted" ? status : readStatus(launch);
}

/** How the job in `directory` ended, if it has. */
export async function settleWorkflowIn(directory: string): Promise<JobOutcome | undefined> {
  const launch = launchOfJob(readWorkflowJobIn(directory, await loadSettings()));
  return isOver(launch) ? outcomeOfWorkflow(settledStatus(launch)) : undefined;
}

/** A launch's status. For a long list, looking for a killed worker's leftovers would be a quarter of the time. */
export async function workflowStatus(launch: Launch, { tidies = true } = {}): Promise<LaunchStatus> {
  const status = settledStatus(launch);
  return Object.assign(status, launch.job && await catchUpRelay(launch.job, outcomeOfWorkflow(status), tidies));
}

/** Reads a launch's result. Unless it is a `peek`, that ends all announcing of a job that is over. */
export async function workflowResult(launch: Launch, { peek }: { peek?: boolean } = {}): Promise<LaunchResult> {
  const status = await workflowStatus(launch);
  const text = status.resultReady ? readFileSync(status.resultPath!, "utf8") : null;
  if (launch.job && status.state !== "running" && !peek && !isSandboxed()) {
    await suppressForResult(launch.job.directory);
  }
  return { status, text };
}

/** Yields whether a launch is over, whenever that or its events may have changed. Only a death waits for the interval. */
async function* looksAt(launch: Launch, options: WaitOptions): AsyncGenerator<boolean> {
  const { job } = launch;
  const { intervalMs = DEFAULT_INTERVAL_MS } = options;
  const hasEnded = (): boolean => job ? existsSync(job.resultPath) : !existsSync(attemptFiles(launch.directory!).owner);
  for await (const cause of changesIn(job?.directory ?? launch.directory!, { ...options, intervalMs })) {
    yield cause === "tick" ? isOver(launch) : hasEnded();
  }
}

/** Waits until a launch is over, or the wait runs out. */
export async function untilOver(launch: Launch, options: WaitOptions): Promise<void> {
  for await (const wasOver of looksAt(launch, options)) if (wasOver) return;
}

/** A launch's events from an offset on: those stored, and then each as it happens, until it is over. */
export async function* followEvents(launch: Launch, from: number, signal?: AbortSignal): AsyncGenerator<LoggedEvent> {
  const log = eventLogOf(launch);
  let offset = from;
  for await (const wasOver of looksAt(launch, { signal })) {
    for (const logged of log.read(offset)) {
      offset = logged.end;
      yield logged;
    }
    if (wasOver) return;
  }
}
