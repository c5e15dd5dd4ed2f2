import { formatNotice } from "../../relay/deliver/notice.ts";
import type { Announcement } from "../../relay/deliver/pickup.ts";
import type { Job } from "../../relay/record/record.ts";
import { openJobs } from "../../relay/record/thread-index.ts";
import type { HookCall } from "./definitions.ts";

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
  return (await import("../../relay/deliver/pickup.ts")).pickUp(call.threadId, { atStop, deadline: call.deadline });
}

/** Stops expecting the notices that Stop hooks gave, since their continuation is over. */
export async function closeStopContinuations(jobs: Job[]): Promise<void> {
  const awaited = jobs.filter(({ record: { delivery } }) => "stopNotice" in delivery);
  if (awaited.length) {
    await (await import("../../relay/record/store.ts")).applyToAll(awaited, { type: "stop_continuation" });
  }
}

/** Keeps the turn going for jobs that have ended unannounced. The user sees the reason, so it is the bare notice. */
export async function onStop(call: HookCall): Promise<string> {
  if (call.isSubagent) return "";
  const jobs = await currentJobs(call.threadId);
  await closeStopContinuations(jobs);
  const ended = await claimEndedJobs(call, jobs, true);
  return ended ? JSON.stringify({ decision: "block", reason: formatNotice(ended.jobs) }) : "";
}
