import assert from "node:assert/strict";
import { AgentError } from "../../src/backends/backend.ts";
import { Scheduler } from "../../src/engine/scheduler.ts";
import { Throttle } from "../../src/engine/throttle.ts";

const never = new AbortController().signal;

function busy(max, running) {
  const scheduler = new Scheduler(max);
  for (let index = 0; index < running; index++) scheduler.acquire(never);
  return { scheduler, throttle: new Throttle(scheduler, { retryDelayMs: 1000, onUsageLimit: "wait" }, () => {}) };
}

Deno.test("a round of rate limits halves the concurrency once, and answers raise it again", () => {
  for (const max of [16, Infinity]) {
    const { scheduler, throttle } = busy(max, 16);
    for (let agent = 0; agent < 16; agent++) throttle.limited(0, new AgentError("rate_limit", "429"));
    assert.equal(scheduler.limit, 8);
    throttle.answered(0);
    assert.equal(scheduler.limit, 8, "an answer to what was sent before the limit proves nothing");
    for (let answer = 0; answer < 100; answer++) throttle.answered(throttle.round);
    assert.equal(Math.floor(scheduler.limit), 16);
    throttle.close();
  }
});

Deno.test("after a usage limit one agent goes first, and its answer restores the concurrency", () => {
  const { scheduler, throttle } = busy(16, 0);
  const wait = throttle.limited(0, new AgentError("usage_limit", "limit", Date.now() + 86_400_000));
  assert.deepEqual([scheduler.limit, scheduler.isFull, Math.round(wait / 60_000)], [1, true, 15]);
  throttle.answered(throttle.round);
  assert.equal(scheduler.limit, 16);
  throttle.close();
});
