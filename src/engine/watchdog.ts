import { AgentError } from "./backend.ts";

/** A try that went silent. */
export class Stall extends AgentError {
  constructor(timeoutMs: number) {
    super("transient", `The model was silent for ${timeoutMs} ms.`);
  }
}

/** Aborts one try when it falls silent, or when its agent is stopped. A tool at work is not silence. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #runningTools = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isClosed = false;

  /** @param timeoutMs 0 allows any silence. */
  constructor(private readonly timeoutMs: number, private readonly agentSignal: AbortSignal) {
    agentSignal.throwIfAborted();
    agentSignal.addEventListener("abort", this.#passOn);
    this.restart();
  }

  /** Notes a sign of life. */
  restart(): void {
    clearTimeout(this.#timer);
    if (!this.timeoutMs || this.#runningTools.size || this.#isClosed) return;
    this.#timer = setTimeout(() => this.abort(new Stall(this.timeoutMs)), this.timeoutMs);
  }

  /** Stops the clock until the tool finishes. */
  toolStarted(id: string): void {
    this.#runningTools.add(id);
    this.restart();
  }

  /** Starts the clock again, if no other tool runs. */
  toolFinished(id: string): void {
    this.#runningTools.delete(id);
    this.restart();
  }

  /** Ends the try now. */
  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** Stops watching. */
  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.agentSignal.removeEventListener("abort", this.#passOn);
  }

  readonly #passOn = (): void => this.abort(this.agentSignal.reason);
}
