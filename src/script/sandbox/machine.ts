import vm from "node:vm";
import { hasCode, messageOf, WorkflowError } from "../../base/errors.ts";
import { OutOfMemory } from "./realm.ts";
import type { Wasm } from "./wasm.ts";

/** What may end a run while its script computes, when this process can hear nothing. */
export interface Interruptions {
  /** When the run times out, by `performance.now()`, and with what. */
  timeout?: { at: number; error: WorkflowError };
  /**
   * Called if Ctrl-C has stopped the script, in place of the process's listeners. If that `isTorn`, it has also stopped
   * the host in the middle of a request of the script's.
   */
  onSigint?(isTorn: boolean): WorkflowError;
}

/** The limits that every script of one run shares. */
export interface Limits {
  /** The longest that a script may compute without waiting for the host. Default: 30 s. */
  maxComputeMs: number;
  /** Default: 512 MiB. */
  maxMemoryBytes: number;
  interruptions?: Interruptions;
}

/** How long after the deadline the watchdog fires, so that it never lands in the middle of the host's own work. */
const WATCHDOG_GRACE_MS = 500;

/** A watchdog costs a thread, so a burst of steps, as in a replay, gets this many and then one for each interval. */
const WATCHDOG_BURST = 32;
const WATCHDOG_INTERVAL_MS = 5;

const SHORT_STEP_MS = 100;

class OutOfTime extends Error {}

function isOutOfTime(error: unknown): boolean {
  return error instanceof OutOfTime || hasCode(error, "ERR_SCRIPT_EXECUTION_TIMEOUT");
}

let watched: { script: vm.Script; context: vm.Context } | undefined;

/** QuickJS does not poll inside most built-ins. The timeout of `node:vm` stops even those; nothing else of it is used. */
function withWatchdog(timeout: number, breakOnSigint: boolean, step: () => void): void {
  watched ??= { script: new vm.Script("step()"), context: vm.createContext({}) };
  watched.context.step = step;
  try {
    watched.script.runInContext(watched.context, { timeout, breakOnSigint });
  } finally {
    watched.context.step = undefined;
  }
}

/** The QuickJS instance of one run, and its limits. Passing one stops every script in it for good. */
export class Machine {
  /** Why the instance can no longer be entered. */
  failure: WorkflowError | undefined;
  /** Whether the host is answering a request of a script's. */
  isInHost = false;
  #deadline = 0;
  #watchdogs = 0;
  readonly #createdAt = performance.now();

  constructor(readonly wasm: Wasm, readonly limits: Limits) {}

  /** Throws when the running step has passed a limit. */
  checkLimits(): void {
    if (this.wasm.heap.isExhausted) throw new OutOfMemory();
    if (performance.now() > this.#deadline) throw new OutOfTime();
  }

  /** Runs `step` under the limits. If it throws, `failure` is set, with the message that `locate` gives. */
  run(step: () => void, locate: (message: string) => string, mayTakeLong = false): void {
    if (this.failure) return;
    const now = performance.now();
    const { timeout, onSigint } = this.limits.interruptions ?? {};
    // A short step may end after the run's time is up. The run's own timer then has its turn.
    const timesOutAt = Math.max(timeout?.at ?? Infinity, now + SHORT_STEP_MS);
    this.#deadline = Math.min(now + this.limits.maxComputeMs, timesOutAt);
    try {
      if (mayTakeLong || this.#watchdogs < WATCHDOG_BURST + (now - this.#createdAt) / WATCHDOG_INTERVAL_MS) {
        this.#watchdogs++;
        withWatchdog(Math.ceil(this.#deadline - now) + WATCHDOG_GRACE_MS, Boolean(onSigint), step);
      } else step();
      if (this.wasm.heap.isExhausted) throw new OutOfMemory();
    } catch (cause) {
      if (cause instanceof WorkflowError) this.failure = cause;
      else if (hasCode(cause, "ERR_SCRIPT_EXECUTION_INTERRUPTED")) this.failure = onSigint!(this.isInHost);
      else if (isOutOfTime(cause) && this.#deadline === timesOutAt) this.failure = timeout!.error;
      else this.failure = new WorkflowError("workflow_failed", locate(this.#explain(cause)), { cause });
    }
  }

  #explain(error: unknown): string {
    const { maxComputeMs, maxMemoryBytes } = this.limits;
    if (error instanceof OutOfMemory || this.wasm.heap.isExhausted) {
      return `The script ran out of memory; the limit is ${maxMemoryBytes / 2 ** 20} MiB. ` +
        "Look for a list or a string that grows without end.";
    }
    if (isOutOfTime(error)) {
      return `The script computed for more than ${maxComputeMs / 1000} s without waiting for an agent or a timer. ` +
        "Look for an endless loop or a slow regular expression.";
    }
    if (error instanceof RangeError && /call stack/i.test(error.message)) {
      return "The script overflowed the stack. Look for endless recursion or a very deeply nested value.";
    }
    return `The script's sandbox stopped: ${messageOf(error)}`;
  }
}
