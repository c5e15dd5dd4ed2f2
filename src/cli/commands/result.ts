import process from "node:process";
import type { Launch } from "../../jobs/workflow/job.ts";
import { type LaunchResult, workflowResult } from "../../jobs/workflow/settle.ts";
import type { ReviewFormat } from "../../view/review/mod.ts";
import type { Input } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { printError } from "../output.ts";
import type { RESULT_FLAGS } from "../table/jobs.ts";
import { launchOrNewest } from "./job-input.ts";
import { headline, nextStepLines, shortfallLines, statusLines } from "./status-lines.ts";

/** Prints a result as it is stored, says on stderr if it is partial, missing or old, and returns the exit code. */
export function printResult({ status, text }: LaunchResult): number {
  const hasFailed = status.status === "failed";
  if (text === null) {
    printError([`No result${status.state === "running" ? " yet" : ""}.`, ...statusLines(status)].join("\n"));
    return hasFailed ? 1 : EXIT.noResult;
  }
  process.stdout.write(text);
  const notes = hasFailed && !status.resumedAs ? [] : [...shortfallLines(status), ...nextStepLines(status)];
  if (notes.length) printError([...status.jobId ? [] : [headline(status)], ...notes].join("\n"));
  return hasFailed ? 1 : status.state === "waiting" ? EXIT.noResult : 0;
}

/** A result in a review's form. A failure goes to stderr, so that a pipe never takes it for an empty review. */
async function reviewResult(launch: Launch, format: ReviewFormat, peek = false): Promise<LaunchResult> {
  // A result that turns out to be no review has not been read.
  const { status, text } = await workflowResult(launch, { peek: true });
  if (text === null) return { status, text };
  const { printedReview } = await import("./run/review.ts");
  const rendered = status.status === "completed" ? printedReview(JSON.parse(text), format, status.cwd) : "";
  // `printResult` says what became of a job that was resumed.
  if (!rendered && !status.resumedAs) printError(statusLines(status).join("\n"));
  if (!peek) await workflowResult(launch);
  return { status, text: rendered };
}

/** `result` */
export async function resultCommand(input: Input<typeof RESULT_FLAGS>): Promise<number> {
  const { format, peek } = input.flags;
  const launch = await launchOrNewest(input);
  const isReview = format === "text" || format === "markdown" || format === "sarif";
  return printResult(await (isReview ? reviewResult(launch, format, peek) : workflowResult(launch, { peek })));
}
