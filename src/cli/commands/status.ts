import { workflowStatus } from "../../jobs/workflow/settle.ts";
import { printAs } from "../output.ts";
import { type JobInput, jobOrNewest } from "./shared/job.ts";
import { statusLines } from "./shared/status-lines.ts";

/** `status` */
export async function main(input: JobInput): Promise<number> {
  printAs(input.flags, await workflowStatus(await jobOrNewest(input)), statusLines);
  return 0;
}
