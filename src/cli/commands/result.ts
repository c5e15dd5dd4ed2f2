import { readFileSync } from "node:fs";
import process from "node:process";
import { workflowResult } from "../../jobs/workflow/result.ts";
import { runWithoutJob } from "../../jobs/workflow/run-named.ts";
import type { ReviewFormat } from "../../view/review/mod.ts";
import type { Input } from "../command.ts";
import { printError } from "../output.ts";
import type { RESULT_FLAGS } from "../table/jobs.ts";
import { jobOrNewest, nameOf } from "./shared/job.ts";
import { EXIT_NO_RESULT, printNoResult, printResult } from "./shared/print-result.ts";
import { runLines } from "./shared/run-lines.ts";

/** For a run that has no job, and so no stored failure record. */
async function printRunResult(directory: string, format: ReviewFormat | undefined): Promise<number> {
  const run = (await import("../../jobs/runs.ts")).summarizeRun(directory);
  if (!run.resultPath) {
    printNoResult(run.status, runLines(run));
    return run.reason ? 1 : EXIT_NO_RESULT;
  }
  const text = readFileSync(run.resultPath, "utf8");
  process.stdout.write(format ? (await import("./result-review.ts")).asReview(text, format, run.cwd) : text);
  if (run.partial || run.resumedAs) printError(runLines(run).join("\n"));
  return 0;
}

/** `result` */
export async function main(input: Input<typeof RESULT_FLAGS>): Promise<number> {
  const { format: asked, peek } = input.flags;
  const format = asked === "markdown" || asked === "sarif" ? asked : undefined;
  const name = nameOf(input);
  const run = name && await runWithoutJob(name);
  if (run) return await printRunResult(run, format);
  const job = await jobOrNewest(input);
  if (!format) return printResult(await workflowResult(job, { peek }));
  return printResult(await (await import("./result-review.ts")).reviewResult(job, format, peek));
}
