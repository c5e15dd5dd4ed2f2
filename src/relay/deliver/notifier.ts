import { execFile } from "node:child_process";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { readRelayRecord, type RelayRecord } from "../record/record.ts";
import { apply, releaseIfStale, updateRecord } from "../record/store.ts";
import { sweepIndex } from "../record/thread-index.ts";
import { viewOf } from "../record/view.ts";
import { releaseGoal } from "../thread/goal.ts";
import { checkOwner } from "../thread/owner.ts";
import { ThreadReader } from "../thread/reader.ts";
import { isInExec } from "../thread/rollout.ts";
import { limit } from "../variables.ts";
import { attemptDelivery, type AttemptResult } from "./attempt.ts";

const MAX_NAME_BYTES = 512;
const TITLE = "Codex job finished";

/** The banner's text. It can show on a lock screen, so it holds a name only if the user asked for that. */
export function bannerText({ id, outcome, bannerName }: RelayRecord): string {
  const code = typeof outcome!.exitCode === "number" ? `, exit code ${outcome!.exitCode}` : "";
  const summary = `${id}: ${outcome!.status}${code}`;
  if (!bannerName) return summary;
  const name = bannerName.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, " ");
  return `${summary}\n${name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME_BYTES)).read)}`;
}

/** The command that shows `text` as text: it is never part of a script, an option or markup. */
export function bannerCommand(text: string, platform: string): string[] {
  if (platform === "darwin") {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), TITLE, text];
  }
  // notify-send expands backslash escapes in the body, and notification servers read it as markup.
  const body = text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return ["notify-send", "--", TITLE, body];
}

/** Shows an ended job's banner, if it is wanted and has not been shown. A desktop that cannot show it is no fault. */
async function showBanner(directory: string): Promise<void> {
  const record = await updateRecord(directory, (record) => {
    const isDue = record.outcome && !record.bannerAt && viewOf(record).notifyUser;
    return isDue ? { ...record, bannerAt: new Date().toISOString() } : undefined;
  });
  if (!record) return;
  const [command, ...args] = bannerCommand(bannerText(record), process.platform);
  await new Promise((resolve) => execFile(command!, args, { cwd: "/", timeout: 10_000, killSignal: 9 }, resolve));
}

const LONGEST_RETRY_PAUSE_MS = 30_000;
const RIVAL_POLL_MS = 250;

/** Whether the job is still to be sent. Waits while a sibling's notifier holds it, since that one may give it back. */
async function isPending(directory: string): Promise<boolean> {
  for (;; await sleep(RIVAL_POLL_MS)) {
    const record = readRelayRecord(directory);
    if (!record?.outcome) return false;
    const { status } = (await releaseIfStale({ directory, record })).record.delivery;
    if (status !== "delivering") return status === "pending";
  }
}

/** Leaves the job to the hooks if no model would answer its notice, and says whether it did. */
async function leaveIfUnwakeable(directory: string, { threadId }: ThreadReader): Promise<boolean> {
  const record = readRelayRecord(directory);
  if (!record || !(record.ownerEphemeral || isInExec(record.codexHome, threadId))) return false;
  const reason = `${record.ownerEphemeral ? "An ephemeral thread" : "codex exec"} cannot be woken.`;
  await updateRecord(directory, (current) => ({ ...current, skipped: { "codex-queue": reason } }));
  await apply(directory, { type: "gave_up" });
  return true;
}

/** One attempt, however many claims it takes. Undefined when the job needs none any more. */
async function attempt(directory: string, owner: ThreadReader): Promise<AttemptResult | undefined> {
  while (await isPending(directory) && !await leaveIfUnwakeable(directory, owner)) {
    const result = await attemptDelivery(directory, owner);
    if (result !== "claimed-by-rival") return result;
  }
}

/** The idle watch. The job stays pending meanwhile, and any rival's claim ends the watch. */
async function settlesInTime(directory: string, owner: ThreadReader): Promise<boolean> {
  const end = Date.now() + limit(process.env, "IDLE_WATCH_MS");
  while (Date.now() < end && await isPending(directory)) {
    if (await owner.isSettled()) return true;
    await sleep(Math.min(limit(process.env, "IDLE_WATCH_POLL_MS"), Math.max(0, end - Date.now())));
  }
  return false;
}

async function wake(directory: string, owner: ThreadReader): Promise<void> {
  const { env } = process;
  let result = await attempt(directory, owner);
  for (let tries = 1; result && result !== "sent" && tries < limit(env, "MAX_ATTEMPTS"); tries++) {
    await sleep(Math.min(limit(env, "RETRY_DELAY_MS") * tries, LONGEST_RETRY_PAUSE_MS));
    result = await attempt(directory, owner);
  }
  if (result === "busy" && await settlesInTime(directory, owner)) result = await attempt(directory, owner);
  if (result && result !== "sent") await apply(directory, { type: "gave_up" });
}

/** Announces an ended job, to the desktop and to its owner. */
export async function notify(directory: string): Promise<void> {
  const record = await checkOwner(directory);
  if (!record?.outcome) return;
  if (record.pausedGoal) await releaseGoal({ directory, record });
  const owner = record.ownerThreadId ? new ThreadReader(record, record.ownerThreadId) : undefined;
  try {
    await Promise.all([owner && wake(directory, owner), showBanner(directory)]);
  } finally {
    await owner?.close();
  }
  sweepIndex();
}
