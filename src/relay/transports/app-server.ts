import { existsSync } from "node:fs";
import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import type { Notification } from "../../codex/client.ts";
import { startServer } from "../connect.ts";
import type { RelayClient } from "../protocol.ts";
import { limit, replyTimeout } from "../variables.ts";
import { startTurn } from "./start-turn.ts";
import type { Sending, SendOutcome, Transport } from "./transport.ts";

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

async function send(sending: Sending): Promise<SendOutcome> {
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
  send,
};
