// A transcript is a list of tries, one for each thread. Each is a header, then Responses API items (the messages that we
// sent, and what the model and its tools produced) with our marks among them. What a try inherited is not stored again.
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CUT_OFF } from "../prompts.ts";
import { condensed, withoutEncryption } from "./condense.ts";
import { couldBeAnswer, isToolCall, isToolOutput, textOf } from "./items.ts";

const VERSION = 2;

/** How much of the earlier work a new thread gets. Each is tried when the provider refuses the one before it. */
export const CARRYOVERS = ["whole", "unencrypted", "condensed", "nothing"] as const;

/** One of `CARRYOVERS`. */
export type Carryover = typeof CARRYOVERS[number];

/** The first item of a try. */
export function tryHeader(inherits: Carryover, provider?: string): JsonObject {
  return { type: "try", version: VERSION, inherits, ...provider && { provider } };
}

/** Where the items begin that follow the last try on any other provider. */
export function startOfWorkOn(provider: string, transcript: Json[]): number {
  const isHeader = (item: Json): item is JsonObject => isObject(item) && item.type === "try";
  const foreign = transcript.findLastIndex((item) => isHeader(item) && (item.provider ?? provider) !== provider);
  const next = transcript.findIndex((item, index) => index > foreign && isHeader(item));
  return foreign < 0 ? 0 : next < 0 ? transcript.length : next;
}

/** The newest message that could be an answer is a whole one. */
export const ANSWERED: JsonObject = { type: "answered" };

/** What was taken for an answer was cut short, or a hook sent the model back to work. */
export const WITHDRAWN: JsonObject = { type: "withdrawn" };

/** Codex replaced the conversation so far by a summary, which only a custom provider lets us see. */
export function compactionMark(summary: string): JsonObject {
  return { type: "compacted", summary };
}

/** What a new thread can carry on from. */
export interface FinishedWork {
  /** The conversation up to its last tool call or answer. Empty when there is neither. */
  items: JsonObject[];
  /** The answer that the conversation ends with, if it does. */
  answer: string | undefined;
}

/** The output of a call that never got one. Dropping the call would have the model buy it again, and repeat its effect. */
function cutOffOutput({ type, call_id }: JsonObject): JsonObject {
  return { type: `${type}_output`, call_id: call_id!, output: CUT_OFF };
}

/** One try up to its last tool call, answer or compaction, with an output for each call. */
function finishedPart(all: JsonObject[]): JsonObject[] {
  const answered = new Set(all.filter(isToolOutput).map(({ call_id }) => call_id));
  const items: JsonObject[] = [];
  for (const item of all) {
    if (item.type !== WITHDRAWN.type) items.push(item);
    else if (items.some(isAnswered)) items.splice(items.findLastIndex(isAnswered), 1);
    const wasCutOff = /^(function|custom_tool)_call$/.test(String(item.type)) && !answered.has(item.call_id);
    if (wasCutOff && item.status !== "incomplete") items.push(cutOffOutput(item));
  }
  const called = new Set(items.filter(isToolCall).map(({ call_id }) => call_id));
  const finished = new Set(items.filter(isToolOutput).map(({ call_id }) => call_id).filter((id) => called.has(id)));
  const end = items.findLastIndex((item) =>
    finished.has(item.call_id) || isAnswered(item) || item.type === "web_search_call" || item.type === "compacted"
  );
  const kept: JsonObject[] = [];
  let keptNext = false;
  for (const item of items.slice(0, end + 1).reverse()) {
    // The API refuses reasoning without the item that it led to.
    if (item.type !== "reasoning") keptNext = !(isToolCall(item) || isToolOutput(item)) || finished.has(item.call_id);
    if (keptNext) kept.push(item);
  }
  return kept.reverse();
}

function isAnswered({ type }: JsonObject): boolean {
  return type === ANSWERED.type;
}

/** As much of `items` as a thread with this inheritance gets. */
function inherit(items: JsonObject[], inherits: Carryover, summary: string): JsonObject[] {
  if (inherits === "whole") return items;
  if (inherits === "nothing" || !items.length) return [];
  return inherits === "condensed" ? condensed(items, summary) : withoutEncryption(items);
}

/** The tries that still count. Version 1 knew only whole inheritance and none. */
function triesIn(transcript: Json[]): { inherits: Carryover; items: JsonObject[] }[] {
  let tries: ReturnType<typeof triesIn> = [];
  for (const item of transcript.filter((entry) => isObject(entry))) {
    if (item.type !== "try") {
      tries.at(-1)?.items.push(item);
      continue;
    }
    const named = item.version === 1
      ? (item.continues ? "whole" : "nothing")
      : item.version === VERSION && item.inherits;
    const inherits = CARRYOVERS.find((known) => known === named);
    if (!inherits || inherits === "nothing") tries = [];
    if (inherits && (tries.length || inherits === "nothing")) tries.push({ inherits, items: [] });
  }
  return tries;
}

/** Where the work in `transcript` stands. After a compaction, only what followed it is given in full. */
export function finishedWorkIn(transcript: Json[]): FinishedWork {
  // An account is always made from all the work before it, since one made from an account would lose its steps.
  const everything: JsonObject[] = [];
  let items: JsonObject[] = [];
  let [answer, summary]: [string | undefined, string] = [undefined, ""];
  for (const one of triesIn(transcript)) {
    items = inherit(one.inherits === "condensed" ? everything : items, one.inherits, summary);
    for (const item of finishedPart(one.items)) {
      if (isAnswered(item)) answer = textOf(everything.findLast(couldBeAnswer)?.content);
      else if (item.type === "compacted") items = inherit(everything, "condensed", summary = String(item.summary));
      else {
        answer = undefined;
        everything.push(item);
        items.push(item);
      }
    }
  }
  return { items, answer };
}
