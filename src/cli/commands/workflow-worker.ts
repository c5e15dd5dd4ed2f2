import { superviseWorkflow } from "../../jobs/workflow/supervise.ts";

/** `workflow-worker` */
export async function main(): Promise<number> {
  await superviseWorkflow();
  return 0;
}
