import type { Announcement } from "../../relay/pickup.ts";
import { applyToAll, type Job } from "../../relay/store.ts";
import { openJobs } from "../../relay/thread-index.ts";
import type { HookCall } from "./call.ts";

/** Claims the ended jobs that the thread has not heard of. `jobs` are its open ones; with none, this costs nothing. */
export async function claimEndedJobs(call: HookCall, jobs: Job[], atStop = false): Promise<Announcement | undefined> {
  if (!jobs.length) return undefined;
  for (const { directory } of jobs.filter(({ record }) => !record.outcome)) {
    const { reconcileJob } = await import("../../jobs/reconcile.ts");
    await reconcileJob(directory);
  }
  if (!openJobs(call.threadId).some(({ record }) => record.outcome)) return undefined;
  return (await import("../../relay/pickup.ts")).pickUp(call.threadId, { atStop, deadline: call.deadline });
}

/** Stops expecting the notices that Stop hooks gave, since their continuation is over. */
export async function closeStopContinuations(jobs: Job[]): Promise<void> {
  const awaited = jobs.filter(({ record: { delivery } }) => "stopNotice" in delivery);
  await applyToAll(awaited, { type: "stop_continuation" });
}
