import { abortable } from "../base/abortable.ts";
import type { JsonObject } from "../base/json.ts";
import { AgentError, type AgentObserver, type AgentSession, type AgentSpec } from "../engine/backend.ts";
import { sandboxProblem } from "./checks.ts";
import { classifyRequestError, classifyTurnError } from "./failures.ts";
import { ANSWER_REMINDER, CONTINUE_MESSAGE } from "./prompts.ts";
import type { ThreadNotification } from "./protocol.ts";
import type { CodexServer } from "./server.ts";
import { AGENT_PROFILE } from "./thread-settings.ts";
import { Thread } from "./thread.ts";
import { ToolTracker } from "./tool-calls.ts";
import { resumableItems, tryHeader, userMessage } from "./transcript.ts";
import { TurnFollower } from "./turn.ts";
import { UsageMeter } from "./usage.ts";

/** What a session needs beyond its thread. */
export interface SessionOptions {
  /** With an effort that its model takes. */
  spec: AgentSpec;
  isRunModel: boolean;
  /** The project's AGENTS.md, which goes before the prompt. */
  projectInstructions: string | undefined;
  observer: AgentObserver;
  signal: AbortSignal;
}

/** One try of one agent, on a thread of its own. */
export class CodexSession implements AgentSession {
  readonly #thread: Thread;
  readonly #tools: ToolTracker;
  readonly #meter = new UsageMeter();
  /** Aborts when the session can go no further, with the reason. */
  readonly #over = new AbortController();
  readonly #onAbort = (): void => this.#fail(this.options.signal.reason);
  #follower: TurnFollower | undefined;
  #hasCalledTools = false;
  #sandboxChecked: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(server: CodexServer, threadId: string, private readonly options: SessionOptions) {
    const { spec, observer, signal } = options;
    this.#thread = new Thread(server, threadId, (notification) => this.#hear(notification));
    this.#tools = new ToolTracker(observer, spec.capabilities.write !== "none", () => this.#checkSandbox(server));
    signal.addEventListener("abort", this.#onAbort);
    if (signal.aborted) this.#onAbort();
  }

  async turn(message: string, outputSchema?: JsonObject): Promise<string> {
    try {
      return await abortable(this.#answer(message, outputSchema), this.#over.signal);
    } catch (error) {
      throw classifyRequestError(error);
    }
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.options.signal.removeEventListener("abort", this.#onAbort);
    this.#over.abort(new AgentError("transient", "The agent was closed during its turn."));
    if (!this.#thread.isBusy && !this.#hasCalledTools) return this.#thread.release();
    await this.#thread.end();
    this.#guarded(() => this.#tools.abandon());
  }

  #fail(reason: unknown): void {
    this.#over.abort(reason);
    void this.close();
  }

  /** An agent whose every command fails would still answer, and its guess would pass for work. */
  #checkSandbox({ client }: CodexServer): void {
    this.#sandboxChecked ??= sandboxProblem(client, this.options.spec.cwd).then((problem) => {
      if (problem) throw new AgentError("fatal", problem);
    }).catch((error) => this.#fail(error));
  }

  /** An observer can throw, as on a full disk. That ends this try, and must not reach the stream that all share. */
  #guarded(report: () => void): void {
    try {
      report();
    } catch (error) {
      this.#fail(error);
    }
  }

  #hear(notification: ThreadNotification): void {
    const { observer } = this.options;
    this.#guarded(() => {
      const usage = this.#meter.newUsage(notification);
      if (usage) observer.usage(usage);
      // After an interrupt, Codex makes up outputs for unfinished calls. They must not pass for results.
      if (this.#over.signal.aborted) return;
      if (notification.method !== "error") observer.activity();
      this.#follower?.hear(notification);
      this.#hasCalledTools ||= this.#follower?.hasCalledTools ?? false;
    });
  }

  async #answer(message: string, outputSchema: JsonObject | undefined): Promise<string> {
    this.#over.signal.throwIfAborted();
    let turn = await this.#runTurn(this.#follower ? message : await this.#begin(message), outputSchema);
    // With no response at all, a hook has blocked the prompt, and the model would be reminded of nothing.
    if (turn.answer === undefined && turn.hasModelResponded) turn = await this.#runTurn(ANSWER_REMINDER, outputSchema);
    if (turn.answer !== undefined) return turn.answer;
    const cause = turn.hasModelResponded ? "even when reminded" : "as a Codex hook blocked its prompt";
    throw new AgentError("terminal", `The agent gave no final message, ${cause}.`);
  }

  /** Gives the thread what comes before its first turn, and returns the message for that turn. */
  async #begin(prompt: string): Promise<string> {
    const { spec, projectInstructions, observer } = this.options;
    const inherited = resumableItems(spec.transcript);
    await this.#thread.inject([...projectInstructions ? [userMessage(projectInstructions)] : [], ...inherited]);
    this.#over.signal.throwIfAborted();
    observer.item(tryHeader(inherited.length > 0));
    return inherited.length ? CONTINUE_MESSAGE : prompt;
  }

  async #runTurn(text: string, outputSchema: JsonObject | undefined): Promise<TurnFollower> {
    this.#over.signal.throwIfAborted();
    const { spec: { effort }, observer, isRunModel } = this.options;
    const follower = this.#follower = new TurnFollower(observer, this.#tools);
    observer.item(userMessage(text));
    const input = [{ type: "text" as const, text }];
    const settings = { input, effort, permissions: AGENT_PROFILE, outputSchema };
    const { status, error } = await this.#thread.runTurn(settings, this.#over.signal);
    await this.#sandboxChecked;
    if (status === "completed") return follower;
    throw error ? classifyTurnError(error, isRunModel) : new AgentError("transient", "Codex interrupted the turn.");
  }
}
