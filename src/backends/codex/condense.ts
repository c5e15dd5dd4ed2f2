// Smaller forms of a conversation, for a new thread that cannot have the whole of it.
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { accountOf } from "../account.ts";
import { isToolCall, isToolOutput, textOf, userMessage } from "./items.ts";

/** What every call in code mode repeats. */
const CALL_WRAPPING = /^text\(\(await tools\.(.*)\)\.output\)$/s;
const OUTPUT_HEADING = /^Script completed\nWall time .*\nOutput:\n/;

function stripped(value: Json): Json {
  if (Array.isArray(value)) {
    return value.filter((part) => !isObject(part) || part.type !== "encrypted_content").map(stripped);
  }
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([name]) => !name.startsWith("encrypted_"));
  return Object.fromEntries(fields.map(([name, member]) => [name, stripped(member)]));
}

/** What any account can send. Ids go too, because the API asks for the reasoning behind an item that it knows. */
export function withoutEncryption(items: JsonObject[]): JsonObject[] {
  return items.filter(({ type }) => type !== "reasoning").map(({ id: _, ...item }) => stripped(item) as JsonObject);
}

/** Each step as what was done and, for a tool call, what came of it. */
function stepsIn(items: JsonObject[]): string[][] {
  const outputs = new Map(items.filter(isToolOutput).map(({ call_id, output }) => [call_id, textOf(output)]));
  return items.flatMap((item) => {
    const { role, content, name, input, arguments: parameters, call_id } = item;
    if (role) return [[`${role === "user" ? "You were told" : "You said"}: ${textOf(content)}`]];
    if (item.type === "web_search_call") return [[`You searched: ${JSON.stringify(item.action)}`]];
    if (!isToolCall(item)) return [];
    const source = String(input ?? parameters ?? "");
    const call = CALL_WRAPPING.exec(source)?.[1] ?? `${name} ${source}`;
    return [[`You called ${call}`, `Result: ${outputs.get(call_id)?.replace(OUTPUT_HEADING, "")}`]];
  });
}

/** The task, and an account of bounded size of all that followed it. `summary` is the model's own, if there is one. */
export function condensed([task, ...work]: JsonObject[], summary: string): JsonObject[] {
  return [task!, userMessage(accountOf(stepsIn(work), summary))];
}
