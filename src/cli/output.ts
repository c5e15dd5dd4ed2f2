import process from "node:process";
import { prettyJson } from "../base/json.ts";
import { inert } from "../base/text.ts";

/** Prints a record on stdout. */
export function printRecord(record: unknown): void {
  process.stdout.write(prettyJson(record));
}

/** Prints lines for people on stdout. Escape sequences in them do nothing. */
export function printLines(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${inert(line)}\n`).join(""));
}

/** Prints a message for people on stderr. */
export function printError(message: string): void {
  process.stderr.write(`${inert(message)}\n`);
}

/** Whether any of the three spellings of `--plain` was given. */
export function wantsPlain(flags: { plain?: true; format?: string; progress?: string }): boolean {
  return flags.plain === true || flags.format === "plain" || flags.progress === "plain";
}
