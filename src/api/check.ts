import { dryRun as dryRunRequest, type DryRunRecord } from "../run/dry-run.ts";
import { validateRun, type ValidationRecord } from "../run/validate.ts";
import { requestOf, type WorkflowOptions } from "./options.ts";

/** Checks a script and its options without running it. With `strict`, a warning makes it invalid. An error rejects. */
export async function validate(options: WorkflowOptions, checks?: { strict?: boolean }): Promise<ValidationRecord> {
  return await validateRun(requestOf(options), checks);
}

/** Runs a script on placeholder answers. It uses no backend, and stores nothing. */
export async function dryRun(options: WorkflowOptions): Promise<DryRunRecord> {
  return await dryRunRequest(requestOf(options));
}
