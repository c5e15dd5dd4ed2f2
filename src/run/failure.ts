import type { FailureRecord } from "./request.ts";

type Facts = FailureRecord["failure"];

/** The record of a failed run. What is left out is null: the run never got that far. */
export function failureRecord(
  { reason, error, ...facts }: Pick<Facts, "reason" | "error"> & Partial<Facts>,
): FailureRecord {
  const unknown = {
    workflowName: null,
    taskId: null,
    runId: null,
    phase: null,
    agentsCompleted: 0,
    resumeCommand: null,
  };
  return {
    kind: "ultracode.workflow.failure",
    version: 1,
    status: "failed",
    failure: { reason, error, ...unknown, ...facts },
  };
}
