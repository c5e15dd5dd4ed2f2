import { formatNotice } from "../../relay/notice.ts";
import type { HookCall } from "./call.ts";
import { claimEndedJobs, closeStopContinuations, currentJobs } from "./ended-jobs.ts";

/** Keeps the turn going for jobs that have ended unannounced. The user sees the reason, so it is the bare notice. */
export async function onStop(call: HookCall): Promise<string> {
  if (call.isSubagent) return "";
  const jobs = await currentJobs(call.threadId);
  await closeStopContinuations(jobs);
  const ended = await claimEndedJobs(call, jobs, true);
  return ended ? JSON.stringify({ decision: "block", reason: formatNotice(ended.jobs) }) : "";
}
