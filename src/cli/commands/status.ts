import { counted } from "../../base/text.ts";
import { waitForRun } from "../../jobs/workflow/find.ts";
import { listRuns, listWorkflowJobs } from "../../jobs/workflow/listings.ts";
import { workflowResult, workflowStatus } from "../../jobs/workflow/settle.ts";
import type { Input } from "../command.ts";
import { EXIT, exitCodeOf } from "../exit-codes.ts";
import { printAs } from "../output.ts";
import type { LIST_FLAGS, WAIT_FLAGS } from "../table/jobs.ts";
import type { RUNS_FLAGS } from "../table/run.ts";
import { type JobInput, launchOrNewest } from "./job-input.ts";
import { printResult } from "./result.ts";
import { headline, runLines, statusLines } from "./status-lines.ts";

/** `status` */
export async function statusCommand(input: JobInput): Promise<number> {
  printAs(input.flags, await workflowStatus(await launchOrNewest(input)), statusLines);
  return 0;
}

/** `jobs` */
export async function jobsCommand({ flags }: Input<typeof LIST_FLAGS>): Promise<number> {
  printAs(flags, await listWorkflowJobs(flags.cwd ?? ".", flags.all), ({ count, cwd, jobs, invalidJobs }) => [
    `[jobs] ${counted(count, "job")} in ${flags.all ? "all projects" : cwd}`,
    ...jobs.map(headline),
    ...invalidJobs.map(({ jobId, error }) => `[jobs] ${jobId} is invalid: ${error}`),
  ]);
  return 0;
}

/** `runs` */
export function runsCommand({ flags }: Input<typeof RUNS_FLAGS>): number {
  printAs(flags, listRuns(flags.cwd ?? ".", flags.all), ({ count, cwd, runs, invalidRuns }) => [
    `[runs] ${counted(count, "run")} in ${flags.all ? "all projects" : cwd}`,
    ...runs.flatMap((run) => runLines(run, flags.all)),
    ...invalidRuns.map(({ runId, error }) => `[runs] ${runId} is invalid: ${error}`),
  ]);
  return 0;
}

/** `wait` */
export async function waitCommand(input: Input<typeof WAIT_FLAGS>): Promise<number> {
  const { flags } = input;
  const { launch, status } = await waitForRun(await launchOrNewest(input), {
    timeoutMs: flags["timeout-ms"],
    intervalMs: flags["interval-ms"],
  });
  if (flags.result && !status.waitTimedOut) {
    return printResult(await workflowResult(launch)) || exitCodeOf(status, flags);
  }
  printAs(flags, status, statusLines);
  return status.waitTimedOut ? EXIT.timedOut : exitCodeOf(status, flags);
}
