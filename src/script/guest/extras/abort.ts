// The host's own classes cannot serve here: their listeners are the script's functions.

interface AbortEvent {
  type: "abort";
  target: AbortSignal;
}
type Listener = ((event: AbortEvent) => unknown) | { handleEvent(event: AbortEvent): unknown };

const MAKER = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

/** The standard `AbortSignal`. */
export class AbortSignal {
  onabort: Listener | null = null;
  #reason: unknown;
  readonly #listeners = new Set<Listener>();

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")): void => {
      if (signal.aborted) return;
      signal.#reason = reason;
      const event = { type: "abort", target: signal } as const;
      for (const listener of [signal.onabort, ...signal.#listeners]) {
        try {
          if (typeof listener === "function") listener.call(signal, event);
          else listener?.handleEvent(event);
        } catch (error) {
          // As elsewhere, the other listeners still hear, and the error is uncaught.
          queueMicrotask(() => {
            throw error;
          });
        }
      }
    };
  }

  constructor(maker: unknown) {
    if (maker !== MAKER) throw new TypeError("Illegal constructor");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(MAKER);
    abort(signal, reason);
    return signal;
  }

  static timeout(delayMs: number): AbortSignal {
    const signal = new AbortSignal(MAKER);
    setTimeout(() => abort(signal, new DOMException("The operation timed out", "TimeoutError")), delayMs);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const joined = new AbortSignal(MAKER);
    for (const signal of signals) {
      if (signal.aborted) abort(joined, signal.reason);
      else signal.addEventListener("abort", () => abort(joined, signal.reason));
    }
    return joined;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  addEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.add(listener);
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }
}

/** The standard `AbortController`. */
export class AbortController {
  readonly signal: AbortSignal = new AbortSignal(MAKER);

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
