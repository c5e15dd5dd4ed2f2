import type { Announcement } from "../../relay/deliver/pickup.ts";
import { isAwaited, type Job } from "../../relay/record/record.ts";
import { openJobs } from "../../relay/record/thread-index.ts";
import { awaitsAnswer, type RelayEvent } from "../../relay/record/transition.ts";
import type { HookCall } from "./definitions.ts";

async function report(jobs: Job[], event: RelayEvent): Promise<void> {
  if (jobs.length) await (await import("../../relay/record/store.ts")).applyToAll(jobs, event);
}

const hasStopNotice = ({ record: { delivery } }: Job): boolean => "stopNotice" in delivery;

/** The thread's open jobs, after failing those whose worker has died, and resuming a Goal whose wait is over. */
export async function currentJobs(threadId: string): Promise<Job[]> {
  const jobs = openJobs(threadId);
  if (jobs.every(({ record }) => record.outcome && !record.pausedGoal)) return jobs;
  const { reconcileJob } = await import("../../jobs/reconcile.ts");
  for (const { directory, record } of jobs) if (!record.outcome) await reconcileJob(directory);
  const settled = openJobs(threadId);
  const releasing = settled.filter(({ record }) => record.outcome && record.pausedGoal);
  for (const job of releasing) await (await import("../../relay/thread/goal.ts")).releaseGoal(job);
  return releasing.length ? openJobs(threadId) : settled;
}

/** Those of `jobs` that the thread's Goal waits for. */
export function awaitedByGoal(jobs: Job[]): Job[] {
  return jobs.filter(({ record }) => record.goalMode && isAwaited(record));
}

/** For a hook that follows a response: the model has had every notice that has arrived, or that Stop has given. */
export async function noteAnswer(jobs: Job[]): Promise<void> {
  await report(jobs.filter(({ record }) => awaitsAnswer(record.delivery)), { type: "notice_answered" });
  await report(jobs.filter(hasStopNotice), { type: "stop_continuation" });
}

/** For a new prompt: no model has answered the notices of Stop that are still open, so they are due again. */
export function reopenStopNotices(jobs: Job[]): Promise<void> {
  return report(jobs.filter(hasStopNotice), { type: "stop_unanswered" });
}

/** Claims ended jobs that the thread has not heard of. When none of its current `jobs` has ended, this costs nothing. */
export async function claimEndedJobs(call: HookCall, jobs: Job[], atStop = false): Promise<Announcement | undefined> {
  if (!jobs.some(({ record }) => record.outcome) || call.signal?.aborted) return undefined;
  const { deadline, turnId } = call;
  const options = { atStop, canBeWoken: (await import("./turn.ts")).canBeWoken(call), deadline, turnId };
  return (await import("../../relay/deliver/pickup.ts")).pickUp(call.threadId, options);
}
