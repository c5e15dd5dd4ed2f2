import { invalidInput, WorkflowError } from "../base/errors.ts";
import { agentsNamed } from "../base/names.ts";
import { type Ending, isFailure } from "../journal/entries.ts";
import type { Agent } from "./agent.ts";
import { BudgetError } from "./budget.ts";
import type { Context } from "./context.ts";
import { Conversation } from "./conversation.ts";
import { type AgentWorktree, obtainWorktree, settleWorktree } from "./isolation.ts";
import { untilAnswered } from "./retries.ts";

/** The response that overruns the budget may be a final answer, which needs a moment to arrive. */
const OVERRUN_GRACE_MS = 250;

/** What becomes of an agent's ending. */
export interface EndHandlers {
  journal(ending: Ending): void;
  /** Called once nothing of the agent runs any more. */
  deliver(ending: Ending): Promise<void>;
}

/** Runs the agents that history has no ending for, from the queue to their ending. */
export class Workers {
  readonly #active = new Map<Agent, AbortController>();
  #overrunTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly context: Context) {
    context.signal.addEventListener("abort", () => {
      clearTimeout(this.#overrunTimer);
      this.interrupt(() => true, context.signal.reason);
    });
  }

  /** Queues an agent. One that is interrupted because the run stops has no ending. */
  start(agent: Agent, onEnd: EndHandlers): void {
    const controller = new AbortController();
    this.#active.set(agent, controller);
    this.context.track(this.#run(agent, controller.signal, onEnd));
  }

  /** Ends the matching agents with `reason`. */
  interrupt(matches: (agent: Agent) => boolean, reason: unknown): void {
    for (const [agent, controller] of this.#active) if (matches(agent)) controller.abort(reason);
  }

  /** Fails the queued or running agent with this id, number or label, and returns its id. */
  skip(name: string): string {
    const [agent, ...others] = agentsNamed(name, [...this.#active.keys()], ({ ref }) => ref);
    if (!agent) throw invalidInput(`No queued or running agent is called ${JSON.stringify(name)}.`);
    if (others.length) {
      const ids = [agent, ...others].slice(0, 10).map(({ ref }) => ref.agentId).join(", ");
      throw invalidInput(`Several agents are called ${JSON.stringify(name)}; name one by its id: ${ids}.`);
    }
    this.interrupt((one) => one === agent, new WorkflowError("workflow_agent_skipped", "The user skipped this agent."));
    return agent.ref.agentId;
  }

  async #run(agent: Agent, signal: AbortSignal, onEnd: EndHandlers): Promise<void> {
    const { context } = this;
    const { scheduler, tally, budget, store } = context;
    let hasSlot = false;
    const release = (): void => {
      if (hasSlot) scheduler.release();
      hasSlot = false;
    };
    const requeue = async (place: "first" | "last"): Promise<void> => {
      const turn = scheduler.acquire(signal, place);
      release();
      await turn;
      hasSlot = true;
    };

    let isolated: AgentWorktree | undefined;
    let conversation: Conversation | undefined;
    let ending: Ending;
    try {
      if (scheduler.isFull) tally.agentQueued(agent);
      await requeue("last");
      signal.throwIfAborted();
      if (budget.isExhausted) throw new BudgetError(budget);
      agent.dispatchedAt = Date.now();
      store.append("workflow.agent.dispatched", { agentCallKey: agent.callKey });
      tally.agentStarted(agent);
      await context.ready().catch((error) => context.stop(error));
      const contract = agent.schema === undefined
        ? undefined
        : await (await import("../schema/contract.ts")).compileContract(agent.schema);
      signal.throwIfAborted();
      isolated = await obtainWorktree(context, agent);
      const cwd = isolated?.worktree.agentCwd ?? context.setup.cwd;
      const assignment = { cwd, worktree: isolated?.worktree.path, contract };
      conversation = new Conversation(context, agent, assignment, () => this.#enforceBudget());
      ending = store.hold(await untilAnswered(context, agent, conversation, { requeue }, signal));
    } catch (thrown) {
      const error: unknown = signal.aborted ? signal.reason : thrown;
      if (!(error instanceof WorkflowError)) context.stop(error);
      await conversation?.close();
      if (context.signal.aborted || !(error instanceof WorkflowError)) return;
      ending = { reason: error.reason, message: error.message, overBudget: error instanceof BudgetError || undefined };
    } finally {
      this.#active.delete(agent);
    }
    // Ending an agent's commands can take long, and an answer must not be lost meanwhile. A worktree's fate is part of
    // the ending and needs them ended, so there the transcript holds the answer until then.
    if (!isolated) onEnd.journal(ending);
    await conversation?.close(!isolated);
    // A failure may end the script, so the next agent waits until the script has seen it.
    if (!isFailure(ending) || agent.dispatchedAt === undefined) release();
    const removeWorktree = isolated &&
      await settleWorktree(context, agent, isolated, ending, conversation?.hasWork ?? false);
    if (isolated) onEnd.journal(ending);
    await onEnd.deliver(ending);
    release();
    // Only now: until its ending is on disk, a resume would continue the agent in this worktree.
    await removeWorktree?.();
  }

  #enforceBudget(): void {
    const { budget, signal } = this.context;
    if (!budget.isOverrun || signal.aborted) return;
    this.#overrunTimer ??= setTimeout(
      () => this.interrupt((agent) => agent.dispatchedAt !== undefined, new BudgetError(budget)),
      OVERRUN_GRACE_MS,
    );
  }
}
