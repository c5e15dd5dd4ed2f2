/** The signals at which a worker stops its job in good order. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** One of those signals. */
export type StopSignal = typeof STOP_SIGNALS[number];
