import vm from "node:vm";
import { hasCode, messageOf, WorkflowError } from "../../base/errors.ts";
import { OutOfMemory } from "./realm.ts";
import type { Wasm } from "./wasm.ts";

/** The limits that every script of one run shares. */
export interface Limits {
  /** The longest that a script may compute without waiting for the host. Default: 30 s. */
  maxComputeMs: number;
  /** Default: 512 MiB. */
  maxMemoryBytes: number;
}

/** How long after the deadline the watchdog fires, so that it never lands in the middle of the host's own work. */
const WATCHDOG_GRACE_MS = 1000;

/** A watchdog costs a thread, so a burst of steps, as in a replay, gets this many and then one for each interval. */
const WATCHDOG_BURST = 32;
const WATCHDOG_INTERVAL_MS = 5;

class OutOfTime extends Error {}

let watched: { script: vm.Script; context: vm.Context } | undefined;

/** QuickJS does not poll inside most built-ins. The timeout of `node:vm` stops even those; nothing else of it is used. */
function withWatchdog(timeout: number, step: () => void): void {
  watched ??= { script: new vm.Script("step()"), context: vm.createContext({}) };
  watched.context.step = step;
  try {
    watched.script.runInContext(watched.context, { timeout });
  } finally {
    watched.context.step = undefined;
  }
}

/** The QuickJS instance of one run, and its limits. Passing one stops every script in it for good. */
export class Machine {
  /** Why the instance can no longer be entered. */
  failure: WorkflowError | undefined;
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
  run(step: () => void, locate: (message: string) => string): void {
    if (this.failure) return;
    const now = performance.now();
    this.#deadline = now + this.limits.maxComputeMs;
    try {
      if (this.#watchdogs < WATCHDOG_BURST + (now - this.#createdAt) / WATCHDOG_INTERVAL_MS) {
        this.#watchdogs++;
        withWatchdog(Math.ceil(this.limits.maxComputeMs) + WATCHDOG_GRACE_MS, step);
      } else step();
      if (this.wasm.heap.isExhausted) throw new OutOfMemory();
    } catch (cause) {
      this.failure = cause instanceof WorkflowError
        ? cause
        : new WorkflowError("workflow_failed", locate(this.#explain(cause)), { cause });
    }
  }

  #explain(error: unknown): string {
    const { maxComputeMs, maxMemoryBytes } = this.limits;
    if (error instanceof OutOfMemory || this.wasm.heap.isExhausted) {
      return `The script ran out of memory; the limit is ${maxMemoryBytes / 2 ** 20} MiB. ` +
        "Look for a list or a string that grows without end.";
    }
    if (error instanceof OutOfTime || hasCode(error, "ERR_SCRIPT_EXECUTION_TIMEOUT")) {
      return `The script computed for more than ${maxComputeMs / 1000} s without waiting for an agent or a timer. ` +
        "Look for an endless loop or a slow regular expression.";
    }
    if (error instanceof RangeError && /call stack/i.test(error.message)) {
      return "The script overflowed the stack. Look for endless recursion or a very deeply nested value.";
    }
    return `The script's sandbox stopped: ${messageOf(error)}`;
  }
}
