import { inert } from "../../base/text.ts";

/** Part of a word that a forge would turn into a link, a mention or a reference, even with its punctuation escaped. */
const LINKABLE = /:\/\/|www\.|@[\w-]|#\d|\bgh-\d/i;

function oneLine(text: string): string {
  return inert(text.replace(/\s+/g, " ").trim());
}

/** `text` as a code span that it cannot close. */
export function code(text: string): string {
  const line = oneLine(text);
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest ? `${fence} ${line} ${fence}` : `${fence}${line || " "}${fence}`;
}

/** `text` as words for the middle of a line. Its code spans stay code; nothing else in it is markup. */
export function prose(text: string): string {
  const tokens = oneLine(text).match(/`[^`]+`|[^` ]+|[` ]/g) ?? [];
  let followsCode = false;
  return tokens.map((token) => {
    const span = /^`(.+)`$/.exec(token)?.[1] ?? (LINKABLE.test(token) ? token : undefined);
    // Two spans that touch would read as one longer fence.
    const gap = followsCode && span !== undefined ? " " : "";
    followsCode = span !== undefined;
    return span === undefined ? token.replace(/[\\`*_~[\]<>&|#$!]/g, "\\$&") : gap + code(span);
  }).join("");
}
