// Items of the Responses API, as Codex reports and takes them.
import { isObject, type JsonObject } from "../../base/json.ts";
import { isBlank } from "../../base/text.ts";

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

/** The text of a message's content or of a tool's output. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map((part) => isObject(part) && typeof part.text === "string" ? part.text : "").join("");
}

/** Whether `item` is a message of the model's that says something, and is neither a progress report nor cut short. */
export function couldBeAnswer({ role, phase, status, content }: JsonObject): boolean {
  return role === "assistant" && phase !== "commentary" && status !== "incomplete" && !isBlank(textOf(content));
}

/** The id of the model's script, if this output only says that it runs on. */
export function runningCellIn(output: unknown): string | undefined {
  return /^Script running with cell ID ([\w-]+)/.exec(textOf(output))?.[1];
}
