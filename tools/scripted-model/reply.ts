import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { JsonObject } from "../../src/base/json.ts";
import type { ModelRequest } from "./request.ts";
import type { Channel } from "./server.ts";

type Action =
  | { kind: "say"; text: string }
  /** Runs a shell command; the next request carries its output. */
  | { kind: "run"; command: string }
  /** Runs code-mode JavaScript, which calls tools as `await tools.NAME(…)` and prints with `text(…)`. */
  | { kind: "js"; code: string }
  /** Sends these output items as they are. None completes the response with no message. */
  | { kind: "items"; items: JsonObject[] }
  /** Refuses the request. The body is `{ error }`, unless `body` gives the whole of it. */
  | { kind: "http"; status: number; error?: JsonObject; body?: JsonObject; headers?: Record<string, string> }
  /** Begins the stream, and then reports this error in it. */
  | { kind: "failed"; code: string; message: string }
  /** Sends `text` or `items`, if any, and then says that the response was cut short. */
  | { kind: "incomplete"; reason: string; text?: string; items?: JsonObject[] }
  /** A usage limit that ends at `resetsAt`, in epoch milliseconds. Default: in three seconds. */
  | { kind: "limit"; resetsAt?: number }
  /** Begins the stream and ends it before the response is complete. */
  | { kind: "drop"; items?: JsonObject[] }
  | { kind: "hang"; items?: JsonObject[] };

/**
 * What the model does with one request. `sideMessages` are progress messages that it streams first, `inputTokens` is
 * what it says the request cost, unless `usage` gives the whole report or, as null, leaves it out. `quota` is the plan's
 * first window.
 */
export type Reply = Action & {
  sideMessages?: string[];
  inputTokens?: number;
  usage?: JsonObject | null;
  quota?: Quota;
};

/** A window of five hours, which resets at a time in epoch milliseconds. */
export interface Quota {
  usedPercent: number;
  resetsAt: number;
}

/** How a request ended. A number is an HTTP status. */
export type Outcome = "answered" | "tool" | "failed" | "dropped" | "hung" | number;

const OUTPUT_TOKENS = 10;

function message(text: string, extra: JsonObject = {}): JsonObject {
  const content = [{ type: "output_text", text }];
  return { type: "message", id: `msg_${randomUUID()}`, role: "assistant", content, ...extra };
}

function codeCall(input: string): JsonObject {
  return { type: "custom_tool_call", call_id: `call_${randomUUID()}`, name: "exec", input };
}

/** Most models reach the shell from code mode; the others call it directly. */
function shellCall(command: string, { body }: ModelRequest): JsonObject {
  const parameters = JSON.stringify({ cmd: command, login: false });
  return body.tools?.some(({ name }) => name === "exec_command")
    ? { type: "function_call", call_id: `call_${randomUUID()}`, name: "exec_command", arguments: parameters }
    : codeCall(`text((await tools.exec_command(${parameters})).output)`);
}

/** Carries out `reply` in the events of the Responses API. */
export async function sendReply(reply: Reply, request: ModelRequest, channel: Channel): Promise<Outcome> {
  const { sideMessages = [], inputTokens = 100 } = reply;
  const event = (type: string, fields: JsonObject = {}): JsonObject => (
    { type, response: { id: channel.responseId, ...fields } }
  );
  const opening = (items: JsonObject[] = []): JsonObject[] => [
    event("response.created"),
    ...[...sideMessages.map((text) => message(text, { phase: "commentary" })), ...items]
      .map((item) => ({ type: "response.output_item.done", item })),
  ];
  const stream = (events: JsonObject[], outcome: Outcome): Outcome => {
    channel.send(events);
    channel.end(outcome !== "dropped");
    return outcome;
  };
  const complete = (items: JsonObject[]): Outcome => {
    const usage = {
      input_tokens: inputTokens,
      output_tokens: OUTPUT_TOKENS,
      total_tokens: inputTokens + OUTPUT_TOKENS,
    };
    const report = reply.usage === null ? {} : { usage: { ...usage, ...reply.usage } };
    const events = [...opening(items), event("response.completed", report as JsonObject)];
    if (reply.quota) channel.sendQuota(reply.quota.usedPercent, Math.ceil(reply.quota.resetsAt / 1000));
    return stream(events, items.some(({ call_id }) => call_id) ? "tool" : "answered");
  };
  switch (reply.kind) {
    case "say":
      return complete([message(reply.text)]);
    case "run":
      return complete([shellCall(reply.command, request)]);
    case "js":
      return complete([codeCall(reply.code)]);
    case "items":
      return complete(reply.items);
    case "http": {
      const { status, error = { message: `scripted ${status}` }, body = { error }, headers } = reply;
      channel.refuse(status, body, headers);
      return status;
    }
    case "limit": {
      const resets_at = Math.ceil((reply.resetsAt ?? Date.now() + 3000) / 1000);
      channel.refuse(429, { error: { type: "usage_limit_reached", resets_at } });
      return 429;
    }
    case "failed": {
      const error = { code: reply.code, message: reply.message };
      return stream([...opening(), event("response.failed", { status: "failed", error })], "failed");
    }
    case "incomplete": {
      const items = reply.text === undefined ? reply.items : [message(reply.text, { status: "incomplete" })];
      const ending = event("response.incomplete", { incomplete_details: { reason: reply.reason } });
      return stream([...opening(items), ending], "failed");
    }
    case "drop":
      return stream(opening(reply.items), "dropped");
    case "hang":
      if (sideMessages.length || reply.items) channel.send(opening(reply.items));
      if (!channel.hungUp.aborted) await once(channel.hungUp, "abort");
      return "hung";
  }
}
