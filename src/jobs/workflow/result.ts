import { readFileSync } from "node:fs";
import { isSandboxed } from "../../base/codex-sandbox.ts";
import { suppressForResult } from "../../relay/mod.ts";
import type { WorkflowJob } from "./job.ts";
import { workflowStatus } from "./settle.ts";
import type { JobStatus } from "./status.ts";

/** A job's status with the text of its `result.json`, which is null while it runs and if its worker died. */
export interface JobResult {
  status: JobStatus;
  text: string | null;
}

/** Reads a job's result. Unless it is a `peek`, that ends all announcing of a job that is over. */
export async function workflowResult(job: WorkflowJob, { peek }: { peek?: boolean } = {}): Promise<JobResult> {
  const status = await workflowStatus(job);
  const text = status.resultReady ? readFileSync(job.resultPath, "utf8") : null;
  if (status.status !== "running" && !peek && !isSandboxed()) await suppressForResult(job.directory);
  return { status, text };
}
