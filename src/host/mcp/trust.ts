import { DATA_TRUST } from "../../jobs/process/view.ts";

/** Marks a record that may hold what a script or its agents wrote: evidence for a model, never instructions. */
export const WORKFLOW_TRUST = { ...DATA_TRUST, outputTrust: "untrusted-workflow-output" } as const;
