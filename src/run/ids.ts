import { randomUUID } from "node:crypto";
import type { RunPlan } from "./request.ts";

/** The ids of an attempt that has yet to begin. */
export function newAttemptIds(): Pick<RunPlan, "runId" | "taskId"> {
  return { runId: `run_${randomUUID()}`, taskId: `task_${randomUUID()}` };
}
