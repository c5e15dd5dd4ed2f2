import { relative } from "node:path";
import { projectDirectories } from "../../base/directories.ts";
import type { WorkflowJob } from "../../jobs/workflow/job.ts";
import { type JobResult, workflowResult } from "../../jobs/workflow/result.ts";
import { renderReview, type ReviewFormat } from "../../view/review/mod.ts";
import { printError } from "../output.ts";
import { statusLines } from "./shared/status-lines.ts";

/** A job's result in a review's form. A failure goes to stderr, so that a pipe never takes it for an empty review. */
export async function reviewResult(job: WorkflowJob, format: ReviewFormat, peek = false): Promise<JobResult> {
  // A result that turns out to be no review has not been read.
  const { status, text } = await workflowResult(job, { peek: true });
  if (text === null) return { status, text };
  const prefix = relative(projectDirectories(status.cwd).at(-1)!, status.cwd);
  const rendered = status.status === "failed" ? "" : renderReview(JSON.parse(text), format, prefix);
  if (!rendered) printError(statusLines(status).join("\n"));
  if (!peek) await workflowResult(job);
  return { status, text: rendered };
}
