import { WorkflowError } from "../base/errors.ts";

/** Agents that are running may finish until spend passes this multiple of the total. */
const OVERRUN = 1.25;

/** The budget refused an agent, or interrupted it. */
export class BudgetError extends WorkflowError {
  constructor({ spent, total }: Budget) {
    super(
      "workflow_input_invalid",
      `The budget is exhausted: ${spent} of ${total} output tokens are spent. Resume with a larger --budget to go on.`,
    );
  }
}

/** Output tokens over every attempt of a run. */
export class Budget {
  constructor(readonly total: number | null, public spent: number) {}

  /** No agent may start. */
  get isExhausted(): boolean {
    return this.total !== null && this.spent >= this.total;
  }

  /** No agent may go on. */
  get isOverrun(): boolean {
    return this.total !== null && this.spent > this.total * OVERRUN;
  }
}
