import { workflowResult } from "../../jobs/workflow/result.ts";
import { waitForWorkflow } from "../../jobs/workflow/settle.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { WAIT_FLAGS } from "../table/jobs.ts";
import { EXIT_TIMED_OUT, jobOrNewest } from "./shared/job.ts";
import { printResult } from "./shared/print-result.ts";
import { statusLines } from "./shared/status-lines.ts";

/** `wait` */
export async function main(input: Input<typeof WAIT_FLAGS>): Promise<number> {
  const { flags } = input;
  const job = await jobOrNewest(input);
  const status = await waitForWorkflow(job, { timeoutMs: flags["timeout-ms"], intervalMs: flags["interval-ms"] });
  if (flags.result && !status.waitTimedOut) return printResult(await workflowResult(job));
  printAs(flags, status, statusLines);
  return status.waitTimedOut ? EXIT_TIMED_OUT : status.status === "completed" ? 0 : 1;
}
