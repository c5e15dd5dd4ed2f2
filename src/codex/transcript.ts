// A transcript is a list of tries. Each is a header, then Responses API items: the messages that we sent, and what the
// model and its tools produced. What a try inherited is never stored again.
import { isObject, type Json, type JsonObject } from "../base/json.ts";

const HEADER_TYPE = "try";
const VERSION = 1;

/** The first item of a try. One that does not continue makes all before it void. */
export function tryHeader(continues: boolean): JsonObject {
  return { type: HEADER_TYPE, version: VERSION, continues };
}

/** A message from us, as an item. */
export function userMessage(text: string): JsonObject {
  return { type: "message", role: "user", content: [{ type: "input_text", text }] };
}

/** Whether `item` is the result of a tool call. */
export function isToolOutput({ type, call_id }: JsonObject): boolean {
  return typeof call_id === "string" && String(type).endsWith("_output");
}

/** Whether `item` is a tool call that Codex answers with an output. */
export function isToolCall({ type, call_id }: JsonObject): boolean {
  return typeof call_id === "string" && String(type).endsWith("_call");
}

/** Whether `item` is the agent's own work, and not context that Codex gives every thread anew. */
export function isAgentWork(item: JsonObject): boolean {
  if (item.type === "message") return item.role === "assistant";
  return isToolCall(item) || isToolOutput(item) || item.type === "reasoning" || item.type === "web_search_call";
}

/** One try up to its last finished tool call, with no call that lacks its output. */
function finishedPart(items: JsonObject[]): JsonObject[] {
  const called = new Set(items.filter(isToolCall).map(({ call_id }) => call_id));
  const finished = new Set(items.filter(isToolOutput).map(({ call_id }) => call_id).filter((id) => called.has(id)));
  const end = items.findLastIndex((item) => item.type === "web_search_call" || finished.has(item.call_id));
  const kept: JsonObject[] = [];
  let keptNext = false;
  for (const item of items.slice(0, end + 1).reverse()) {
    // The API refuses reasoning without the item that it led to.
    if (item.type !== "reasoning") keptNext = !(isToolCall(item) || isToolOutput(item)) || finished.has(item.call_id);
    if (keptNext) kept.push(item);
  }
  return kept.reverse();
}

/** The items that let a new thread carry on from `transcript`. With none, it starts afresh. */
export function resumableItems(transcript: Json[]): JsonObject[] {
  let tries: JsonObject[][] = [];
  for (const item of transcript.filter((entry) => isObject(entry))) {
    if (item.type !== HEADER_TYPE) tries.at(-1)?.push(item);
    else if (item.version !== VERSION) tries = [];
    else if (!item.continues) tries = [[]];
    else if (tries.length) tries.push([]);
  }
  return tries.flatMap(finishedPart);
}
