import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { JsonObject } from "../../src/base/json.ts";
import type { ModelRequest } from "./request.ts";

type Action =
  | { kind: "say"; text: string }
  /** Runs a shell command; the next request carries its output. */
  | { kind: "run"; command: string }
  /** Runs code-mode JavaScript, which calls tools as `await tools.NAME(…)` and prints with `text(…)`. */
  | { kind: "js"; code: string }
  /** Sends these output items as they are. None completes the response with no message. */
  | { kind: "items"; items: JsonObject[] }
  | { kind: "http"; status: number; error?: JsonObject; headers?: Record<string, string> }
  /** A usage limit that ends at `resetsAt`, in epoch milliseconds. Default: in three seconds. */
  | { kind: "limit"; resetsAt?: number }
  /** Begins the stream and ends it before the response is complete. */
  | { kind: "drop" }
  | { kind: "hang" };

/** What the model does with one request. `sideMessages` are progress messages that it streams first. */
export type Reply = Action & { sideMessages?: string[] };

/** How a request ended. A number is an HTTP status. */
export type Outcome = "answered" | "tool" | "dropped" | "hung" | number;

const USAGE = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };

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

function stream(response: ServerResponse, items: JsonObject[], isComplete: boolean): string {
  const events = [
    { type: "response.created", response: { id: "resp" } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    ...(isComplete ? [{ type: "response.completed", response: { id: "resp", usage: USAGE } }] : []),
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/** Carries out `reply` in the wire format of the Responses API. */
export async function sendReply(reply: Reply, request: ModelRequest, response: ServerResponse): Promise<Outcome> {
  const sideItems = (reply.sideMessages ?? []).map((text) => message(text, { phase: "commentary" }));
  const complete = (items: JsonObject[]): Outcome => {
    response.end(stream(response, [...sideItems, ...items], true));
    return items.some(({ call_id }) => call_id) ? "tool" : "answered";
  };
  const fail = (status: number, error: JsonObject, headers = {}): Outcome => {
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify({ error }));
    return status;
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
    case "http":
      return fail(reply.status, reply.error ?? { message: `scripted ${reply.status}` }, reply.headers);
    case "limit":
      return fail(429, {
        type: "usage_limit_reached",
        resets_at: Math.ceil((reply.resetsAt ?? Date.now() + 3000) / 1000),
      });
    case "drop":
      response.end(stream(response, sideItems, false));
      return "dropped";
    case "hang":
      if (sideItems.length) response.write(stream(response, sideItems, false));
      if (!response.destroyed) await once(response, "close");
      return "hung";
  }
}
