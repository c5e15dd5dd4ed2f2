// A transcript is a list of tries, one for each thread. Each is a header, then Responses API items (the messages that we
// sent, and what the model and its tools produced) with our marks among them. What a try inherited is not stored again.
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { condensed, withoutEncryption } from "./condense.ts";
import { couldBeAnswer, isToolCall, isToolOutput, textOf } from "./items.ts";

const VERSION = 2;

/** How much of the earlier work a new thread gets. Each is tried when the provider refuses the one before it. */
export const CARRYOVERS = ["whole", "unencrypted", "condensed", "nothing"] as const;

/** One of `CARRYOVERS`. */
export type Carryover = typeof CARRYOVERS[number];

/** The first item of a try. */
export function tryHeader(inherits: Carryover): JsonObject {
  return { type: "try", version: VERSION, inherits };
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
  /** The conversation up to its last finished tool call or answer. Empty when there is neither. */
  items: JsonObject[];
  /** The answer that the conversation ends with, if it does. */
  answer: string | undefined;
}

/** One try up to its last finished tool call, answer or compaction, with no call that lacks its output. */
function finishedPart(all: JsonObject[]): JsonObject[] {
  const items: JsonObject[] = [];
  for (const item of all) {
    if (item.type !== WITHDRAWN.type) items.push(item);
    else if (items.some(isAnswered)) items.splice(items.findLastIndex(isAnswered), 1);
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
