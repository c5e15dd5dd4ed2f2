import { isNotice } from "../../relay/deliver/notice.ts";
import type { HookCall } from "./definitions.ts";
import { claimEndedJobs, currentJobs, reopenStopNotices } from "./ended-jobs.ts";
import { noticePolicy, PARENT_OWNERSHIP, pickupPolicy } from "./policies.ts";

const STATUS_SKILL = /\$codex-process-jobs:(status|result)\b/;
const STATUS_WORDS = /\b(status|results?)\b/i;
const JOB_WORDS = /\b(job[-_][a-z0-9]|(background|process) jobs?\b|jobs? (status|results?)\b|(the|my|that) jobs?\b)/i;
const DELEGATION_WORDS = /\b(sub-?agents?|workers?|delegat(e[sd]?|ing|ion))\b/i;
const PROCESS_WORDS =
  /\b(run(s|ning)?|execut(e|ing)|launch(ing)?|build(s|ing)?|compil(e|ing)|test(s|ing)?|benchmarks?|install(ing)?)\b/i;

function asksForStatus(prompt: string): boolean {
  return STATUS_SKILL.test(prompt) || (STATUS_WORDS.test(prompt) && JOB_WORDS.test(prompt));
}

/** Gives a true notice its policy, and any other prompt the jobs that have ended and the rules that it calls for. */
export async function onUserPromptSubmit(call: HookCall): Promise<string> {
  const { prompt } = call.payload;
  if (typeof prompt !== "string" || call.isSubagent) return "";
  if (isNotice(prompt.trim())) {
    const { verifyNotice } = await import("../../relay/deliver/pickup.ts");
    const verified = await verifyNotice(call.threadId, prompt.trim(), call.turnId);
    return verified ? noticePolicy(verified) : "";
  }
  if (call.isRelayTurn) return "";

  const jobs = await currentJobs(call.threadId);
  await reopenStopNotices(jobs);
  const ended = asksForStatus(prompt) ? undefined : await claimEndedJobs(call, jobs);
  const delegates = DELEGATION_WORDS.test(prompt) && PROCESS_WORDS.test(prompt);
  return [ended && pickupPolicy(ended), delegates && PARENT_OWNERSHIP].filter(Boolean).join("\n\n");
}
