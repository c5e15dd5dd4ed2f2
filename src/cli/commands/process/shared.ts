import process from "node:process";
import { stripVTControlCharacters } from "node:util";
import { invalidInput } from "../../../base/errors.ts";
import { codexHome } from "../../../base/homes.ts";
import { PRODUCT } from "../../../base/product.ts";
import { listed, preview } from "../../../base/text.ts";
import type { JobChoice } from "../../../jobs/process/find.ts";
import type { Stream } from "../../../jobs/process/log-files.ts";
import type { Cursor, LogRead } from "../../../jobs/process/log-reader.ts";
import type { ReadOptions } from "../../../jobs/process/output.ts";
import type { JobRecord, ProcessJob } from "../../../jobs/process/view.ts";
import { expectsNotice } from "../../../relay/record/view.ts";
import { callerOf } from "../../../relay/register.ts";
import { isInExec } from "../../../relay/thread/rollout.ts";
import type { Input } from "../../command.ts";
import { printLines, printRecord } from "../../output.ts";
import type { CURSOR_FLAGS } from "../../table/process.ts";

/** The job that the operand names, or else the newest of the calling thread. */
export function choiceOf([id]: string[]): JobChoice {
  return { id, caller: callerOf(process.env) };
}

/** The cursor in the flags `--<prefix>since-byte` and `--<prefix>since-generation`. */
export function cursorOf(
  prefix: string,
  offset: number | undefined,
  generation: string | undefined,
): Cursor | undefined {
  if (offset !== undefined) return { offset, generation };
  if (generation !== undefined) throw invalidInput(`--${prefix}since-generation needs --${prefix}since-byte.`);
  return undefined;
}

/** The cursors that the flags give. Undefined when they give none. */
export function cursorsOf(flags: Input<typeof CURSOR_FLAGS>["flags"]): ReadOptions["cursors"] {
  const stdout = cursorOf("stdout-", flags["stdout-since-byte"], flags["stdout-since-generation"]);
  const stderr = cursorOf("stderr-", flags["stderr-since-byte"], flags["stderr-since-generation"]);
  return stdout || stderr ? { stdout, stderr } : undefined;
}

/** Prints a record's lines, or with `--json` the record. Returns the exit code of success. */
export function print<T>({ json }: { json?: true }, record: T, lines: (record: T) => string[]): number {
  if (json) printRecord(record);
  else printLines(lines(record));
  return 0;
}

/** One line about a job. */
export function headline({ id, status, exitCode, signal, critical, name }: ProcessJob): string {
  const end = signal ? ` (${signal})` : exitCode === null ? "" : ` (exit code ${exitCode})`;
  return `${id}  ${status}${end}${critical ? "  critical" : ""}  ${preview(name, 120)}`;
}

/** A job's headline, with any error and any processes that it has left. */
export function stateLines(job: ProcessJob): string[] {
  const { id, errorMessage, leftoverPids } = job;
  const left = leftoverPids.length > 0 &&
    `It left processes running: ${listed(leftoverPids.map(String))}. To stop them: ${PRODUCT} process cancel ${id}`;
  return [headline(job), ...[errorMessage, left].filter(Boolean).map((line) => `  ${line}`)];
}

/** A command's output without its colours, and with each redrawn line on a line of its own. */
export function outputLines(text: string): string[] {
  return text ? stripVTControlCharacters(text).replace(/\r?\n$/, "").split(/\r\n?|\n/) : [];
}

/** A piece of a stream under a heading. With its cursor, that says which bytes it is, and so how to go on from there. */
export function logLines(stream: Stream, read: LogRead, showsCursor = true): string[] {
  const notes = [
    read.text ? "untrusted output" : read.nextOffset ? "nothing new" : "empty",
    showsCursor && `bytes ${read.startOffset} to ${read.nextOffset}`,
    showsCursor && read.generation && `generation ${read.generation}`,
    read.compacted && "the cursor was stale",
    read.truncated && "earlier bytes left out",
  ];
  return [`--- ${stream} (${notes.filter(Boolean).join("; ")}) ---`, ...outputLines(read.text)];
}

/** What `start` and `rerun` print. */
export function launchLines({ job }: JobRecord): string[] {
  const { id, logs, ownerThreadId, completedAt } = job;
  const isWakeable = ownerThreadId && !isInExec(codexHome(), ownerThreadId);
  const notice = isWakeable && expectsNotice(job)
    ? "A notice should wake this conversation when the job ends (best effort)."
    : "No notice will be sent.";
  return [
    ...stateLines(job),
    `  stdout: ${logs.stdout}`,
    `  stderr: ${logs.stderr}`,
    `${completedAt ? "The job has ended already." : notice} Read its result with: ${PRODUCT} process result ${id}`,
    ...isWakeable && expectsNotice(job) && !completedAt
      ? ["End your turn now. Do not wait for the job or poll it."]
      : [],
  ];
}
