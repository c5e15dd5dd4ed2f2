import { abortable } from "../../base/async.ts";
import { type JsonObject, parseObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import { RpcError } from "../../codex/client.ts";
import type { ThreadNotification } from "../../codex/protocol.ts";
import { PROFILE_NAME } from "../../confinement/profile.ts";
import { AgentError } from "../backend.ts";
import { classifyTurnError, TurnFailure } from "./failures.ts";
import { isToolCall, isToolOutput, runningCellIn, userMessage } from "./items.ts";
import { isFirstRetry } from "./retry-log.ts";
import type { AgentThread, SessionOptions } from "./session.ts";
import { Thread } from "./thread.ts";
import { ToolTracker } from "./tool-calls.ts";
import { type Carryover, tryHeader } from "./transcript.ts";
import { TurnFollower } from "./turn.ts";
import { UsageMeter, windowsOf } from "./usage.ts";

/** A retry that is nearer than this may be sent, and paid for, before an interrupt arrives. */
const LEAST_NOTICE_MS = 500;

/** Codex then runs the turn all the same, and every tool call of most models fails. */
const NO_CODE_MODE = /Code mode will fail closed/i;

/** The turns of one agent on one thread: what they add to its transcript, and how each ends. */
export class Dialogue {
  /** Whether the thread has been given what it inherits. */
  hasBegun = false;
  /** Whether the model has added anything to it. */
  hasWorked = false;
  /** Whether we cut its last turn short. */
  wasInterrupted = false;
  readonly #thread: Thread;
  readonly #tools: ToolTracker;
  readonly #meter = new UsageMeter();
  /** Aborts with a fault after which nothing that the thread brings can be used. */
  readonly #spoiled = new AbortController();
  /** Items that wait for the model's first work, so that a refused try voids nothing, or for a sandbox in doubt. */
  #unsaved: JsonObject[] = [];
  /** Our messages of this turn that Codex has yet to add. */
  #unheard: string[] = [];
  #sandboxCheck: Promise<void> | undefined;
  #follower: TurnFollower | undefined;
  #hasCalledTools = false;
  #hasInherited = false;
  /** Scripts of the model's that have yielded and may run on. Only unloading the thread ends them. */
  readonly #cells = new Set<string>();
  #interrupting: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    private readonly agentThread: AgentThread,
    private readonly options: Pick<SessionOptions, "spec" | "provider" | "isRunModel" | "observer">,
    private readonly save: (item: JsonObject) => void,
  ) {
    this.#tools = new ToolTracker(options.observer, agentThread.sandbox, () => this.#checkSandbox());
    this.#thread = agentThread.thread;
    this.#thread.listen((notification) => this.#guarded(() => this.#hear(notification)));
  }

  /** Whether the thread can take no further turn. */
  get isLost(): boolean {
    return this.#closed !== undefined || this.#spoiled.signal.aborted || this.#thread.isLost;
  }

  /** Resolves once a turn that we cut short has ended. */
  async settled(): Promise<void> {
    await this.#interrupting;
  }

  /** Gives the thread what comes before its first turn. */
  async begin(inherits: Carryover, items: JsonObject[]): Promise<void> {
    const { projectInstructions } = this.agentThread;
    this.hasBegun = true;
    this.#hasInherited = items.length > 0;
    this.#unsaved.push(tryHeader(inherits, this.options.provider));
    try {
      await this.#thread.inject([...projectInstructions ? [userMessage(projectInstructions)] : [], ...items]);
    } catch (error) {
      void this.close();
      // Another version of Codex may have written them.
      throw error instanceof RpcError && items.length ? new TurnFailure("unexplained", error.message) : error;
    }
  }

  /** Runs one turn, and resolves with its answer, which is empty if it gave none. An empty `text` adds no message. */
  async run(
    text: string,
    outputSchema: JsonObject | undefined,
    signal: AbortSignal,
    onHeard: () => void,
  ): Promise<string> {
    const { spec: { effort }, observer, isRunModel } = this.options;
    const hopeless = new AbortController();
    this.#unheard = text ? [text] : [];
    // Over HTTP, both tell of the same retry.
    const firstRetries = { told: 0, logged: 0 };
    this.#thread.listenToLog(({ error, retryAt }) =>
      this.#guarded(() => {
        const failure = classifyTurnError(error, isRunModel);
        // Codex would retry a whole burst at one moment. An agent with nothing to lose queues again instead.
        const mayQueue = !this.hasWorked && !this.#hasInherited && retryAt - Date.now() > LEAST_NOTICE_MS;
        if (failure.kind === "rate_limit" && mayQueue) {
          throw new AgentError("rate_limit", "The provider refused a request, and said when to try again.", retryAt);
        }
        if (++firstRetries.logged > firstRetries.told) observer.retrying(failure);
      })
    );
    const follower = this.#follower = new TurnFollower({
      activity: (awaitsTools) => observer.activity(awaitsTools),
      heard: (): void => {
        this.wasInterrupted = false;
        this.#unsaved.push(userMessage(this.#unheard.shift() ?? text));
        onHeard();
      },
      record: (item) => this.#record(item),
      retrying(error): void {
        const failure = classifyTurnError({
          ...error,
          message: error.additionalDetails ?? error.message,
          additionalDetails: null,
        }, isRunModel);
        if (failure.kind === "terminal" || failure.refused === "encryption") hopeless.abort(failure);
        else if (!isFirstRetry(error) || ++firstRetries.told > firstRetries.logged) observer.retrying(failure);
      },
    }, this.#tools);
    const input = text ? [{ type: "text" as const, text }] : [];
    let failure: unknown;
    try {
      const turn = this.#thread.runTurn({ input, effort, permissions: PROFILE_NAME, outputSchema }, signal);
      const { status, error } = await abortable(turn, signal, hopeless.signal, this.#spoiled.signal);
      if (error) failure = classifyTurnError(error, isRunModel);
      else if (status !== "completed") failure = new AgentError("transient", "Codex interrupted the turn.");
    } catch (error) {
      failure = error;
    }
    // A response that arrives before the interrupt does is paid for, so it is still followed.
    if (!this.#thread.isBusy || !signal.aborted) this.#follower = undefined;
    if (this.#thread.isBusy) {
      this.wasInterrupted = true;
      this.#interrupting = this.#thread.interrupt().then(() => this.#follower = this.#interrupting = undefined);
    }
    await this.#sandboxCheck;
    this.#spoiled.signal.throwIfAborted();
    if (follower.isAnswered) return follower.answer!;
    if (failure) throw failure;
    if (follower.hasModelResponded) return follower.answer ?? "";
    throw new AgentError("terminal", "The agent gave no final message, as a Codex hook blocked its prompt.");
  }

  /** Adds a message to the turn that runs. */
  tell(text: string): Promise<void> {
    this.#unheard.push(text);
    return this.#thread.steer(text);
  }

  /** Ends whatever still runs. The thread stays, unless that is the only way. */
  async rest(): Promise<void> {
    if (this.isLost || (!this.#thread.isBusy && !this.#hasCalledTools)) return;
    if (this.#cells.size || !await this.#thread.quieten()) await this.close();
  }

  /** Ends the thread and any command that it still runs. */
  close(): Promise<void> {
    return this.#closed ??= this.#close().then(this.agentThread.removeScratch);
  }

  async #close(): Promise<void> {
    if (this.#interrupting) await this.#interrupting;
    this.#spoiled.abort(new AgentError("transient", "The agent was closed during its turn."));
    this.#follower = undefined;
    if (!this.#thread.isBusy && !this.#hasCalledTools) return this.#thread.release();
    await this.#thread.end();
    this.#guarded(() => this.#tools.abandon());
  }

  #hear(notification: ThreadNotification): void {
    const { method, params } = notification;
    if (!this.#spoiled.signal.aborted) {
      if (method === "item/started") this.#tools.itemStarted(params.item);
      if (method === "item/completed") this.#tools.itemCompleted(params.item);
      if (method === "warning" && NO_CODE_MODE.test(params.message)) {
        throw new AgentError(
          "fatal",
          `Agents could use no tool, so install Codex again. ${preview(params.message, 500)}`,
        );
      }
      // After an interrupt, Codex makes up outputs for unfinished calls. They must not pass for results.
      const isMadeUp = this.#interrupting && method === "rawResponseItem/completed" && isToolOutput(params.item);
      if (!isMadeUp) this.#follower?.hear(notification);
    }
    // Last, since the cost can end the try, and what it paid for must be kept first.
    const usage = this.#meter.newUsage(notification);
    if (usage !== undefined) this.options.observer.usage(usage);
    if (method === "account/rateLimits/updated") this.options.observer.quota(windowsOf(params.rateLimits));
  }

  #record(item: JsonObject): void {
    this.hasWorked = true;
    this.#hasCalledTools ||= isToolCall(item);
    if (item.name === "wait") this.#cells.delete(String(parseObject(String(item.arguments))?.cell_id));
    const cell = isToolOutput(item) && runningCellIn(item.output);
    if (cell) this.#cells.add(cell);
    this.#unsaved.push(item);
    if (!this.#sandboxCheck) this.#saveAll();
  }

  #saveAll(): void {
    for (const item of this.#unsaved.splice(0)) this.save(item);
  }

  /** An agent whose every command fails would still answer, and its guess would pass for work. */
  #checkSandbox(): void {
    this.#sandboxCheck ??= this.agentThread.sandboxProblem().then((problem) =>
      this.#guarded(() => {
        if (problem) throw new AgentError("fatal", problem);
        this.#sandboxCheck = undefined;
        this.#saveAll();
      })
    );
  }

  /** An observer can throw, as on a full disk. That ends this dialogue, and must not reach the stream that all share. */
  #guarded(report: () => void): void {
    try {
      report();
    } catch (error) {
      this.#spoiled.abort(error);
    }
  }
}
