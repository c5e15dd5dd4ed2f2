import { isAwaited, type Job } from "../../relay/record/record.ts";
import type { HookCall } from "./definitions.ts";
import { claimEndedJobs, currentJobs, noteAnswer } from "./ended-jobs.ts";
import { learnFromLaunch, learnFromRun } from "./foreground.ts";
import { launchReminder, pickupPolicy, WAIT_EXPIRED } from "./policies.ts";
import { type JobAction, readToolCall } from "./tool-call.ts";

const FRESH_LAUNCH_MS = 5 * 60_000;

/** Marks the turn as the launch turn of the new jobs whose end will be announced, and says so once. */
async function markLaunches(call: HookCall, jobs: Job[]): Promise<string[]> {
  const { threadId, turnId } = call;
  const { updateRecord } = await import("../../relay/record/store.ts");
  const { canBeWoken, isEphemeral } = await import("./turn.ts");
  const reminders: string[] = [];
  for (const job of jobs) {
    const record = await updateRecord(job.directory, (record) => {
      const isNew = !record.launchBoundary && Date.now() - Date.parse(record.createdAt) < FRESH_LAUNCH_MS;
      if (!turnId || !isNew || record.launchThreadId !== threadId) return undefined;
      const launchBoundary = isAwaited(record) ? { at: new Date().toISOString(), turnId } : undefined;
      return { ...record, launchBoundary, ownerEphemeral: isEphemeral(call) || undefined };
    });
    if (record) await learnFromLaunch(call, job);
    if (record?.launchBoundary) reminders.push(launchReminder(record, canBeWoken(call)));
  }
  return reminders;
}

/** A `result` inside Codex's sandbox cannot note that it ran. The hook runs outside, and notes it instead. */
async function noteViewedResults(actions: JobAction[], jobs: Job[]): Promise<void> {
  for (const { directory, record: { id, outcome } } of jobs) {
    if (!outcome || !actions.some((action) => action.kind === "probe" && action.consumes && action.id === id)) continue;
    await (await import("../../relay/mod.ts")).suppressForResult(directory);
  }
}

/** What follows from a call of ours, judged by the open jobs that its response names. */
async function followUp(call: HookCall, jobs: Job[]): Promise<string[]> {
  const response = JSON.stringify(call.payload.tool_response ?? "");
  const named = jobs.filter(({ record }) => response.includes(record.id));
  if (!named.length) return [];
  const actions = (await readToolCall(call.payload))?.actions ?? [];
  await noteViewedResults(actions, named);
  const reminders = actions.some(({ kind }) => kind === "launch") ? await markLaunches(call, named) : [];
  const hasWaited = actions.some((action) => action.kind === "probe" && action.waits);
  return hasWaited && named.every(({ record }) => isAwaited(record)) ? [...reminders, WAIT_EXPIRED] : reminders;
}

/** Ends the turn at a launch or an expired wait, and mentions the jobs that have ended meanwhile. */
export async function onPostToolUse(call: HookCall): Promise<string> {
  if (call.isSubagent) return "";
  await learnFromRun(call);
  const jobs = await currentJobs(call.threadId);
  if (!jobs.length) return "";
  await noteAnswer(jobs);
  const rules = await followUp(call, jobs);
  const ended = await claimEndedJobs(call, jobs);
  const additionalContext = [...rules, ...ended ? [pickupPolicy(ended)] : []].join("\n\n");
  return additionalContext &&
    JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext } });
}
