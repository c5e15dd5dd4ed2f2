import assert from "node:assert/strict";
import { AgentError } from "../../src/backends/backend.ts";
import { Scheduler, SlotPool } from "../../src/engine/scheduler.ts";
import { Throttle } from "../../src/engine/throttle.ts";
import { Dice } from "../../soak/dice.ts";
import { atOnce, bucket, everyNth, slidingWindow } from "../../tools/scripted-model/limiters.ts";

const OPTIONS = { retryDelayMs: 1000, onUsageLimit: "wait" } as const;
const START_MS = 60;

/** Runs agents against a limiter on a made-up clock. Each of `runs` has a throttle of its own. */
function simulate(seed, makeLimiter, { agents, steps = 1, latencyMs = 1000, spread = 0, runs = 1, slots = 16 }) {
  const { setTimeout, clearTimeout } = globalThis, { now: realNow } = Date, { random } = Math;
  const timers = new Set();
  let now = 0, refused = 0, requests = 0, done = 0, doneAt = 0;
  const after = (fire, delayMs) => {
    const timer = { at: now + delayMs, fire };
    timers.add(timer);
    return timer;
  };
  Object.assign(globalThis, { setTimeout: after, clearTimeout: (timer) => timers.delete(timer) });
  Date.now = () => now;
  const dice = new Dice(`${seed}`);
  Math.random = () => dice.between(0, 9999) / 10_000;
  const limiter = makeLimiter();
  try {
    for (let run = 0; run < runs; run++) {
      const scheduler = new Scheduler(new SlotPool(slots));
      const throttle = new Throttle(scheduler, OPTIONS, () => {});
      for (let agent = 0; agent < agents; agent++) {
        let left = steps, streak = 0;
        const queue = (place) => scheduler.enqueue(() => Boolean(after(request, START_MS * Math.random())), place);
        const request = () => {
          const durationMs = latencyMs * (1 + spread * (2 * Math.random() - 1));
          requests++;
          if (limiter(now, durationMs, 1)) return after(answer, durationMs);
          refused++;
          after(() => {
            const waitMs = throttle.limited(throttle.round, new AgentError("rate_limit", "429"), ++streak);
            if (typeof waitMs !== "number") throw waitMs;
            scheduler.release();
            after(() => queue("first"), waitMs);
          }, 10);
        };
        const answer = () => {
          streak = 0;
          throttle.answered(throttle.round);
          if (--left) return request();
          [done, doneAt] = [done + 1, now];
          scheduler.release();
        };
        queue("last");
      }
    }
    while (timers.size) {
      const next = [...timers].reduce((a, b) => b.at < a.at ? b : a);
      timers.delete(next);
      now = next.at;
      next.fire();
    }
  } finally {
    Object.assign(globalThis, { setTimeout, clearTimeout });
    [Date.now, Math.random] = [realNow, random];
  }
  assert.equal(done, agents * runs);
  return { seconds: doneAt / 1000, refusedShare: refused / requests };
}

const randomly = (share) => () => () => Math.random() > share;
const SLOW = { steps: 6, latencyMs: 8000, spread: 0.7 };

/** The limiter, the work, the ideal seconds, and the most that the run may take as a multiple of those. */
const LIMITS = {
  "5 at once": [() => atOnce(() => 5), { agents: 100 }, 20, 1.2],
  "1 at once": [() => atOnce(() => 1), { agents: 120 }, 120, 1.2],
  "12 at once, long agents": [() => atOnce(() => 12), { agents: 120, ...SLOW }, 480, 1.2],
  "40 at once, unbounded": [() => atOnce(() => 40), { agents: 1600, slots: 200 }, 40, 1.2],
  "4 a second, from a bucket": [() => bucket(4, 1000), { agents: 84 }, 21, 1.2],
  "4 in any second": [() => slidingWindow(4, 1000), { agents: 84 }, 21, 1.2],
  "tokens a minute, from a bucket": [() => bucket(30, 60_000), { agents: 60, ...SLOW }, 668, 1.2],
  "tokens in any minute": [() => slidingWindow(40, 60_000), { agents: 80, ...SLOW }, 680, 1.6],
  "a limit that falls": [() => atOnce((now) => now < 10_000 ? 12 : 3), { agents: 210 }, 40, 1.2],
  "a limit that rises": [() => atOnce((now) => now < 20_000 ? 2 : 14), { agents: 460 }, 50, 1.2],
  "another run on the account": [() => atOnce(() => 8), { agents: 120, runs: 2, spread: 0.5 }, 30, 1.2],
};
const SPORADIC = {
  "every ninth": [() => everyNth(9), { agents: 160 }, 10, 1.5],
  "every fourth": [() => everyNth(4), { agents: 480 }, 30, 2],
  "one in five, at random": [randomly(0.2), { agents: 480, spread: 0.5 }, 30, 2.5],
};

function meanOf(makeLimiter, work) {
  const runs = [1, 2, 3, 4, 5].map((seed) => simulate(seed, makeLimiter, work));
  const mean = (name) => runs.reduce((sum, run) => sum + run[name], 0) / runs.length;
  return { seconds: mean("seconds"), refusedShare: mean("refusedShare") };
}

Deno.test("a run stays near a real limit without hammering it, and sporadic refusals do not collapse it", () => {
  const misses = Object.entries({ ...LIMITS, ...SPORADIC }).flatMap(([name, [makeLimiter, work, ideal, most]]) => {
    const { seconds, refusedShare } = meanOf(makeLimiter, work);
    const isMet = seconds <= ideal * most && (name in SPORADIC || refusedShare <= 0.25);
    return isMet ? [] : `${name}: ${(seconds / ideal).toFixed(2)}x, ${refusedShare.toFixed(2)} refused`;
  });
  assert.deepEqual(misses, []);
});

Deno.test("a rate limit that never ends stops the run", () => {
  assert.throws(() => simulate(1, () => () => false, { agents: 40 }), /A rate limit does not end/);
});

Deno.test("after a usage limit one agent goes first, and its answer restores the concurrency", () => {
  const scheduler = new Scheduler(new SlotPool(16));
  const throttle = new Throttle(scheduler, OPTIONS, () => {});
  const wait = throttle.limited(0, new AgentError("usage_limit", "limit", Date.now() + 86_400_000), 1);
  assert.deepEqual([scheduler.limit, scheduler.isFull, Math.round(wait / 60_000)], [1, true, 15]);
  throttle.answered(0);
  assert.equal(scheduler.limit, 1, "an answer to what was sent before the limit proves nothing");
  throttle.answered(throttle.round);
  assert.equal(scheduler.limit, 16);
  throttle.close();
});
