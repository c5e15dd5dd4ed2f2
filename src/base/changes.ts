import { type FSWatcher, watch } from "node:fs";

/** How often to look when the system has no file watches left to give. */
const FALLBACK_INTERVAL_MS = 50;

/** When a wait looks without being told to, and when it gives up. */
export interface WaitOptions {
  /** How often to check that the worker lives, since its death changes no file. Default: never. */
  intervalMs?: number;
  /** Default, and 0: no limit. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/**
 * Yields a `tick` at once and at each interval, and a `change` as soon as anything in `directory` changes. What
 * happens while the caller is busy is merged into one value, never lost. It ends at the timeout or the signal.
 */
export async function* changesIn(directory: string, options: WaitOptions = {}): AsyncGenerator<"tick" | "change"> {
  const { intervalMs, timeoutMs, signal } = options;
  const due = { tick: true, change: false, end: signal?.aborted ?? false };
  let wake = (): void => {};
  const raise = (what: keyof typeof due) => (): void => {
    due[what] = true;
    wake();
  };
  const end = raise("end");
  const timers: ReturnType<typeof setInterval>[] = [];
  const poll = (): unknown => timers.push(setInterval(raise("change"), FALLBACK_INTERVAL_MS));
  let watcher: FSWatcher | undefined;
  try {
    watcher = watch(directory, raise("change")).on("error", poll);
  } catch {
    poll();
  }
  if (intervalMs) timers.push(setInterval(raise("tick"), intervalMs));
  if (timeoutMs) timers.push(setInterval(end, timeoutMs));
  signal?.addEventListener("abort", end);
  try {
    while (!due.end) {
      if (due.tick || due.change) {
        const cause = due.tick ? "tick" : "change";
        due.tick = due.change = false;
        yield cause;
      } else await new Promise<void>((resolve) => wake = resolve);
    }
  } finally {
    watcher?.close();
    timers.forEach(clearInterval);
    signal?.removeEventListener("abort", end);
  }
}
