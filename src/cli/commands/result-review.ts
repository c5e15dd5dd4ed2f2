import { relative } from "node:path";
import { projectRoot } from "../../git/project.ts";
import type { WorkflowJob } from "../../jobs/workflow/job.ts";
import { type JobResult, workflowResult } from "../../jobs/workflow/result.ts";
import { renderReview, type ReviewFormat } from "../../view/review/mod.ts";
import { printError } from "../output.ts";
import { statusLines } from "./shared/status-lines.ts";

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
