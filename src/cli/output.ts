import process from "node:process";
import type { WriteStream } from "node:tty";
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

/** Writes lines that are safe for a terminal already. */
export function writeLines(stream: WriteStream, lines: string[]): void {
  if (lines.length) stream.write(`${lines.join("\n")}\n`);
}

/** Prints a message for people on stderr. */
export function printError(message: string): void {
  process.stderr.write(`${inert(message)}\n`);
}

/** The three spellings of `--plain`, as the user gave them. */
export interface PlainFlags {
  plain?: true;
  format?: string;
  progress?: string;
}

/** Whether the flags ask for lines instead of a record. */
export function wantsPlain(flags: PlainFlags): boolean {
  return flags.plain === true || flags.format === "plain" || flags.progress === "plain";
}

/** Prints a record, or its lines if the flags ask for them. */
export function printAs<T>(flags: PlainFlags, record: T, lines: (record: T) => string[]): void {
  if (wantsPlain(flags)) printLines(lines(record));
  else printRecord(record);
}
