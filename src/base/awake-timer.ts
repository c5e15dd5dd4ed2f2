import { performance } from "node:perf_hooks";
import { clearImmediate, setImmediate } from "node:timers";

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
