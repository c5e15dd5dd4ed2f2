import { performance } from "node:perf_hooks";
import { clearImmediate, setImmediate } from "node:timers";

/** Settles as `work` does, unless a signal aborts first: then it rejects with that reason, and `work` goes on unheard. */
export function abortable<T>(work: Promise<T>, ...signals: AbortSignal[]): Promise<T> {
  return new Promise((resolve, reject) => {
    const release = (): void => signals.forEach((signal) => signal.removeEventListener("abort", check));
    const check = (): void => {
      const aborted = signals.find((signal) => signal.aborted);
      if (!aborted) return;
      release();
      reject(aborted.reason);
    };
    for (const signal of signals) signal.addEventListener("abort", check);
    check();
    work.then(resolve, reject).finally(release);
  });
}

const LONGEST_STEP_MS = 5000;
const FEWEST_STEPS = 4;

/**
 * Calls `fire` once this process has been awake for `delayMs`, and returns what cancels that. After Ctrl-Z or a suspend,
 * an ordinary timer fires before the messages that arrived meanwhile are read. This one counts in steps, of which the
 * whole pause is only one, and lets waiting input in before it fires.
 */
export function afterAwake(delayMs: number, fire: () => void): () => void {
  const steps = Math.max(FEWEST_STEPS, Math.ceil(delayMs / LONGEST_STEP_MS));
  const stepMs = delayMs / steps;
  let immediate: ReturnType<typeof setImmediate> | undefined;
  let timer: ReturnType<typeof setTimeout>;
  const wait = (stepsLeft: number, wasLate: boolean): void => {
    const startedAt = performance.now();
    timer = setTimeout(() => {
      // Whoever we wait for may have been paused too, so the last step is not one that held a pause.
      const isLate = !wasLate && performance.now() - startedAt > 2 * stepMs;
      if (stepsLeft > 1 || isLate) wait(stepsLeft - 1, stepsLeft <= 1);
      else immediate = setImmediate(fire);
    }, stepMs);
  };
  wait(steps, false);
  return (): void => {
    clearTimeout(timer);
    if (immediate) clearImmediate(immediate);
  };
}

/** Runs no more than a fixed number of tasks at once, in the order asked. */
export class Slots {
  readonly #waiting: (() => void)[] = [];

  constructor(private free: number) {}

  /** Runs `task` once a slot is free. */
  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.free++;
    }
  }
}

/** Runs `work` once for all who ask while its last run is still under way. After a failure it fails for good. */
export function grouped<T>(work: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let queued: Promise<T> | undefined;
  return () =>
    last = queued ??= last.then(() => {
      queued = undefined;
      return work();
    });
}
