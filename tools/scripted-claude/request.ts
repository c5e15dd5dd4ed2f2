import type { JsonObject } from "../../src/base/json.ts";
import { type ModelRequest, promptIn } from "../scripted-model/request.ts";
import type { Schema } from "../scripted-model/schema.ts";

/** The tool through which Claude Code takes an answer that has a schema. */
export const OUTPUT_TOOL = "StructuredOutput";

/** One block of a message. */
export interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: JsonObject;
  thinking?: string;
  signature?: string;
  tool_use_id?: string;
  content?: string | Block[];
}

/** The fields of a Messages API request that the scripted model and its users read. */
export interface MessagesBody {
  model: string;
  system?: Block[];
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string; type?: string; input_schema?: Schema & { allOf?: Schema[] } }[];
  output_config?: { effort?: string };
}

/** A request, as a script sees it. */
export interface ClaudeRequest extends Omit<ModelRequest, "body"> {
  body: MessagesBody;
}

function blocksOf(content: Block["content"] = []): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function withoutReminders(text = ""): string {
  return text.replace(/\s*<system-reminder>.*?<\/system-reminder>\s*/gs, "");
}

/** Reads a request, and counts it in `attempts` under its prompt. */
export function readRequest(body: MessagesBody, attempts: Map<string, number>): ClaudeRequest {
  // Claude Code joins neighbouring messages of one role, so a prompt is a block.
  const blocks = body.messages.flatMap(({ role, content }) => blocksOf(content).map((block) => ({ ...block, role })));
  const texts = blocks.map(({ role, text }) => role === "user" ? withoutReminders(text).trim() : "");
  const { index, ...asked } = promptIn(texts, attempts);
  return {
    ...asked,
    outputs: blocks.slice(index + 1).filter(({ type }) => type === "tool_result")
      .map(({ content }) => blocksOf(content).map(({ text }) => withoutReminders(text)).join("")),
    schema: body.tools?.find(({ name }) => name === OUTPUT_TOOL)?.input_schema,
    body,
  };
}

/** Why the Messages API would refuse `body`, or undefined. */
export function requestFault({ tools = [], messages }: MessagesBody): string | undefined {
  const unfit = tools.find(({ input_schema: schema }) =>
    schema && (schema.type !== "object" || (schema.oneOf ?? schema.anyOf ?? schema.allOf))
  );
  if (unfit) return `tools.${unfit.name}.input_schema: the top level must be a plain object`;
  const idsAt = (index: number, type: string): string =>
    blocksOf(messages[index]?.content).filter((block) => block.type === type)
      .map(({ id, tool_use_id }) => id ?? tool_use_id).sort().join();
  const unpaired = [...messages.keys(), messages.length].find((at) =>
    idsAt(at - 1, "tool_use") !== idsAt(at, "tool_result")
  );
  return unpaired === undefined ? undefined : `messages.${unpaired}: each tool_use needs its tool_result next`;
}
