import process from "node:process";

/** The signals at which a run or a worker stops in good order. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** One of those signals. */
export type StopSignal = typeof STOP_SIGNALS[number];

/** Calls `stop` at each signal that asks it to end, until the returned function is called. */
export function onStopSignal(stop: (signal: string) => void): () => void {
  const handlers = STOP_SIGNALS.map((signal) => ({ signal, handler: () => stop(signal) }));
  for (const { signal, handler } of handlers) process.on(signal, handler);
  return () => handlers.forEach(({ signal, handler }) => process.off(signal, handler));
}
