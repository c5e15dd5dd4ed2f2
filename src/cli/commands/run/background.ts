import process from "node:process";
import { PRODUCT } from "../../../base/product.ts";
import { launchWorkflowJob } from "../../../jobs/workflow/launch.ts";
import type { RunPlan } from "../../../run/request.ts";
import { printError, printRecord } from "../../output.ts";
import { type GivenLaunchFlags, shellLauncher } from "../launcher.ts";

/** `run --execution background`: prints the launch record once the run has started. */
export async function runInBackground(plan: RunPlan, flags: GivenLaunchFlags): Promise<number> {
  const record = await launchWorkflowJob(plan, shellLauncher(flags));
  printRecord(record);
  for (const notice of plan.notices) printError(`[notice] ${notice}`);
  if (plan.options.progress === "plain" || process.stderr.isTTY) {
    printError(`[job] It runs in the background. To follow it: ${PRODUCT} watch ${record.jobId}`);
  }
  return 0;
}
