import { AgentError } from "../../backends/backend.ts";
import { afterAwake } from "../../base/async.ts";

/** A try that went silent. */
export class Stall extends AgentError {
  constructor(timeoutMs: number) {
    super("transient", `The model was silent for ${timeoutMs} ms.`);
  }
}

/** Aborts one try when it falls silent, or when its agent is stopped. Waiting for a tool is not silence. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #runningTools = new Set<string>();
  /** The backend's own word, which beats `#runningTools`: a command may run on while the model has the floor. */
  #awaitsTools: boolean | undefined;
  #cancelTimer: (() => void) | undefined;
  isClosed = false;

  /** @param timeoutMs 0 allows any silence. */
  constructor(private readonly timeoutMs: number, private readonly agentSignal: AbortSignal) {
    agentSignal.throwIfAborted();
    agentSignal.addEventListener("abort", this.#passOn);
    this.restart();
  }

  /** Whether the agent waits for a tool, rather than for its model. */
  get awaitsTools(): boolean {
    return this.#awaitsTools ?? this.#runningTools.size > 0;
  }

  /** Notes a sign of life. */
  restart(awaitsTools = this.#awaitsTools): void {
    this.#awaitsTools = awaitsTools;
    this.#cancelTimer?.();
    if (!this.timeoutMs || this.awaitsTools || this.isClosed) return;
    this.#cancelTimer = afterAwake(this.timeoutMs, () => this.abort(new Stall(this.timeoutMs)));
  }

  /** Notes that a tool has started or finished. */
  setRunning(id: string, isRunning: boolean): void {
    this.#runningTools[isRunning ? "add" : "delete"](id);
    if (this.#awaitsTools === undefined) this.restart();
  }

  /** Ends the try now. */
  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** Stops watching. */
  close(): void {
    this.isClosed = true;
    this.#cancelTimer?.();
    this.agentSignal.removeEventListener("abort", this.#passOn);
  }

  readonly #passOn = (): void => this.abort(this.agentSignal.reason);
}
