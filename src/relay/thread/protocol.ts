import type { AppServerClient } from "../../codex/client.ts";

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
  "turn/start": { params: { threadId: string; input: MessageParts }; result: { turn?: { id?: string } } | undefined };
}

/** A connection to an app-server, as the relay uses it. */
export type RelayClient = AppServerClient<RelayRequests>;
