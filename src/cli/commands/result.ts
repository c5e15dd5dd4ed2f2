import { readFileSync } from "node:fs";
import { relative } from "node:path";
import process from "node:process";
import { projectRoot } from "../../git/project.ts";
import type { WorkflowJob } from "../../jobs/workflow/job.ts";
import { type JobResult, workflowResult } from "../../jobs/workflow/result.ts";
import { runWithoutJob } from "../../jobs/workflow/run-named.ts";
import { renderReview, type ReviewFormat } from "../../view/review/mod.ts";
import type { Input } from "../command.ts";
import { printError } from "../output.ts";
import type { RESULT_FLAGS } from "../table/jobs.ts";
import { jobOrNewest, nameOf } from "./job-input.ts";
import { nextStepLines, runLines, shortfallLines, statusLines } from "./status-lines.ts";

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

/** The stored result of a run in `cwd`, in a review's form. */
export function asReview(text: string, format: ReviewFormat, cwd: string): string {
  return renderReview(JSON.parse(text), format, relative(projectRoot(cwd), cwd));
}

/** A job's result in a review's form. A failure goes to stderr, so that a pipe never takes it for an empty review. */
export async function reviewResult(job: WorkflowJob, format: ReviewFormat, peek = false): Promise<JobResult> {
  // A result that turns out to be no review has not been read.
  const { status, text } = await workflowResult(job, { peek: true });
  if (text === null) return { status, text };
  const rendered = status.status === "failed" ? "" : asReview(text, format, status.cwd);
  // `printResult` says what became of a job that was resumed.
  if (!rendered && !status.resumedAs) printError(statusLines(status).join("\n"));
  if (!peek) await workflowResult(job);
  return { status, text: rendered };
}

/** For a run that has no job, and so no stored failure record. */
async function printRunResult(directory: string, format: ReviewFormat | undefined): Promise<number> {
  const run = (await import("../../jobs/runs.ts")).summarizeRun(directory);
  if (!run.resultPath) {
    printNoResult(run.status, runLines(run));
    return run.reason ? 1 : EXIT_NO_RESULT;
  }
  const text = readFileSync(run.resultPath, "utf8");
  process.stdout.write(format ? asReview(text, format, run.cwd) : text);
  if (run.partial || run.resumedAs) printError(runLines(run).join("\n"));
  return 0;
}

/** `result` */
export async function resultCommand(input: Input<typeof RESULT_FLAGS>): Promise<number> {
  const { format: asked, peek } = input.flags;
  const format = asked === "markdown" || asked === "sarif" ? asked : undefined;
  const name = nameOf(input);
  const run = name && await runWithoutJob(name);
  if (run) return await printRunResult(run, format);
  const job = await jobOrNewest(input);
  if (!format) return printResult(await workflowResult(job, { peek }));
  return printResult(await reviewResult(job, format, peek));
}
