import { cutToBytes } from "../evidence/working-file.ts";

/** The most entries that one list of the context shows. */
export const MAX_LIST_ENTRIES = 200;

/** A bounded list, one entry a line, that says how many it left out. */
export function list(entries: string[], maxEntries = MAX_LIST_ENTRIES): string {
  const more = entries.length > maxEntries ? [`(${entries.length - maxEntries} more not listed)`] : [];
  return [...entries.slice(0, maxEntries), ...more].join("\n") || "(none)";
}

/** A heading with its body. */
export function section(heading: string, body: string): string {
  return `${heading}\n${body}`;
}

/** `text` in a code fence that nothing inside it can close. */
export function fenced(text: string): string {
  const longestRun = (text.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}\n${text}${text === "" || text.endsWith("\n") ? "" : "\n"}${fence}`;
}

/** The start of `text` within `maxBytes`, ending with a whole line unless that would lose over half of it. */
export function cutToLines(text: string, maxBytes: number): string {
  const start = cutToBytes(text, maxBytes);
  const wholeLines = start.lastIndexOf("\n") + 1;
  return start.length < text.length && wholeLines * 2 > start.length ? start.slice(0, wholeLines) : start;
}
