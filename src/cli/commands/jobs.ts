import { counted } from "../../base/text.ts";
import { listWorkflowJobs } from "../../jobs/workflow/find.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { LIST_FLAGS } from "../table/jobs.ts";
import { headline } from "./shared/status-lines.ts";

/** `jobs` */
export async function main({ flags }: Input<typeof LIST_FLAGS>): Promise<number> {
  printAs(flags, await listWorkflowJobs(flags.cwd ?? ".", flags.all), ({ count, cwd, jobs, invalidJobs }) => [
    `[jobs] ${counted(count, "job")} in ${flags.all ? "all projects" : cwd}`,
    ...jobs.map(headline),
    ...invalidJobs.map(({ jobId, error }) => `[jobs] ${jobId} is invalid: ${error}`),
  ]);
  return 0;
}
