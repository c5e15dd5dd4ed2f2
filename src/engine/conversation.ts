import { Buffer } from "node:buffer";
import {
  addUsage,
  type AgentObserver,
  type AgentSession,
  type AgentSpec,
  type TokenUsage,
  type ToolCall,
} from "../backends/backend.ts";
import { WorkflowError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { counted, isBlank, preview } from "../base/text.ts";
import type { AnswerContract } from "../schema/contract.ts";
import { MAX_VALUE_BYTES } from "../script/host.ts";
import type { Agent } from "./agent.ts";
import { BudgetError } from "./budget.ts";
import type { Context } from "./context.ts";
import { Watchdog } from "./watchdog.ts";

const MAX_REPAIRS = 3;
const PROBE = "This is a connection check. Reply with the word OK, and use no tool.";
const PROBE_SCHEMA = {
  type: "object",
  properties: { word: { type: "string" } },
  required: ["word"],
  additionalProperties: false,
};
const REMINDER = "You ended without a final message, so the script has received nothing. Send the whole result now, " +
  "as your final message.";

/** Where an agent works, and what its answer must be. */
export interface Assignment extends Pick<AgentSpec, "cwd" | "worktree"> {
  contract: AnswerContract | undefined;
}

/** Everything that one agent says and does, over all its tries. */
export class Conversation {
  /** How many tool calls have finished in this attempt. */
  finishedToolCalls = 0;
  readonly #transcript: Json[];
  readonly #toolIds = new Set<string>();
  #session: AgentSession | undefined;
  #try: { watchdog: Watchdog; round: number } | undefined;
  #isReminded = false;
  #isOver = false;

  /** @param onSpend Called after each model response, once the budget has counted it. */
  constructor(
    private readonly context: Context,
    private readonly agent: Agent,
    private readonly assignment: Assignment,
    private readonly onSpend: () => void,
  ) {
    this.#transcript = [...context.setup.transcripts.get(agent.transcriptId)?.items ?? []];
  }

  /** Whether a later attempt would have anything to carry on from. */
  get hasWork(): boolean {
    return this.#transcript.length > 0;
  }

  /** One try, which carries on from the last. Resolves with the answer as JSON text. */
  try(agentSignal: AbortSignal): Promise<string> {
    return this.#watched(agentSignal, async (signal) => {
      try {
        return await this.#accept(await (this.#session?.retry?.(signal) ?? this.#begin(signal)));
      } catch (error) {
        if (!this.#session?.retry) await this.#closeSession();
        throw error;
      }
    });
  }

  /** Asks something trivial, with the agent's model and tools, to tell a fault of all agents from one of this prompt. */
  probe(agentSignal: AbortSignal): Promise<void> {
    const spec = this.#spec();
    const capabilities = { ...spec.capabilities, write: "none" as const };
    return this.#watched(agentSignal, async (signal) => {
      const asked = { ...spec, label: "probe", instructions: undefined, capabilities };
      const session = await this.context.backend.open(asked, this.#observer(() => {}), signal);
      await session.turn(PROBE, this.assignment.contract && PROBE_SCHEMA).finally(() => session.close());
    });
  }

  /** Ends the conversation and its commands. With `isJournaled`, the agent has its ending, and can add nothing to it. */
  close(isJournaled = false): Promise<void> {
    this.#isOver = isJournaled;
    return this.#closeSession();
  }

  async #closeSession(): Promise<void> {
    await this.#session?.close();
    this.#session = undefined;
  }

  #spec(): AgentSpec {
    const { ref: { label }, profile: { semanticOpts: { model, effort, capabilities }, instructions } } = this.agent;
    const { cwd, worktree } = this.assignment;
    return { label, cwd, worktree, model, effort, capabilities, instructions, transcript: [] };
  }

  async #watched<T>(agentSignal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { setup, throttle } = this.context;
    const watchdog = new Watchdog(setup.options.stallTimeoutMs, agentSignal);
    this.#try = { watchdog, round: throttle.round };
    try {
      return await work(watchdog.signal);
    } catch (error) {
      watchdog.signal.throwIfAborted();
      throw error;
    } finally {
      watchdog.close();
    }
  }

  async #begin(signal: AbortSignal): Promise<string> {
    const { agent: { prompt, schema, transcriptId }, assignment: { contract }, context: { backend, store } } = this;
    const observer = this.#observer((item) => {
      this.#transcript.push(item);
      store.record(transcriptId, { type: "item", item });
    });
    const spec = { ...this.#spec(), prompt, schema, transcript: [...this.#transcript] };
    this.#session = await backend.open(spec, observer, signal);
    this.#isReminded = false;
    return this.#say(contract?.instructions ? `${prompt}\n\n${contract.instructions}` : prompt);
  }

  #say(message: string): Promise<string> {
    return this.#session!.turn(message, this.assignment.contract?.wireSchema);
  }

  /** Takes an answer as JSON text, or asks for a better one. */
  async #accept(answer: string): Promise<string> {
    const { agent, assignment: { contract }, context: { store, tally, budget } } = this;
    if (Buffer.byteLength(answer) > MAX_VALUE_BYTES) {
      throw new WorkflowError("workflow_agent_terminal", "The answer is larger than the limit of 64 MiB.");
    }
    if (isBlank(answer)) {
      if (this.#isReminded) {
        throw new WorkflowError("workflow_agent_terminal", "The agent gave no final message, even when reminded.");
      }
      this.#isReminded = true;
      return this.#accept(await this.#say(REMINDER));
    }
    const reading = contract?.read(answer) ?? { value: answer };
    if ("value" in reading) return JSON.stringify(reading.value);

    const { problem } = reading;
    store.record(agent.transcriptId, { type: "repair", answer, problem });
    if (agent.report.repairs === MAX_REPAIRS) {
      const message = `The answer does not fit its schema after ${counted(MAX_REPAIRS, "repair turn")}: ${problem}`;
      throw new WorkflowError("workflow_structured_output_failed", message);
    }
    if (budget.isOverrun) throw new BudgetError(budget);
    tally.agentActive(agent, `repair ${++agent.report.repairs}: ${preview(problem)}`);
    return this.#accept(await this.#say(reading.repairPrompt));
  }

  #count({ id }: ToolCall): void {
    if (this.#toolIds.has(id)) return;
    this.#toolIds.add(id);
    this.agent.report.toolCalls++;
    this.context.tally.toolCalls++;
  }

  #observer(keepItem: (item: Json) => void): AgentObserver {
    const { agent, context: { store, tally, budget, throttle } } = this;
    return {
      activity: (awaitsTools) => this.#try!.watchdog.restart(awaitsTools),
      item: keepItem,
      usage: (usage: TokenUsage): void => {
        if (this.#isOver) return;
        agent.report.usage = addUsage(agent.report.usage, usage);
        budget.spent += usage.outputTokens;
        tally.usage = addUsage(tally.usage, usage);
        store.append("workflow.agent.spent", { agentCallKey: agent.callKey, usage });
        this.#try!.watchdog.restart();
        throttle.answered(this.#try!.round);
        this.onSpend();
      },
      toolStarted: (call): void => {
        if (budget.isOverrun) return this.#try!.watchdog.abort(new BudgetError(budget));
        this.#try!.watchdog.setRunning(call.id, true);
        tally.agentActive(agent, preview(call.summary));
        this.#count(call);
      },
      toolFinished: (tool): void => {
        this.#try!.watchdog.setRunning(tool.id, false);
        this.#count(tool);
        this.#toolIds.delete(tool.id);
        this.finishedToolCalls++;
        if (tool.writeRefused) agent.report.refusedWrites++;
        store.record(agent.transcriptId, { type: "tool", tool });
      },
      notice: (message) => tally.notice(message),
    };
  }
}
