import { existsSync } from "node:fs";
import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import type { Notification } from "../../codex/client.ts";
import { effectivePreferences } from "../preferences.ts";
import type { RelayRecord } from "../record/record.ts";
import { connectToDaemon, type RelayClient, startServer } from "../thread/connect.ts";
import { isOn, limit, replyTimeout, variable } from "../variables.ts";
import { followTurn, type Sending, type SendOutcome, startTurn, type Transport } from "./transport.ts";

/** Loads the thread, and says whether it is ours to use. */
async function resumeIdle(client: RelayClient, threadId: string): Promise<boolean> {
  // A resume would run the user's queued messages here, unwatched. A Codex that has no queue refuses the question.
  const queue = await client.request("thread/queue/list", { threadId, limit: 1 }).catch(() => undefined);
  if (queue?.data.length) return false;
  try {
    return (await client.request("thread/resume", { threadId, excludeTurns: true })).thread.status.type === "idle";
  } catch (error) {
    if (messageOf(error).includes("already has an active writer")) return false;
    throw error;
  }
}

async function sendOnOwnServer(sending: Sending): Promise<SendOutcome> {
  const { threadId } = sending.owner;
  const statuses = new Map<unknown, unknown>();
  let recheck = (): void => {};
  const onNotification = ({ method, params }: Notification): void => {
    if (method !== "turn/completed" || !isObject(params) || params.threadId !== threadId) return;
    if (isObject(params.turn)) statuses.set(params.turn.id, params.turn.status);
    recheck();
  };
  const cwd = existsSync(sending.record.cwd) ? sending.record.cwd : "/";
  const client = await startServer(sending.record, { cwd, timeoutMs: replyTimeout(process.env), onNotification });
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    if (!await resumeIdle(client, threadId)) return { kind: "busy" };
    const turnId = await startTurn(client, sending);
    if (!turnId) return { kind: "uncertain" };
    timer = setTimeout(() => client.end("The turn took too long."), limit(process.env, "TURN_TIMEOUT_MS"));
    await new Promise<void>((resolve) => {
      recheck = () => void ((statuses.has(turnId) || client.ended.aborted) && resolve());
      client.ended.addEventListener("abort", recheck);
      recheck();
    });
    return { kind: statuses.get(turnId) === "completed" ? "accepted" : "uncertain", turnId };
  } finally {
    clearTimeout(timer);
    client.end("The notice has been dealt with.");
  }
}

/** An app-server of our own, for a thread that no client holds. A client that has it open may not show the turn. */
export const APP_SERVER: Transport = {
  name: "app-server",
  whyUnusable: () => undefined,
  needsSettledOwner: () => true,
  send: sendOnOwnServer,
};

function whyUnusable({ ownerSurface, codexHome }: RelayRecord): string | undefined {
  if (ownerSurface !== "cli") return "The owner's surface is not cli.";
  const isWanted = variable(process.env, "CLI_LIVE_INJECTION")
    ? isOn(process.env, "CLI_LIVE_INJECTION")
    : effectivePreferences(codexHome).cliLiveInjection;
  return isWanted ? undefined : "It is not switched on.";
}

async function sendOnDaemon(sending: Sending): Promise<SendOutcome> {
  const client = await connectToDaemon(sending.record, replyTimeout(process.env));
  try {
    // On a busy thread, `turn/start` would join the user's turn.
    if (!await sending.owner.isIdle()) return { kind: "busy" };
    return await followTurn(sending.owner, await startTurn(client, sending));
  } finally {
    client.end("The notice has been dealt with.");
  }
}

/** The daemon that serves the user's TUI. */
export const DAEMON: Transport = {
  name: "cli-app-server",
  whyUnusable,
  needsSettledOwner: () => true,
  send: sendOnDaemon,
};
