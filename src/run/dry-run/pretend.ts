import { setImmediate } from "node:timers";
import { NO_USAGE } from "../../backends/backend.ts";
import type { Json } from "../../base/json.ts";
import type { Services } from "../../engine/context.ts";
import { runFiles } from "../../journal/layout.ts";
import type { RunStore } from "../../journal/store.ts";
import { MAX_AGENT_CALLS, type ScriptHost } from "../../script/host.ts";

const MAX_FIRINGS = 10_000;

/** A store that keeps nothing, so that there is nothing to resume or to mistake for a result. */
export const NO_STORE: RunStore = {
  files: runFiles(""),
  failure: new AbortController().signal,
  append(): void {},
  sync: () => Promise.resolve(),
  hold: (json) => ({ result: JSON.parse(json) as Json }),
  textOf: (held) => JSON.stringify((held as { result: Json }).result),
  record(): void {},
  writeResult(): void {},
  close: () => Promise.resolve(),
};

/** Answers each agent with a placeholder that fits its schema, or else calls `onText` and answers with text. */
export function placeholderBackend(budget: number | null, onText: () => void): Services["backend"] {
  // Just enough that a loop on the budget ends before the cap on agents, yet no fan-out is cut short.
  const outputTokens = (budget ?? 0) / (MAX_AGENT_CALLS - 0.5);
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

/** `host`, with the warnings of a script's mistakes taken out of its log and given to `onMistake`. */
export function divertMistakes(host: ScriptHost, onMistake: (mistake: string) => void): ScriptHost {
  return {
    call: (id, call) => host.call(id, call),
    clearTimer: (id) => host.clearTimer(id),
    spent: () => host.spent(),
    note: (note) => note.kind === "log" && note.mistake ? onMistake(note.mistake) : host.note(note),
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
