// Rate limits for a scripted model. Each is asked as a request arrives, at the time `now`, in milliseconds.

/** Whether to take a request that will last `durationMs` and count `tokens`. */
export type Limiter = (now: number, durationMs: number, tokens: number) => boolean;

/** Takes at most `most(now)` requests at once. */
export function atOnce(most: (now: number) => number): Limiter {
  let ends: number[] = [];
  return (now, durationMs) => {
    ends = ends.filter((end) => end > now);
    return ends.length < most(now) && ends.push(now + durationMs) > 0;
  };
}

/** Takes at most `most` tokens in any `periodMs`. */
export function slidingWindow(most: number, periodMs: number): Limiter {
  let taken: { at: number; tokens: number }[] = [];
  return (now, _, tokens) => {
    taken = taken.filter(({ at }) => at > now - periodMs);
    return taken.reduce((sum, one) => sum + one.tokens, tokens) <= most && taken.push({ at: now, tokens }) > 0;
  };
}

/** A bucket of `size` tokens that fills evenly in `periodMs`. */
export function bucket(size: number, periodMs: number): Limiter {
  let [level, filledAt] = [size, 0];
  return (now, _, tokens) => {
    [level, filledAt] = [Math.min(size, level + (now - filledAt) * size / periodMs), now];
    if (level < tokens) return false;
    level -= tokens;
    return true;
  };
}

/** Refuses every `nth` request, whatever the load. */
export function everyNth(nth: number): Limiter {
  let count = 0;
  return () => ++count % nth !== 0;
}
