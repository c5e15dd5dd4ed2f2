import { ask, errorFor, invalid } from "./bridge.ts";
import { pending } from "./calls.ts";
import { fail } from "./failure.ts";
import { apply, type Callable, create } from "./intrinsics.ts";

/** The host call that each timer waits for. An interval makes a new one every round. */
const running: Record<number, number> = create(null);
let lastTimer = 0;

function checkCallback(name: string, callback: unknown): asserts callback is Callable {
  if (typeof callback !== "function") throw invalid(`${name}() takes a function first; got ${typeof callback}.`);
}

/** Nothing can catch what a callback throws, at once or later, so it ends the script. */
async function runCallback(name: string, callback: Callable, values: unknown[]): Promise<void> {
  try {
    await apply(callback, undefined, values);
  } catch (error) {
    fail(error, { code: "workflow_timer_callback_failed", lead: `A ${name}() callback threw` });
  }
}

function starter(name: "setTimeout" | "setInterval"): Callable {
  return (callback: unknown, delay: unknown, ...values: unknown[]): number => {
    checkCallback(name, callback);
    const timer = ++lastTimer;
    const delayMs = +(delay as number);
    const wait = (): void => {
      const id = running[timer] = ask<number>("timer", delayMs, name === "setInterval");
      pending[id] = ({ error }) => {
        if (error) return fail(errorFor(error));
        running[timer] = 0;
        runCallback(name, callback, values);
        if (name === "setInterval" && timer in running) wait();
        else delete running[timer];
      };
    };
    wait();
    return timer;
  };
}

function clear(timer: number): void {
  const id = running[timer];
  delete running[timer];
  if (!id) return;
  delete pending[id];
  ask("clearTimer", id);
}

const nativeQueueMicrotask = queueMicrotask;

/** The globals that call back later. */
export const timerGlobals = {
  setTimeout: starter("setTimeout"),
  setInterval: starter("setInterval"),
  clearTimeout: clear,
  clearInterval: clear,
  queueMicrotask(callback: unknown): void {
    checkCallback("queueMicrotask", callback);
    nativeQueueMicrotask(() => runCallback("queueMicrotask", callback, []));
  },
};
