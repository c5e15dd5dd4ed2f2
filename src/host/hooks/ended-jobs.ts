import type { Announcement } from "../../relay/pickup.ts";
import type { Job } from "../../relay/read-record.ts";
import { openJobs } from "../../relay/thread-index.ts";
import type { HookCall } from "./call.ts";

/** The thread's open jobs, after failing those whose worker has died. */
export async function currentJobs(threadId: string): Promise<Job[]> {
  const jobs = openJobs(threadId);
  const active = jobs.filter(({ record }) => !record.outcome);
  if (!active.length) return jobs;
  const { reconcileJob } = await import("../../jobs/reconcile.ts");
  for (const { directory } of active) await reconcileJob(directory);
  return openJobs(threadId);
}

/** Claims ended jobs that the thread has not heard of. When none of its current `jobs` has ended, this costs nothing. */
export async function claimEndedJobs(call: HookCall, jobs: Job[], atStop = false): Promise<Announcement | undefined> {
  if (!jobs.some(({ record }) => record.outcome)) return undefined;
  return (await import("../../relay/pickup.ts")).pickUp(call.threadId, { atStop, deadline: call.deadline });
}

/** Stops expecting the notices that Stop hooks gave, since their continuation is over. */
export async function closeStopContinuations(jobs: Job[]): Promise<void> {
  const awaited = jobs.filter(({ record: { delivery } }) => "stopNotice" in delivery);
  if (awaited.length) await (await import("../../relay/store.ts")).applyToAll(awaited, { type: "stop_continuation" });
}
