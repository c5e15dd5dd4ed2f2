import { constants } from "node:os";
import process from "node:process";
import { PRODUCT } from "../../base/product.ts";
import { followProgress } from "../../jobs/workflow/follow.ts";
import { workflowStatus } from "../../jobs/workflow/settle.ts";
import type { JobStatus } from "../../jobs/workflow/status.ts";
import type { Input } from "../command.ts";
import { displayForPeople, lineDisplay } from "../display.ts";
import { printLines } from "../output.ts";
import type { WATCH_FLAGS } from "../table/views.ts";
import { jobOrNewest } from "./job-input.ts";
import { nextStepLines } from "./status-lines.ts";

const LEAVE_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** What the job's own events cannot say. */
function partingLines(job: JobStatus): string[] {
  const { status, jobId, error, resumeCommand, resumedAs } = job;
  if (resumedAs) {
    return [...status === "exited_unknown" ? [error] : [], ...nextStepLines(job)].map((line) => `[job] ${line}`);
  }
  if (status === "running") return [`[job] ${jobId} goes on. To stop it: ${PRODUCT} cancel ${jobId}`];
  if (status !== "exited_unknown") return [];
  return [`[job] ${error}`, ...resumeCommand ? [`[job] To carry on: ${resumeCommand}`] : []];
}

/** `watch` */
export async function watchCommand(input: Input<typeof WATCH_FLAGS>): Promise<number> {
  const job = await jobOrNewest(input);
  const { stdout } = process;
  const leaving = new AbortController();
  const leave = (signal: keyof typeof constants.signals): void => leaving.abort(128 + constants.signals[signal]);
  for (const signal of LEAVE_SIGNALS) process.once(signal, () => leave(signal));
  stdout.once("error", () => leave("SIGPIPE"));

  const display = input.flags.plain
    ? lineDisplay(stdout)
    : await displayForPeople(stdout, "Ctrl-C leaves; the job goes on");
  let status: JobStatus | undefined;
  try {
    for await (const event of followProgress(job, { signal: leaving.signal })) display.show(event);
    status = await workflowStatus(job);
  } finally {
    display.close(status?.status === "exited_unknown");
  }
  printLines(partingLines(status));
  return leaving.signal.aborted ? leaving.signal.reason : status.status === "completed" ? 0 : 1;
}
