import { launchWorkflowJob } from "../../jobs/workflow/launch.ts";
import type { RunPlan } from "../../run/request.ts";
import { printRecord } from "../output.ts";
import { type GivenLaunchFlags, launchFromShell } from "./shared/launch.ts";

/** `run --execution background`: prints the launch record once the run has started. */
export async function runInBackground(plan: RunPlan, flags: GivenLaunchFlags): Promise<number> {
  printRecord(await launchWorkflowJob(plan, launchFromShell(flags)));
  return 0;
}
