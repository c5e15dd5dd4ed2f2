import process from "node:process";
import { type JobResult, workflowResult } from "../../jobs/workflow/result.ts";
import type { Input } from "../command.ts";
import { printError } from "../output.ts";
import type { RESULT_FLAGS } from "../table/jobs.ts";
import { jobOf } from "./shared/job.ts";
import { shortfallLines, statusLines } from "./shared/status-lines.ts";

const EXIT_NO_RESULT = 2;

/** Prints a result as it is stored, says on stderr if it is partial or missing, and returns the exit code. */
export function printResult({ status, text }: JobResult): number {
  if (text === null) {
    printError([`No result${status.status === "running" ? " yet" : ""}.`, ...statusLines(status)].join("\n"));
    return EXIT_NO_RESULT;
  }
  process.stdout.write(text);
  if (status.status === "failed") return 1;
  if (status.partial) printError(shortfallLines(status).join("\n"));
  return 0;
}

/** `result` */
export async function main(input: Input<typeof RESULT_FLAGS>): Promise<number> {
  const { format, peek } = input.flags;
  const job = await jobOf(input);
  if (format !== "markdown" && format !== "sarif") return printResult(await workflowResult(job, { peek }));
  return printResult(await (await import("./result-review.ts")).reviewResult(job, format, peek));
}
