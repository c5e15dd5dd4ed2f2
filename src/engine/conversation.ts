import { Buffer } from "node:buffer";
import { WorkflowError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { counted, preview } from "../base/text.ts";
import type { AnswerContract } from "../schema/contract.ts";
import { MAX_VALUE_BYTES } from "../script/host.ts";
import type { Agent } from "./agent.ts";
import type { AgentObserver, AgentSession, AgentSpec, TokenUsage } from "./backend.ts";
import { BudgetError } from "./budget.ts";
import type { Context } from "./context.ts";
import { addUsage } from "./usage.ts";
import { Watchdog } from "./watchdog.ts";

const MAX_REPAIRS = 3;
const PROBE = "This is a connection check. Reply with the word OK, and use no tool.";

/** Everything that one agent says and does, over all its tries. */
export class Conversation {
  readonly #transcript: Json[];

  /** @param onSpend Called after each model response, once the budget has counted it. */
  constructor(
    private readonly context: Context,
    private readonly agent: Agent,
    private readonly place: { cwd: string; contract: AnswerContract | undefined },
    private readonly onSpend: () => void,
  ) {
    this.#transcript = [...context.setup.transcripts.get(agent.transcriptId)?.items ?? []];
  }

  /** One try, which carries on from the last. Resolves with the answer as JSON text. */
  try(signal: AbortSignal): Promise<string> {
    const { agent, context: { store } } = this;
    const spec = { ...this.#spec(), prompt: agent.prompt, schema: agent.schema, transcript: [...this.#transcript] };
    return this.#withSession(spec, signal, (session) => this.#ask(session), (item) => {
      this.#transcript.push(item);
      store.record(agent.transcriptId, { type: "item", item });
    });
  }

  /** Asks the same model something trivial, to tell a provider that is down from a prompt that fails. */
  async probe(signal: AbortSignal): Promise<void> {
    const capabilities = { write: "none" as const, network: false, webSearch: false, mcpServers: [] };
    const spec = { ...this.#spec(), label: "probe", instructions: undefined, capabilities };
    await this.#withSession(spec, signal, (session) => session.turn(PROBE), () => {});
  }

  #spec(): AgentSpec {
    const { ref: { label }, profile: { semanticOpts: { model, effort, capabilities }, instructions } } = this.agent;
    return { label, cwd: this.place.cwd, model, effort, capabilities, instructions, transcript: [] };
  }

  async #withSession(
    spec: AgentSpec,
    signal: AbortSignal,
    talk: (session: AgentSession) => Promise<string>,
    keepItem: (item: Json) => void,
  ): Promise<string> {
    const watchdog = new Watchdog(this.context.setup.options.stallTimeoutMs, signal);
    let session: AgentSession | undefined;
    try {
      session = await this.context.backend.open(spec, this.#observer(watchdog, keepItem), watchdog.signal);
      return await talk(session);
    } catch (error) {
      watchdog.signal.throwIfAborted();
      throw error;
    } finally {
      watchdog.close();
      await session?.close();
    }
  }

  async #ask(session: AgentSession): Promise<string> {
    const { agent, place: { contract }, context: { store, tally, budget } } = this;
    let message = contract?.instructions ? `${agent.prompt}\n\n${contract.instructions}` : agent.prompt;
    while (true) {
      const answer = await session.turn(message, contract?.wireSchema);
      if (Buffer.byteLength(answer) > MAX_VALUE_BYTES) {
        throw new WorkflowError("workflow_agent_terminal", "The answer is larger than the limit of 64 MiB.");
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
      message = reading.repairPrompt;
    }
  }

  #observer(watchdog: Watchdog, keepItem: (item: Json) => void): AgentObserver {
    const { agent, context: { store, tally, budget, throttle } } = this;
    const { round } = throttle;
    return {
      activity: () => watchdog.restart(),
      item: keepItem,
      usage: (usage: TokenUsage): void => {
        agent.report.usage = addUsage(agent.report.usage, usage);
        budget.spent += usage.outputTokens;
        tally.usage = addUsage(tally.usage, usage);
        store.append("workflow.agent.spent", { agentCallKey: agent.callKey, usage });
        watchdog.restart();
        throttle.answered(round);
        this.onSpend();
      },
      toolStarted: (call): void => {
        if (budget.isOverrun) return watchdog.abort(new BudgetError(budget));
        watchdog.toolStarted(call.id);
        tally.agentActive(agent, preview(call.summary));
      },
      toolFinished: (tool): void => {
        watchdog.toolFinished(tool.id);
        agent.report.toolCalls++;
        tally.toolCalls++;
        if (tool.writeRefused) agent.report.refusedWrites++;
        store.record(agent.transcriptId, { type: "tool", tool });
      },
      notice: (message) => tally.notice(message),
    };
  }
}
