import { basename } from "node:path";
import { hasCode, UserError } from "../base/errors.ts";
import { type JobOutcome, recordOutcome } from "../relay/mod.ts";
import { outcomeOfProcess, PROCESS_JOB_ID, readProcessRecord, settleProcessRecord } from "./process/record.ts";

async function settle(directory: string): Promise<JobOutcome | undefined> {
  if (PROCESS_JOB_ID.test(basename(directory))) {
    return outcomeOfProcess(await settleProcessRecord(directory, readProcessRecord(directory)));
  }
  return (await import("./workflow/settle.ts")).settleWorkflowIn(directory);
}

/**
 * Notices that the worker of a job, of either kind, has died, saves that outcome, and gives the relay any outcome
 * that it has missed. It announces nothing. A job that is gone or damaged is left alone.
 */
export async function reconcileJob(directory: string): Promise<void> {
  try {
    const outcome = await settle(directory);
    if (outcome) await recordOutcome(directory, outcome);
  } catch (error) {
    if (!(error instanceof UserError) && !hasCode(error, "ENOENT", "ELOOP")) throw error;
  }
}
