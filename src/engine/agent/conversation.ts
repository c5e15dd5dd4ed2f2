import { Buffer } from "node:buffer";
import {
  AgentError,
  type AgentObserver,
  type AgentSpec,
  type Lack,
  NO_USAGE,
  type TokenUsage,
} from "../../backends/backend.ts";
import { WorkflowError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { counted, isBlank, preview } from "../../base/text.ts";
import { allowWith } from "../../journal/needs.ts";
import type { AgentCall } from "../../journal/state.ts";
import type { Happening } from "../../journal/transcripts.ts";
import type { AnswerContract } from "../../schema/contract.ts";
import { MAX_VALUE_BYTES } from "../../script/host.ts";
import type { Context } from "../context.ts";
import type { Lane } from "../lane.ts";
import type { Workplace } from "../worktrees.ts";
import { BudgetError } from "./budget.ts";
import { LOOP_WARNING, LoopWatch, WorkClock } from "./runaway.ts";
import type { LiveSession, NamedThread } from "./threads.ts";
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

/** What an agent is asked, where it works, and what its answer must be. */
export interface Assignment extends Pick<AgentSpec, "schema" | "instructions"> {
  place: Workplace;
  thread: NamedThread | undefined;
  prompt: string;
  contract: AnswerContract | undefined;
  stallMs: number;
  timeoutMs: number;
}

/** Everything that one agent says and does, over all its tries. */
export class Conversation {
  /** How many tool calls have finished in this attempt. */
  finishedToolCalls = 0;
  /** How many responses its model has given in this attempt. */
  responses = 0;
  readonly #clock: WorkClock;
  readonly #loops = new LoopWatch();
  /** Whether an earlier attempt may have paid for its answer. */
  readonly #isContinued: boolean;
  readonly #transcript: Json[];
  readonly #toolIds = new Set<string>();
  #live: LiveSession | undefined;
  #isAnswered = false;
  #try: { watchdog: Watchdog; round: number } | undefined;
  #isReminded = false;
  /** How many responses it had when the backend last retried a refusal. */
  #refusedAt: number | undefined;
  /** In every attempt so far. */
  refusedWrites: number;

  constructor(
    private readonly context: Context,
    readonly lane: Lane,
    readonly call: AgentCall,
    private readonly assignment: Assignment,
  ) {
    const earlier = this.lane.abilities.continuing && context.transcripts.get(call.step.transcriptId!) || [];
    this.#transcript = earlier.flatMap((line) => line.type === "item" ? [line.item] : []);
    this.#isContinued = this.#transcript.length > 0;
    this.#clock = new WorkClock(assignment.timeoutMs, (error) => this.#try!.watchdog.abort(error));
    this.refusedWrites = earlier.filter((line) => line.type === "tool" && line.tool.writeRefused).length;
  }

  /** One try, which carries on from the last. Resolves with the answer as JSON text. */
  try(agentSignal: AbortSignal): Promise<string> {
    return this.#watched(agentSignal, async (signal) => {
      try {
        const answer = await this.#accept(await (this.#live?.session.retry?.(signal) ?? this.#begin(signal)));
        this.#isAnswered = true;
        return answer;
      } catch (error) {
        const mayHaveCost = error instanceof AgentError ? /^(transient|terminal)$/.test(error.kind) : signal.aborted;
        if (this.#live && mayHaveCost && !this.#try!.watchdog.awaitsTools) this.#noteSpend(null);
        if (!this.#live?.session.retry) await this.finish();
        throw error;
      }
    });
  }

  /** Asks something trivial, with the agent's model and tools, to tell a fault of all agents from one of this prompt. */
  probe(agentSignal: AbortSignal): Promise<void> {
    const spec = this.#spec();
    const capabilities = { ...spec.capabilities, write: "none" as const };
    return this.#watched(agentSignal, async (signal) => {
      const asked = { ...spec, label: "probe", instructions: undefined, openFolders: undefined, capabilities };
      const session = await this.lane.backend.open(asked, this.#observer(() => {}), signal);
      await session.turn(PROBE, this.assignment.contract && PROBE_SCHEMA).finally(() => session.close());
    });
  }

  /** Says that the last try failed, and when the next begins. */
  noteRetry(error: string, delayMs: number): void {
    this.#record({ type: "retry", error });
    this.context.store.append({ kind: "workflow.agent.retrying", agentCallKey: this.call.step.key, delayMs, error });
  }

  /** Ends its commands, and the conversation too unless its thread may go on in it. */
  async finish(): Promise<void> {
    const [live, { thread }] = [this.#live, this.assignment];
    this.#live = undefined;
    await (thread && live?.session.rest && this.#isAnswered
      ? this.context.threads.rest(thread, live)
      : live?.session.close());
  }

  #record(happening: Happening): void {
    this.context.store.record(this.call.step.transcriptId!, happening);
  }

  #spec(): AgentSpec {
    const { label, semanticOpts: { provider, model, effort, capabilities } } = this.call.step.agent;
    const { place: { cwd, worktree, openFolders }, instructions } = this.assignment;
    return { label, cwd, worktree, openFolders, provider, model, effort, capabilities, instructions, transcript: [] };
  }

  async #watched<T>(agentSignal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const watchdog = new Watchdog(this.assignment.stallMs, agentSignal);
    this.#try = { watchdog, round: this.lane.throttle.round };
    this.#clock.start();
    try {
      return await work(watchdog.signal);
    } catch (error) {
      watchdog.signal.throwIfAborted();
      throw error;
    } finally {
      this.#clock.pause();
      watchdog.close();
    }
  }

  async #begin(signal: AbortSignal): Promise<string> {
    const { assignment: { prompt, contract, thread }, context: { threads }, lane } = this;
    const observer = this.#observer((item) => {
      this.#transcript.push(item);
      this.#record({ type: "item", item });
    });
    this.#live = await this.#open(observer, signal);
    this.#isReminded = false;
    const earlier = thread && !lane.abilities.threads ? threads.account(thread) : "";
    return this.#say(earlier + (contract?.instructions ? `${prompt}\n\n${contract.instructions}` : prompt));
  }

  async #open(observer: AgentObserver, signal: AbortSignal): Promise<LiveSession> {
    const { assignment: { prompt, schema, thread }, context: { threads }, lane: { backend, abilities } } = this;
    const listener = { observer };
    const spec = Object.assign(this.#spec(), { prompt, schema, transcript: [...this.#transcript] });
    if (!thread) return { session: await backend.open(spec, observer, signal), listener, traits: "" };
    const traits = JSON.stringify({ ...this.#spec(), label: undefined });
    // A resting session knows nothing of what an earlier attempt did for this call.
    const resting = await threads.take(thread, this.#transcript.length ? "" : traits);
    if (resting) {
      resting.listener.observer = observer;
      resting.session.resume!(signal);
      return resting;
    }
    const relay = Object.fromEntries(
      (Object.keys(observer) as (keyof AgentObserver)[]).map((
        name,
      ) => [name, (value: never) => listener.observer[name](value)]),
    );
    const history = abilities.threads ? threads.history(thread) : undefined;
    const session = await backend.open(
      { ...spec, thread: thread.name, history },
      relay as unknown as AgentObserver,
      signal,
    );
    return { session, listener, traits };
  }

  #say(message: string): Promise<string> {
    return this.#live!.session.turn(message, this.assignment.contract?.wireSchema);
  }

  /** Takes an answer as JSON text, or asks for a better one. */
  async #accept(answer: string): Promise<string> {
    const { call, assignment: { contract } } = this;
    this.lane.quota.hasAnswered = true;
    if (!this.responses && !this.#isContinued) this.#noteResponse(null);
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
    this.#record({ type: "repair", answer, problem });
    if (call.repairs === MAX_REPAIRS) {
      const message = `The answer does not fit its schema after ${counted(MAX_REPAIRS, "repair turn")}: ${problem}`;
      throw new WorkflowError("workflow_structured_output_failed", message);
    }
    this.#enforceLimits();
    this.#try!.watchdog.signal.throwIfAborted();
    this.#noteActivity("repair", `repair ${call.repairs + 1}: ${preview(problem)}`);
    return this.#accept(await this.#say(reading.repairPrompt));
  }

  /** Once the agent has its ending, nothing can be added to it. */
  #noteActivity(source: string, activity: string): void {
    const { step: { key: agentCallKey }, stage } = this.call;
    if (stage === "open" && !this.context.run.attempt.end) {
      this.context.store.append({ kind: "workflow.agent.activity", agentCallKey, source, activity });
    }
  }

  /** Null stands for a cost that is not known. */
  #noteSpend(usage: TokenUsage | null): void {
    const { call: { step, stage }, context: { run, store }, lane } = this;
    if (stage !== "open" || run.attempt.end || (!usage && !lane.abilities.usage)) return;
    const cost = usage ? { usage } : { usage: NO_USAGE, isUnknown: true as const };
    store.append({ kind: "workflow.agent.spent", agentCallKey: step.key, ...cost });
  }

  #noteResponse(usage: TokenUsage | null): void {
    const { lane, context: { limits } } = this;
    this.responses++;
    this.#noteSpend(usage);
    this.#try!.watchdog.restart();
    lane.throttle.answered(this.#try!.round);
    if (!usage && lane.abilities.usage) limits.noteUnmetered();
    limits.enforce();
  }

  /** Ends the agent if the budget is overrun, and the run if another limit is. */
  #enforceLimits(): void {
    const { limits: { overrun }, stop } = this.context;
    if (overrun instanceof BudgetError) this.#try!.watchdog.abort(overrun);
    else if (overrun) stop(overrun);
  }

  #noteLife(awaitsTools?: boolean): void {
    const { watchdog } = this.#try!;
    const hasToolResults = watchdog.awaitsTools && awaitsTools === false;
    watchdog.restart(awaitsTools);
    if (!watchdog.isClosed) this.#clock.start();
    // Between two requests, stopping loses nothing.
    const limit = hasToolResults && this.lane.quota.limit;
    if (limit) watchdog.abort(limit);
  }

  #noteLack({ need, target, reason }: Lack): void {
    const { call: { step, stage }, context: { run, store, note } } = this;
    const isKnown = step.lacks?.some((known) =>
      known.need === need && known.target === target && (known.reason || !reason)
    );
    if (isKnown || stage !== "open" || run.attempt.end) return;
    store.append({ kind: "workflow.agent.lacked", agentCallKey: step.key, need, target, reason });
    const flag = target && !reason && allowWith(step.agent, { need, target });
    const what = need === "file" ? "failed on the hidden file" : "was stopped from reaching";
    if (flag) note({ kind: "notice", message: `An agent's command ${what} ${target}. To allow that, pass ${flag}.` });
  }

  #observer(keepItem: (item: Json) => void): AgentObserver {
    const { context } = this;
    return {
      activity: (awaitsTools) => this.#noteLife(awaitsTools),
      item: keepItem,
      usage: (usage) => this.#noteResponse(usage),
      quota: (windows) => this.lane.quota.report(windows),
      retrying: ({ kind }): void => {
        if (kind !== "rate_limit") return this.#noteSpend(null);
        // It keeps its slot while it waits, so further refusals of the same request say nothing new.
        if (this.#refusedAt !== this.responses) this.lane.throttle.refused();
        this.#refusedAt = this.responses;
        this.#clock.pause();
      },
      exchanged: (exchange): void => {
        const verdict = this.#loops.follow(exchange);
        if (verdict === "warn") this.#live?.session.tell?.(LOOP_WARNING);
        else if (verdict) return this.#try!.watchdog.abort(verdict);
        // A call need not start any tool.
        this.#enforceLimits();
      },
      toolStarted: ({ id, kind, summary }): void => {
        this.#enforceLimits();
        if (this.#try!.watchdog.signal.aborted) return;
        this.#try!.watchdog.setRunning(id, true);
        if (this.#toolIds.size < this.#toolIds.add(id).size) this.#noteActivity(kind, preview(summary));
      },
      toolFinished: (tool): void => {
        this.#try!.watchdog.setRunning(tool.id, false);
        if (!this.#toolIds.delete(tool.id)) this.#noteActivity(tool.kind, preview(tool.summary));
        this.finishedToolCalls++;
        if (tool.writeRefused) this.refusedWrites++;
        for (const lack of [tool.writeRefused && { need: "write" as const }, tool.lack]) if (lack) this.#noteLack(lack);
        this.#record({ type: "tool", tool });
      },
      notice: (message) => context.note({ kind: "notice", message }),
    };
  }
}
