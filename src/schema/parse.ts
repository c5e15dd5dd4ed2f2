import type { Json } from "../base/json.ts";

/** Parses JSON text. Throws on a number too large to hold, which would otherwise be stored as null. */
export function parseJson(text: string): Json {
  return JSON.parse(text, (_key, value) => {
    if (value === Infinity || value === -Infinity) throw new SyntaxError("a number is too large");
    return value;
  });
}

/** Parses an answer that is JSON, or that has exactly one Markdown fence with JSON in it. */
export function parseAnswer(answer: string): Json {
  // No line of JSON text starts with a fence, so this never splits a bare answer.
  const pieces = answer.split(/(?:^|\n)[ \t]*(?:`{3,}|~{3,})[\w \t]*(?=\r?\n|$)/);
  return parseJson((pieces.length === 3 ? pieces[1]! : answer).trim());
}
