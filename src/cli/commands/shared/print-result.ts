import process from "node:process";
import type { JobResult } from "../../../jobs/workflow/result.ts";
import { printError } from "../../output.ts";
import { nextStepLines, shortfallLines, statusLines } from "./status-lines.ts";

/** The exit code when there is no result to print. */
export const EXIT_NO_RESULT = 2;

/** Says on stderr that there is no result, and then `lines`. */
export function printNoResult(status: string, lines: string[]): void {
  printError([`No result${status === "running" ? " yet" : ""}.`, ...lines].join("\n"));
}

/** Prints a result as it is stored, says on stderr if it is partial, missing or old, and returns the exit code. */
export function printResult({ status, text }: JobResult): number {
  if (text === null) {
    printNoResult(status.status, statusLines(status));
    return EXIT_NO_RESULT;
  }
  process.stdout.write(text);
  const hasFailed = status.status === "failed";
  const notes = hasFailed && !status.resumedAs ? [] : [...shortfallLines(status), ...nextStepLines(status)];
  if (notes.length) printError(notes.join("\n"));
  return hasFailed ? 1 : 0;
}
