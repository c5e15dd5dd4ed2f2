// The budget counts output tokens over every attempt of a run.
import { WorkflowError } from "../../base/errors.ts";
import type { Context } from "../context.ts";

/** Agents that are running may finish until spend passes this multiple of the total. */
const OVERRUN = 1.25;

type Spend = Pick<Context, "run" | "runtime">;

/** The budget refused an agent, or interrupted it. */
export class BudgetError extends WorkflowError {
  constructor({ run: { spent }, runtime: { budget } }: Spend) {
    super(
      "workflow_input_invalid",
      `The budget is exhausted: ${spent} of ${budget} output tokens are spent. Resume with a larger --budget to go on.`,
    );
  }
}

/** Whether no agent may start. */
export function isExhausted({ run: { spent }, runtime: { budget } }: Spend): boolean {
  return budget !== null && spent >= budget;
}

/** Whether no agent may go on. */
export function isOverrun({ run: { spent }, runtime: { budget } }: Spend): boolean {
  return budget !== null && spent > budget * OVERRUN;
}
