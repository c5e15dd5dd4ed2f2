// What a person gives as the answer to a question.
import { Buffer } from "node:buffer";
import { invalidInput } from "../base/errors.ts";
import { type Json, nestingFault, parseJson } from "../base/json.ts";

const MAX_ANSWER_BYTES = 100_000;

/** An answer as it was typed, or as a program gave it. */
export type GivenAnswer = { text: string } | { value: Json };

/** What typed text may mean, the likeliest first. */
function meaningsOf(text: string): Json[] {
  const [parsed, word] = [parseJson(text), text.trim().toLowerCase()];
  const yesOrNo = /^y(es)?$/.test(word) ? [true] : /^no?$/.test(word) ? [false] : [];
  return [...parsed === undefined ? [] : [parsed], text, ...yesOrNo, word];
}

/** The value that an answer stands for. Throws, saying why, unless it fits `schema`; null takes text that is not blank. */
export async function checkAnswer(given: GivenAnswer, schema: Json): Promise<Json> {
  const whole = "text" in given ? given.text : given.value;
  const size = nestingFault(whole) ? Infinity : Buffer.byteLength(JSON.stringify(whole) ?? "");
  if (size > MAX_ANSWER_BYTES) throw invalidInput(`An answer may have ${MAX_ANSWER_BYTES} bytes. Name a file instead.`);
  if (schema === null) {
    if (typeof whole !== "object" && `${whole ?? ""}`.trim()) return `${whole}`;
    throw invalidInput("The answer must be text that is not blank.");
  }
  const { read } = await (await import("./contract.ts")).compileContract(schema, "any");
  const meanings = "text" in given ? meaningsOf(given.text) : [given.value];
  const readings = meanings.map((meaning) => read(JSON.stringify(meaning) ?? ""));
  const [first, fitting] = [readings[0]!, readings.find((reading) => "value" in reading)];
  if (fitting) return fitting.value;
  throw invalidInput(`The answer does not fit the question's schema: ${"problem" in first && first.problem}`);
}
