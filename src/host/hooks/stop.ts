import { formatNotice } from "../../relay/deliver/notice.ts";
import { isAwaited, type Job } from "../../relay/record/record.ts";
import { deadlineIn, type HookCall, HOOKS, WORKING_SECONDS } from "./definitions.ts";
import { awaitedByGoal, claimEndedJobs, currentJobs, noteAnswer } from "./ended-jobs.ts";
import { goalPausedMessage, heldPolicy, HOLD_EXPIRED } from "./policies.ts";

const WORKER_CHECK_MS = 1000;

const block = (reason: string): string => JSON.stringify({ decision: "block", reason });

/** A job that a notifier has just claimed comes back from it, since nothing can be sent here. */
function isOutstanding({ record }: Job): boolean {
  return isAwaited(record) || record.delivery.status === "delivering";
}

/** Nothing could wake the thread after this turn, so the turn waits, at no cost, until a job ends or none is left. */
async function hold(call: HookCall, [first]: Job[]): Promise<string> {
  const { changesIn } = await import("../../base/changes.ts");
  const timeoutMs = deadlineIn(HOOKS.Stop.timeoutSeconds) - Date.now();
  for await (const _ of changesIn(first!.directory, { intervalMs: WORKER_CHECK_MS, timeoutMs, signal: call.signal })) {
    const jobs = await currentJobs(call.threadId);
    const ended = await claimEndedJobs({ ...call, deadline: deadlineIn(WORKING_SECONDS) }, jobs, true);
    if (ended) return block(heldPolicy(ended));
    if (!jobs.some(isOutstanding)) return "";
  }
  return block(HOLD_EXPIRED);
}

/** Keeps the turn going for jobs that have ended unannounced or could not wake it, and pauses a Goal that only waits. */
export async function onStop(call: HookCall): Promise<string> {
  const jobs = call.isSubagent ? [] : await currentJobs(call.threadId);
  if (!jobs.length) return "";
  await noteAnswer(jobs);
  const { canBeWoken, isIdleContinuation } = await import("./turn.ts");
  if (!canBeWoken(call)) return await hold(call, [...jobs.filter(isOutstanding), ...jobs]);
  const ended = await claimEndedJobs(call, jobs, true);
  // The user sees the reason, so it is the bare notice.
  if (ended) return block(formatNotice(ended.jobs));
  const awaited = awaitedByGoal(jobs);
  // A notice that is on its way gives the Goal something to do.
  const hasNews = jobs.some(({ record: { goalMode, delivery } }) =>
    goalMode && ["delivering", "accepted"].includes(delivery.status) && !delivery.sent?.verifiedAt
  );
  if (!awaited.length || hasNews || !await isIdleContinuation(call)) return "";
  const waiting = await (await import("../../relay/thread/goal.ts")).pauseGoal(awaited);
  return waiting.length ? JSON.stringify({ systemMessage: goalPausedMessage(waiting) }) : "";
}
