import { realpathSync, statSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import { unlessMissing } from "../../base/files.ts";
import { type ChildOptions, LEAN_ARGUMENTS, spawnAppServer } from "../../codex/child.ts";
import { AppServerClient } from "../../codex/client.ts";
import { findCodex } from "../../codex/locate.ts";
import type { RelayRecord } from "../record/record.ts";
import { type Environment, variable, VARIABLE_PREFIX } from "../variables.ts";

/** The parts of a message. Only those of type `text` have a text. */
export type MessageParts = { type: string; text?: string }[];

/** A turn as `thread/turns/list` gives it. Times are epoch seconds. */
export interface Turn {
  id: string;
  /** A server that does not hold the thread calls a running turn `interrupted`; only `completedAt` tells them apart. */
  status: string;
  startedAt: number | null;
  completedAt: number | null;
  items: { type: string; content?: MessageParts }[];
}

/** A thread's Goal. Times are epoch seconds. */
export interface Goal {
  objective: string;
  status: string;
  tokenBudget: number | null;
  createdAt: number;
  updatedAt: number;
}

/** One page of a list. */
export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}

/** The app-server requests that the relay makes, and the fields of their results that it reads. */
export interface RelayRequests {
  "thread/read": {
    params: { threadId: string };
    result: { thread: { originator?: string | null; source: unknown; parentThreadId?: string | null } };
  };
  "thread/resume": {
    params: { threadId: string; excludeTurns: true };
    result: { thread: { status: { type: string } } };
  };
  "thread/turns/list": {
    params: { threadId: string; limit: number; itemsView: "summary" | "notLoaded"; cursor?: string | null };
    result: Page<Turn>;
  };
  "thread/queue/list": {
    params: { threadId: string; limit: number; cursor?: string | null };
    result: Page<{ id: string; input: MessageParts }>;
  };
  "thread/queue/delete": { params: { threadId: string; queuedSubmissionId: string }; result: { deleted: boolean } };
  "thread/goal/get": { params: { threadId: string }; result: { goal: Goal | null } };
  "thread/goal/set": {
    params: { threadId: string; status: "active" | "paused"; origin: "automatic" };
    result: { goal: Goal };
  };
  "turn/start": { params: { threadId: string; input: MessageParts }; result: { turn?: { id?: string } } | undefined };
}

/** A connection to an app-server, as the relay uses it. */
export type RelayClient = AppServerClient<RelayRequests>;

/** The path of the socket behind `path`, with links resolved. Throws unless only this user can have put it there. */
export function privateSocket(path: string): string {
  const socket = unlessMissing(() => realpathSync(path));
  if (!socket) throw new Error(`There is no socket at ${path}.`);
  if (!statSync(socket).isSocket()) throw new Error(`${socket} is not a socket.`);
  for (const part of [socket, dirname(socket)]) {
    const { uid, mode } = statSync(part);
    if (uid !== process.getuid?.()) throw new Error(`The socket is insecure: another user owns ${part}.`);
    if (mode & 0o077) throw new Error(`The socket is insecure: other users have access to ${part}.`);
  }
  return socket;
}

/** The daemon's own limit. A page of turns can pass 1 MiB. */
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;
/** A hook waits for these answers, and the user for the hook. */
const QUESTION_TIMEOUT_MS = 5000;

/** How to run the Codex of a job. Its hooks learn from the environment that a notifier started it. */
export function codexProcess(record: RelayRecord): { command: string; cwd: string; env: Environment } {
  return {
    command: findCodex(record.codexCommand ?? variable(process.env, "CODEX_BIN"), `${VARIABLE_PREFIX}CODEX_BIN`),
    cwd: "/",
    env: { ...process.env, CODEX_HOME: record.codexHome, [`${VARIABLE_PREFIX}NOTIFICATION_RELAY`]: "1" },
  };
}

async function initialized(client: RelayClient): Promise<RelayClient> {
  try {
    await client.initialize();
    return client;
  } catch (error) {
    client.end("Codex did not initialize.");
    throw error;
  }
}

/** Starts an app-server of our own. It ends with the client. */
export function startServer(record: RelayRecord, options: Partial<ChildOptions>): Promise<RelayClient> {
  return initialized(spawnAppServer<RelayRequests>({ ...codexProcess(record), ...options }).client);
}

/** Connects to the user's daemon, if one runs. It is never started from here. */
export async function connectToDaemon({ codexHome }: RelayRecord, timeoutMs: number): Promise<RelayClient> {
  const standardPath = join(codexHome, "app-server-control", "app-server-control.sock");
  const path = privateSocket(variable(process.env, "CLI_APP_SERVER_SOCKET") ?? standardPath);
  const { WebSocket } = await import("ws");
  const socket = new WebSocket("ws://localhost/", {
    createConnection: () => connect(path),
    perMessageDeflate: false,
    maxPayload: MAX_MESSAGE_BYTES,
  });
  const carrier = { send: (message: string) => socket.send(message), close: () => socket.terminate() };
  const client = new AppServerClient<RelayRequests>(carrier, { timeoutMs });
  socket.on("message", (data) => client.receive(data.toString()));
  socket.on("error", (error) => client.end(`The daemon's socket failed: ${error.message}`));
  socket.on("close", () => client.end("The daemon closed the connection."));
  const timer = setTimeout(() => client.end("The daemon did not finish the handshake."), timeoutMs);
  await new Promise((resolve) => socket.once("open", resolve).once("close", resolve));
  clearTimeout(timer);
  return await initialized(client);
}

/** An app-server of our own that holds no thread, for a few quick requests. */
export function startLeanServer(record: RelayRecord): Promise<RelayClient> {
  return startServer(record, { args: LEAN_ARGUMENTS, timeoutMs: QUESTION_TIMEOUT_MS });
}

/** A connection for questions about threads and queues, which any app-server can answer. The daemon is the quickest. */
export function connectForQuestions(record: RelayRecord): Promise<RelayClient> {
  return connectToDaemon(record, QUESTION_TIMEOUT_MS).catch(() => startLeanServer(record));
}
