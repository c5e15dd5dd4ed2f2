import { abortable, afterAwake } from "../../base/async.ts";
import type { JsonObject } from "../../base/json.ts";
import { AgentError, type AgentObserver } from "../backend.ts";
import type { Shell } from "../codex/commands.ts";
import { textOf } from "../codex/items.ts";
import { ClaudeChild, type ToolRequest } from "./child.ts";
import { classifyFailure, type Symptoms } from "./failures.ts";
import type { Installation, Purpose } from "./launch.ts";
import { RECONNECT_MESSAGE } from "./prompts.ts";
import type { ClaudeEvent, TurnResult } from "./protocol.ts";
import { refusalOf, toolsProblem } from "./survey.ts";
import { ToolCalls } from "./tool-calls.ts";
import { type Item, sessionFile } from "./transcript.ts";
import { UsageMeter, windowsOf } from "./usage.ts";

const INTERRUPT_GRACE_MS = 2000;

/** What a dialogue works with. */
export interface DialogueOptions {
  installation: Installation;
  purpose: Purpose;
  systemPrompt: string[];
  /** The conversation so far. */
  messages: JsonObject[];
  isRunModel: boolean;
  shell: Shell;
  observer: AgentObserver;
  record(item: Item): void;
}

/** One turn, from our message to Claude Code's `result`. */
interface Turn extends Omit<Symptoms, "status" | "message"> {
  /** Aborts once the turn is over for us. After an interrupt Claude Code makes up results, which must not be kept. */
  signal: AbortSignal;
  end(result: TurnResult): void;
  hasRequested?: boolean;
  awaitsSummary?: boolean;
}

/** The turns of one agent in one process: what they add to its transcript, and how each ends. */
export class Dialogue {
  /** Whether the model has added anything to it. */
  hasWorked = false;
  readonly #child: ClaudeChild;
  readonly #tools: ToolCalls;
  readonly #meter = new UsageMeter();
  readonly #closing = new AbortController();
  #initialized: Promise<unknown> | undefined;
  #turn: Turn | undefined;
  /** Whether the conversation ends with something for the model to answer, so that a failed request can go again. */
  #canResend = false;
  #settled: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: DialogueOptions) {
    const { installation, purpose, messages, shell, observer } = options;
    this.#tools = new ToolCalls(shell, observer, (item) => this.#record(item));
    this.#child = new ClaudeChild(installation, { ...purpose, session: sessionFile(messages) }, {
      event: (event) => this.#hear(event),
      toolCalled: (request) => this.#serve(request),
    });
  }

  /** Whether the process can take no further turn. */
  get isLost(): boolean {
    return this.#child.ended.aborted;
  }

  /** Resolves once the last turn has ended, with its commands. */
  async settled(): Promise<void> {
    await this.#settled;
  }

  /** Has `message` go to the model with its next result. */
  tell(message: string): void {
    this.#tools.messages.push(message);
  }

  /** Runs one turn, and rejects if it fails. With no `words`, it takes up the turn that failed. */
  async run(words: Extract<Item, { text: string }> | undefined, given: AbortSignal): Promise<void> {
    const [child, over] = [this.#child, new AbortController()];
    const signal = AbortSignal.any([given, child.ended, this.#closing.signal, over.signal]);
    const turn: Turn = this.#turn = { signal, names: [], end(): void {} };
    const ending = new Promise<TurnResult>((resolve) => turn.end = resolve);
    const working = abortable(this.#initialized ??= child.initialize(this.options.systemPrompt), signal).then(() => {
      const said = words ?? (this.#canResend ? undefined : { type: "message" as const, text: RECONNECT_MESSAGE });
      signal.throwIfAborted();
      if (said) this.#record(said);
      child.say(said?.text);
      return abortable(ending, signal);
    }).finally(() => over.abort());
    this.#settled = working.catch(() => this.#interrupt(turn, ending))
      .then(() => this.#tools.abandon()).catch((error) => child.stop(error));
    const result = await working;
    const { is_error, terminal_reason, stop_reason, api_error, api_error_status: status, errors = [] } = result;
    if (!is_error && !/^(max_tokens|model_context_window_exceeded|refusal)$/.test(stop_reason ?? "")) return;
    const names = [...turn.names, api_error, terminal_reason, stop_reason];
    const message = (is_error && (result.result || errors.join(" "))) || `The turn ended with ${stop_reason}.`;
    throw classifyFailure({ ...turn, names, status, message }, this.options.isRunModel);
  }

  /** Ends the process and any command that it still runs. */
  async close(): Promise<void> {
    this.#closing.abort(new AgentError("transient", "The agent was closed during its turn."));
    // The end of an interrupted turn tells what it cost.
    await this.#settled;
    await this.#child.leave();
  }

  async #interrupt({ hasRequested }: Turn, ending: Promise<TurnResult>): Promise<void> {
    const child = this.#child;
    this.#canResend = false;
    // An interrupt could overtake our message, or lose it.
    if (!hasRequested) return await child.stop();
    child.interrupt();
    const cancel = afterAwake(INTERRUPT_GRACE_MS, () => void child.stop());
    await Promise.race([ending, child.exited]).finally(cancel);
  }

  #record(item: Item): void {
    this.hasWorked ||= item.type === "said";
    if (item.type !== "stopped") this.#canResend = item.type !== "said";
    this.options.record(item);
  }

  #serve(request: ToolRequest): void {
    const signal = this.#turn?.signal;
    if (!signal || signal.aborted) return;
    // A process that missed a result would tell the model that the call was rejected. The next one gets it.
    this.#tools.serve(request, signal).then(
      (isInStep) => isInStep ? undefined : this.#child.stop(),
      (error) => this.#child.stop(error),
    );
  }

  #hear(event: ClaudeEvent): void {
    const [turn, { observer }] = [this.#turn, this.options];
    const isRequest = event.type === "system" && event.subtype === "status" && event.status === "requesting";
    // Whatever set it off, nobody waits for the answer.
    if (!turn || turn.signal.aborted) {
      if (isRequest) void this.#child.stop();
      // What the provider streams before the interrupt arrives is paid for. Anything else, Claude Code may have made up.
      const isStreamed = event.type === "stream_event" || (event.type === "assistant" && !event.message.stop_reason);
      if (turn && isStreamed) this.#follow(event, turn);
    } else {
      turn.hasRequested ||= isRequest;
      this.#follow(event, turn);
    }
    // Last, since the cost can end the try, and what it paid for must be kept first.
    const usage = this.#meter.newUsage(event);
    if (usage !== undefined) observer.usage(usage);
    if (event.type === "rate_limit_event") observer.quota(windowsOf(event.rate_limit_info));
    if (event.type === "result") turn?.end(event);
  }

  #follow(event: ClaudeEvent, turn: Turn): void {
    if (event.type === "system") this.#followSystem(event, turn);
    if (event.type === "rate_limit_event") turn.resetsAt = (event.rate_limit_info.resetsAt ?? 0) * 1000 || undefined;
    if (event.type === "stream_event") {
      this.options.observer.activity(this.#tools.isRunning);
      const reason = event.event.delta?.stop_reason;
      if (reason) this.#record({ type: "stopped", reason });
    }
    if (event.type === "assistant") {
      const { id, model, content, stop_reason: reason } = event.message;
      if (event.error || model === "<synthetic>") return void (turn.names = [event.error]);
      this.#record({ type: "said", id, model, content });
      // Only a response that was not streamed has it already.
      if (reason) this.#record({ type: "stopped", reason });
      for (const block of content) this.#tools.modelSaid(block);
    }
    if (event.type === "user") {
      const { content } = event.message;
      for (const block of Array.isArray(content) ? content : []) this.#tools.modelWasTold(block);
      if (textOf(content)) this.#record({ type: turn.awaitsSummary ? "summary" : "nudge", text: textOf(content) });
      turn.awaitsSummary = false;
    }
  }

  #followSystem(event: Extract<ClaudeEvent, { type: "system" }>, turn: Turn): void {
    const { purpose, observer, isRunModel } = this.options;
    const problem = event.subtype === "init"
      ? toolsProblem(event.tools, purpose)
      : event.subtype === "permission_denied" && refusalOf(event.tool_name);
    if (problem) throw new AgentError("fatal", problem);
    if (event.subtype === "compact_boundary") turn.awaitsSummary = true;
    if (event.subtype === "api_retry") {
      const { error, error_status: status, retry_delay_ms: delayMs } = event;
      // If that try is refused too, the same wait is the best guess.
      turn.retryAt = Date.now() + 2 * delayMs;
      observer.retrying(classifyFailure({ names: [error], status, message: error }, isRunModel));
    }
  }
}
