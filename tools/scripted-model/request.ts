import { CUT_OFF } from "../../src/backends/prompts.ts";
import type { Schema } from "./schema.ts";

/** One item of a conversation, as the Responses API carries it. */
export interface InputItem {
  type?: string;
  role?: string;
  content?: { text?: string }[];
  call_id?: string;
  output?: string | { text?: string }[];
}

/** The fields of a Responses API request that the scripted model and its users read. */
export interface RequestBody {
  model: string;
  input: InputItem[];
  tools?: { name?: string; type: string }[];
  reasoning?: { effort?: string };
  text?: { verbosity?: string; format?: { strict?: boolean; schema: Schema } };
  service_tier?: string;
  prompt_cache_key?: string;
}

/** A model request, as a script sees it. */
export interface ModelRequest {
  /** The newest user message that holds a marker, or else the first that Codex did not write itself. */
  prompt: string;
  /** The newest user message, such as a request to repair an answer. */
  latest: string;
  /** The text of each tool output since the prompt. A call that was cut off has none, so a script makes it again. */
  outputs: string[];
  /** The output schema, when the turn has one. */
  schema: Schema | undefined;
  /** How many requests have had this prompt, this one included. */
  attempt: number;
  body: RequestBody;
}

function userText(item: InputItem): string {
  const text = item.role === "user" ? (item.content ?? []).map((part) => part.text ?? "").join("") : "";
  return /^(<environment_context>|# AGENTS\.md)/.test(text) ? "" : text;
}

function outputText({ output = "" }: InputItem): string {
  return typeof output === "string" ? output : output.map((part) => part.text ?? "").join("");
}

/** Finds the prompt among the texts of the user's messages, and counts it in `attempts`. */
export function promptIn(
  texts: string[],
  attempts: Map<string, number>,
): Pick<ModelRequest, "prompt" | "latest" | "attempt"> & { index: number } {
  const marked = texts.findLastIndex((text) => /\[\[[a-z]+[:\]]/.test(text));
  const index = marked >= 0 ? marked : texts.findIndex(Boolean);
  const prompt = texts[index] ?? "";
  const attempt = (attempts.get(prompt) ?? 0) + 1;
  attempts.set(prompt, attempt);
  return { index, prompt, latest: texts.findLast(Boolean) ?? "", attempt };
}

/** Reads a request, and counts it in `attempts` under its prompt. */
export function readRequest(body: RequestBody, attempts: Map<string, number>): ModelRequest {
  const { index, ...asked } = promptIn(body.input.map(userText), attempts);
  return {
    ...asked,
    outputs: body.input.slice(index + 1).filter((item) => item.type?.endsWith("_call_output")).map(outputText)
      .filter((output) => output !== CUT_OFF),
    schema: body.text?.format?.schema,
    body,
  };
}
