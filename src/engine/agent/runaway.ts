// The two ways in which one agent can go on without end: working too long, and repeating itself.
import { performance } from "node:perf_hooks";
import type { AgentObserver } from "../../backends/backend.ts";
import { WorkflowError } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { preview } from "../../base/text.ts";

const LONGEST_TICK_MS = 1000;
const FEWEST_TICKS = 10;

/** Counts the time for which an agent works. A suspension of this process counts as two ticks at most. */
export class WorkClock {
  #workedMs = 0;
  #countedAt = 0;
  #timer: ReturnType<typeof setInterval> | undefined;
  readonly #tickMs: number;

  /** @param limitMs 0 allows any time. */
  constructor(private readonly limitMs: number, private readonly fail: (error: WorkflowError) => void) {
    this.#tickMs = Math.min(LONGEST_TICK_MS, limitMs / FEWEST_TICKS);
  }

  start(): void {
    if (!this.limitMs || this.#timer !== undefined) return;
    this.#countedAt = performance.now();
    this.#timer = setInterval(() => {
      if (this.#count() < this.limitMs) return;
      const message = `The agent worked for longer than its limit of ${this.limitMs / 1000} s. A resume carries it on.`;
      this.fail(new WorkflowError("workflow_agent_timed_out", message));
    }, this.#tickMs);
  }

  pause(): void {
    if (this.#timer !== undefined) this.#count();
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #count(): number {
    const now = performance.now();
    this.#workedMs += Math.min(2 * this.#tickMs, now - this.#countedAt);
    this.#countedAt = now;
    return this.#workedMs;
  }
}

const REPEATS = 25;
/** A call that names a wait and takes some time is polling, which is meant to give one result many times. */
const WAITING = /(?<![a-z])(sleep|wait|watch|poll|setTimeout|write_stdin)/i;
const SHORTEST_WAIT_MS = 100;

/** What an agent that loops is told. */
export const LOOP_WARNING =
  `You have made the same tool call ${REPEATS} times in a row, and got the same result each ` +
  "time. Do something else, or give your final answer and say what stands in the way. If you are waiting for " +
  `something, sleep between the checks. After ${REPEATS} more such calls you will be stopped.`;

/** Notices an agent that makes one call with one result again and again. */
export class LoopWatch {
  #last = "";
  #count = 0;

  /** Takes the agent's next call, and says whether to warn it now, or why it must fail. */
  follow({ call, result, elapsedMs }: Parameters<AgentObserver["exchanged"]>[0]): "warn" | WorkflowError | undefined {
    const digest = sha256(JSON.stringify([call, result]));
    const hasWaited = elapsedMs >= SHORTEST_WAIT_MS && WAITING.test(call);
    this.#count = hasWaited ? 0 : digest === this.#last ? this.#count + 1 : 1;
    this.#last = digest;
    if (this.#count < 2 * REPEATS) return this.#count === REPEATS ? "warn" : undefined;
    const message = `The agent made one call ${this.#count} times in a row, with one result: ${preview(call)}`;
    return new WorkflowError("workflow_agent_looping", message);
  }
}
