import { setImmediate } from "node:timers";
import { NO_USAGE } from "../../backends/backend.ts";
import type { Json } from "../../base/json.ts";
import type { AgentRunner, Services } from "../../engine/context.ts";
import { JOURNAL_VERSION, type Runtime } from "../../journal/entries.ts";
import { begin, fold } from "../../journal/fold.ts";
import { RunState } from "../../journal/state.ts";
import type { NewAttempt, RunStore } from "../../journal/store.ts";

const MAX_FIRINGS = 10_000;

/** A store that keeps nothing, so that there is nothing to resume or to mistake for a result. */
export function memoryStore(start: NewAttempt["start"]): RunStore {
  const run = new RunState();
  const unstored = { version: JOURNAL_VERSION, runId: "", taskId: "", scriptPath: "", sourceHash: "" };
  begin(run, { kind: "workflow.run.started", ...start, ...unstored, at: Date.now() });
  return {
    run,
    failure: new AbortController().signal,
    append: (fact) => fold(run, fact, Date.now()),
    sync: () => Promise.resolve(),
    hold: (json) => ({ result: JSON.parse(json) as Json }),
    record(): void {},
    writeResult(): void {},
  };
}

/** Answers each agent with a placeholder that fits its schema, or else calls `onText` and answers with text. */
export function placeholderBackend({ budget, maxAgents }: Runtime, onText: () => void): AgentRunner {
  // Just enough that a loop on the budget ends before the cap on agents, yet no fan-out is cut short.
  const outputTokens = (budget ?? 0) / (maxAgents - 0.5);
  return {
    open: ({ schema, label }, observer) =>
      Promise.resolve({
        async turn(): Promise<string> {
          observer.usage({ ...NO_USAGE, outputTokens });
          if (schema !== undefined) return (await import("../../schema/placeholder.ts")).placeholderAnswer(schema);
          onText();
          return `(placeholder answer for ${label})`;
        },
        close: () => Promise.resolve(),
      }),
  };
}

/** Timers that take no time: they fire in order whenever `isIdle`, so any agent beats any timer. */
export function instantTimers(isIdle: () => boolean, onEndless: () => void): Services["setTimer"] {
  const timers = new Set<{ dueAt: number; fire: () => void }>();
  let [now, firings, isTicking] = [0, 0, false];
  const tick = (): void => {
    const next = [...timers].sort((a, b) => a.dueAt - b.dueAt)[0];
    if (next && isIdle()) {
      timers.delete(next);
      now = next.dueAt;
      if (++firings > MAX_FIRINGS) onEndless();
      else next.fire();
    }
    isTicking = timers.size > 0;
    if (isTicking) setImmediate(tick);
  };
  return (fire, delayMs) => {
    const timer = { dueAt: now + delayMs, fire };
    timers.add(timer);
    if (!isTicking) setImmediate(tick);
    isTicking = true;
    return () => timers.delete(timer);
  };
}
