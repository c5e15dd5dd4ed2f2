// The limits on what a run spends, over all its attempts. `--budget` is the script's to see; `--max-tokens` is not.
import { setTimeout } from "node:timers";
import { WorkflowError } from "../../base/errors.ts";
import { freshTokens } from "../../journal/spend.ts";
import type { Context } from "../context.ts";

/** Agents that are running may finish until spend passes this multiple of a limit. */
const OVERRUN = 1.25;
/** The response that overruns a limit may be a final answer, which needs a moment to arrive. */
const OVERRUN_GRACE_MS = 250;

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

/** Whether the budget lets no agent start. */
export function isExhausted({ run: { spent }, runtime: { budget } }: Spend): boolean {
  return budget !== null && spent >= budget;
}

/** The failure of a run whose limit cannot be kept, because the provider reports no `what`. */
export function unmetered(flags: string[], what: string): WorkflowError {
  const lifted = flags.map((flag) => `${flag} none`).join(" ");
  return new WorkflowError(
    "workflow_limit_unmetered",
    `The provider reports no ${what}, so ${
      flags.join(" and ")
    } cannot be kept. To go on without, resume with ${lifted}.`,
  );
}

/** Holds one attempt to those limits. */
export class SpendLimits {
  #unmetered: WorkflowError | undefined;

  /** @param interruptAgents Fails every running agent with this error. */
  constructor(private readonly context: () => Context, private readonly interruptAgents: (error: Error) => void) {}

  /** Why no agent may start, and the run must stop once none is at work. */
  get reached(): WorkflowError | undefined {
    return this.#unmetered ?? this.#tokenLimit(1);
  }

  /** Why no agent may go on. */
  get overrun(): WorkflowError | undefined {
    const context = this.context();
    const { run: { spent }, runtime: { budget } } = context;
    return this.#unmetered ?? this.#tokenLimit(OVERRUN) ??
      (budget !== null && spent > budget * OVERRUN ? new BudgetError(context) : undefined);
  }

  /** A whole response has come without its cost. */
  noteUnmetered(): void {
    const { runtime: { budget, maxTokens }, note } = this.context();
    const flags = [...maxTokens ? ["--max-tokens"] : [], ...budget ? ["--budget"] : []];
    if (flags.length) note({ kind: "notice", message: (this.#unmetered = unmetered(flags, "usage")).message });
  }

  /** Acts on what has been spent so far. */
  enforce(): void {
    if (this.reached) this.context().slots.setHold("spent", true);
    // An agent whose cost is unknown is stopped at its next tool call, so that the answers on their way are kept.
    if (!this.#unmetered && this.overrun) setTimeout(() => this.#interrupt(), OVERRUN_GRACE_MS).unref();
  }

  #interrupt(): void {
    const [error, { run, stop }] = [this.overrun!, this.context()];
    if (error instanceof BudgetError) this.interruptAgents(error);
    else if ([...run.attempt.active].some(({ stage }) => stage === "open")) stop(error);
  }

  #tokenLimit(multiple: number): WorkflowError | undefined {
    const { run, runtime: { maxTokens = Infinity } } = this.context();
    const tokens = freshTokens(run.spend.total);
    if (tokens < maxTokens * multiple) return undefined;
    const message = `The run has spent ${tokens} uncached input and output tokens, and its limit is ${maxTokens}.`;
    return new WorkflowError("workflow_token_limit", `${message} Resume with a higher --max-tokens to go on.`);
  }
}
