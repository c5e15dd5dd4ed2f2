import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { type JsonObject, parseObject } from "../../src/base/json.ts";
import { marker } from "../scripted-model/markers.ts";
import type { Outcome, Quota, Reply } from "../scripted-model/reply.ts";
import { type Block, type ClaudeRequest, OUTPUT_TOOL } from "./request.ts";

type Action =
  | Extract<Reply, { kind: "say" | "run" | "http" | "limit" | "drop" | "hang" }>
  | { kind: "tool"; name: string; input: JsonObject }
  /** Sends these blocks as they are. */
  | { kind: "blocks"; blocks: Block[]; stopReason?: string };

/** What the model does with one request. */
export type ClaudeReply = Action & Pick<Reply, "sideMessages" | "inputTokens" | "quota">;

const CACHE_USAGE = { cache_read_input_tokens: 30, cache_creation_input_tokens: 10 };
const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** A call of a tool, as a block. */
export function toolUse(name: string, input: JsonObject): Block {
  return { type: "tool_use", id: `toolu_${randomUUID().replaceAll("-", "")}`, name, input };
}

function blocksFor(reply: ClaudeReply, { schema, body }: ClaudeRequest): Block[] {
  if (reply.kind === "blocks") return reply.blocks;
  if (reply.kind === "tool") return [toolUse(reply.name, reply.input)];
  if (reply.kind === "run") {
    return [
      toolUse(body.tools?.find(({ name }) => name.endsWith("shell"))?.name ?? "Bash", { command: reply.command }),
    ];
  }
  if (reply.kind !== "say") return [];
  const value = schema && parseObject(reply.text);
  return [value ? toolUse(OUTPUT_TOOL, value as JsonObject) : { type: "text", text: reply.text }];
}

/** A block as it begins, and then what fills it. */
function partsOf(block: Block): object[] {
  const { type, text, thinking, signature, input } = block;
  if (type === "text") return [{ type, text: "" }, { type: "text_delta", text }];
  if (type === "thinking") {
    return [{ type, thinking: "" }, { type: "thinking_delta", thinking }, { type: "signature_delta", signature }];
  }
  return input ? [{ ...block, input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }] : [block];
}

function blockEvents(block: Block, index: number): object[] {
  const [content_block, ...deltas] = partsOf(block);
  return [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

/** The headers that describe a subscription's five-hour window. */
function windowHeaders({ usedPercent, resetsAt }: Quota): Record<string, string> {
  const usedShare = usedPercent / 100;
  const reset = Math.ceil(resetsAt / 1000);
  const status = usedShare >= 1 ? "rejected" : usedShare >= 0.9 ? "allowed_warning" : "allowed";
  const fields = { status, reset, "representative-claim": "five_hour", "5h-reset": reset, "5h-utilization": usedShare };
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
}

/** Carries out `reply` in the events of the Messages API. */
export async function sendReply(
  reply: ClaudeReply,
  request: ClaudeRequest,
  response: ServerResponse,
): Promise<Outcome> {
  const refuse = (status: number, error: JsonObject, headers?: Record<string, string>): Outcome => {
    const body = { type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", ...error } };
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    return status;
  };
  if (reply.kind === "http") {
    return refuse(reply.status, reply.error ?? { message: `scripted ${reply.status}` }, reply.headers);
  }
  if (reply.kind === "limit") {
    return refuse(
      429,
      { message: "scripted usage limit" },
      windowHeaders({ usedPercent: 100, resetsAt: reply.resetsAt ?? Date.now() + 3000 }),
    );
  }
  const { sideMessages = [], inputTokens = 100, quota } = reply;
  const blocks = [
    ...marker(request.prompt, "think") === undefined ? [] : [{ type: "thinking", thinking: "hm", signature: "c2ln" }],
    ...sideMessages.map((text) => ({ type: "text", text })),
    ...blocksFor(reply, request),
  ];
  // As with the real API, only the last event has the true count of output.
  const usage = { input_tokens: inputTokens - 40, ...CACHE_USAGE, output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: request.body.model, usage };
  const send = (...events: object[]): Promise<unknown> =>
    new Promise((resolve) => {
      const text = events.map((event) => `event: ${(event as Block).type}\ndata: ${JSON.stringify(event)}\n\n`);
      response.write(text.join(""), resolve);
    });
  const hungUp = response.destroyed ? undefined : once(response, "close");
  const headers = quota && windowHeaders(quota);
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  // A stream that breaks does so within a block.
  const events = blocks.flatMap(blockEvents).slice(0, reply.kind === "drop" ? -1 : undefined);
  const opening = send({ type: "message_start", message: { ...message, content: [] } }, ...events);
  await Promise.race([opening, hungUp]);
  if (reply.kind === "hang") return await hungUp, "hung";
  if (reply.kind === "drop") return response.socket?.end(), "dropped";
  const calls = blocks.some(({ type }) => type === "tool_use");
  const stop_reason = reply.kind === "blocks" && reply.stopReason || (calls ? "tool_use" : "end_turn");
  void send({ type: "message_delta", delta: { stop_reason }, usage: { ...usage, output_tokens: 10 } }, {
    type: "message_stop",
  });
  response.end();
  return calls ? "tool" : "answered";
}
