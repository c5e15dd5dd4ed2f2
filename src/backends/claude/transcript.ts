// A transcript is a list of parts, one for each call and each process. A part is a header and then what happened, in
// blocks of the Messages API. What it inherited is not stored again.
import { randomUUID } from "node:crypto";
import * as v from "valibot";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { isBlank } from "../../base/text.ts";
import { accountOf } from "../account.ts";
import { textOf } from "../codex/items.ts";
import { OUTPUT_TOOL } from "./protocol.ts";
import { CUT_OFF } from "../prompts.ts";

const VERSION = 1;

const Blocks = v.array(v.custom<JsonObject>(isObject));
const ItemShape = v.variant("type", [
  /** With `isCondensed`, the earlier work was given only as an account. */
  v.object({ type: v.literal("claude"), version: v.number(), isCondensed: v.boolean() }),
  /** The prompt of a call, our further words, and Claude Code's own. */
  v.object({ type: v.picklist(["task", "message", "nudge"]), text: v.string() }),
  /** Some blocks of a response, and why that ended. */
  v.object({ type: v.literal("said"), id: v.string(), model: v.string(), content: Blocks }),
  v.object({ type: v.literal("stopped"), reason: v.string() }),
  v.object({ type: v.literal("result"), id: v.string(), text: v.string(), isError: v.boolean() }),
  /** Claude Code replaced the conversation so far by a summary. */
  v.object({ type: v.literal("summary"), text: v.string() }),
]);

/** One piece of a transcript. */
export type Item = v.InferOutput<typeof ItemShape>;

/** The first item of a part. */
export function header(isCondensed = false): Item {
  return { type: "claude", version: VERSION, isCondensed };
}

type Result = Extract<Item, { type: "result" }>;
type Words = Extract<Item, { type: "task" | "message" | "nudge" | "summary" }>;

/** A whole response, with the results of its calls. */
interface Response extends Extract<Item, { type: "said" }> {
  stopReason?: string;
  results: Result[];
}

type Step = Words | Response;

function callsIn({ content }: Response): JsonObject[] {
  return content.filter(({ type }) => type === "tool_use");
}

/** The parts of a version that we know. What is not ours, such as another backend's, is left out. */
function partsIn(transcript: Json[]): { isCondensed: boolean; steps: Step[] }[] {
  const parts: ReturnType<typeof partsIn> = [];
  const callers = new Map<Json | undefined, Response>();
  let [steps, response]: [Step[], Response | undefined] = [[], undefined];
  for (const item of transcript.filter((entry) => v.is(ItemShape, entry)) as Item[]) {
    if (item.type === "claude") {
      [steps, response] = [[], undefined];
      if (item.version === VERSION) parts.push({ isCondensed: item.isCondensed, steps });
    } else if (item.type === "said") {
      if (response?.id !== item.id) steps.push(response = { ...item, content: [], results: [] });
      response.content.push(...item.content);
      for (const { id } of item.content) callers.set(id, response);
    } else if (item.type === "stopped") {
      if (response) response.stopReason ??= item.reason;
    } else if (item.type === "result") callers.get(item.id)?.results.push(item);
    else {
      steps.push(item);
      response = undefined;
    }
  }
  return parts;
}

/** The answer that `steps[index]` gives, if it is one. Its shape is for the engine to judge. */
function answerAt(steps: Step[], index: number): string | undefined {
  const step = steps[index];
  if (step?.type !== "said") return undefined;
  const output = callsIn(step).findLast(({ name }) => name === OUTPUT_TOOL);
  if (output) return JSON.stringify(output.input);
  if (callsIn(step).length || !/^(end_turn|stop_sequence)$/.test(step.stopReason ?? "")) return undefined;
  // After a cut, Claude Code has the model go on from there, and itself returns only the last piece.
  let text = textOf(step.content);
  for (let at = index; steps[at - 1]?.type === "nudge"; at -= 2) {
    const piece = steps[at - 2];
    if (piece?.type !== "said" || callsIn(piece).length || (piece.stopReason ?? "max_tokens") !== "max_tokens") break;
    text = textOf(piece.content) + text;
  }
  return isBlank(text) ? undefined : text;
}

/** The API refuses a response that is only thinking. */
function isWorthSending(step: Step): boolean {
  return step.type !== "said" || callsIn(step).length > 0 || !isBlank(textOf(step.content));
}

function resultOf({ results }: Response, call: JsonObject): Result {
  const text = call.name === OUTPUT_TOOL ? "Received." : CUT_OFF;
  return results.find(({ id }) => id === call.id) ??
    { type: "result", id: String(call.id), text, isError: text === CUT_OFF };
}

/** The newest task in full, and an account of all else. */
function condensed(steps: Step[], summary: string): Step[] {
  const task = steps.findLast(({ type }) => type === "task");
  const lines = steps.filter((step) => step !== task).flatMap((step) => {
    if (step.type !== "said") return [[`You were told: ${step.text}`]];
    const calls = callsIn(step).map((call) => [
      `You called ${call.name} ${JSON.stringify(call.input)}`,
      `Result: ${resultOf(step, call).text}`,
    ]);
    return [...textOf(step.content) ? [[`You said: ${textOf(step.content)}`]] : [], ...calls];
  });
  return steps.length ? [...task ? [task] : [], { type: "message", text: accountOf(lines, summary) }] : [];
}

function messagesOf(step: Step): JsonObject[] {
  if (step.type !== "said") return [{ role: "user", content: step.text }];
  const results = callsIn(step).map((call) => resultOf(step, call))
    .map(({ id, text, isError }) => ({ type: "tool_result", tool_use_id: id, content: text, is_error: isError }));
  // Without its `model`, Claude Code drops a response's thinking.
  const { id, model, content } = step;
  return [{ role: "assistant", id, model, content }, ...results.length ? [{ role: "user", content: results }] : []];
}

/** What a new process can carry on from. */
export interface FinishedWork {
  /** The conversation up to its last finished tool call or answer. Empty when there is neither. */
  messages: JsonObject[];
  /** The answer that it ends with, if it does. */
  answer: string | undefined;
}

/** Where the work in `transcript` stands. After a summary, only what followed it is given in full. */
export function finishedWorkIn(transcript: Json[]): FinishedWork {
  // An account is always made from all the work before it, since one made from an account would lose its steps.
  const everything: Step[] = [];
  let given: Step[] = [];
  let [answer, summary]: [string | undefined, string] = [undefined, ""];
  for (const { isCondensed, steps } of partsIn(transcript)) {
    if (isCondensed) given = condensed(everything, summary);
    const end = steps.findLastIndex((step, index) =>
      step.type === "summary" || (step.type === "said" && callsIn(step).length > 0) || answerAt(steps, index)
    );
    if (end >= 0) answer = answerAt(steps, end);
    for (const step of steps.slice(0, end + 1).filter(isWorthSending)) {
      if (step.type === "summary") given = condensed(everything, summary = step.text);
      else for (const list of [everything, given]) list.push(step);
    }
  }
  return { messages: given.flatMap(messagesOf), answer };
}

/** The text of a file from which `claude --resume` takes `messages`. Its format is undocumented, so a test pins it. */
export function sessionFile(messages: JsonObject[]): string {
  const [sessionId, timestamp, ids] = [randomUUID(), new Date().toISOString(), messages.map(() => randomUUID())];
  return messages.map((message, index) => {
    const line = { type: message.role, message, uuid: ids[index], parentUuid: ids[index - 1] ?? null };
    return `${JSON.stringify({ ...line, sessionId, timestamp })}\n`;
  }).join("");
}
