import type { AgentError } from "../backends/backend.ts";
import { WorkflowError } from "../base/errors.ts";
import type { Note } from "../journal/entries.ts";
import type { Hold, Scheduler } from "./scheduler.ts";

/** Waits in a row, with no answer to any agent between them, before the run stops. */
const MAX_LIMITED_ROUNDS = 10;

/** A limit may end early, and a sleeping machine stops timers, so a long wait is cut into pieces. */
const LONGEST_WAIT_MS = 15 * 60_000;

// `tests/engine/throttle.test.ts` tries these on a dozen kinds of limiter.
/** A refusal takes one slot away, and an answer gives this much back: more, the longer none has been refused. */
const GROWTH = 0.1;
const ANSWERS_TO_DOUBLE_GROWTH = 10;
/** A refusal among few agents says nothing about more, so the count starts from at least this. */
const LEAST_START = 16;
/** How much of the recent share of refusals is the newest request. */
const RECENCY = 1 / 12;
/** Slots that were halved by no greater a share of refusals than this were not lost to a limit on load. */
const SPORADIC_SHARE = 0.4;
const FEWEST_TO_RESTORE = 6;

/** The wait before retry number `retry`, from 1: doubling up to 64 times the first, with jitter. */
export function backoffMs(firstDelayMs: number, retry: number): number {
  return Math.round(firstDelayMs * Math.min(64, 2 ** (retry - 1)) * (0.75 + Math.random() / 2));
}

/** How a run treats a provider's limits. */
export interface ThrottleOptions {
  retryDelayMs: number;
  onUsageLimit: "wait" | "fail";
}

/**
 * Keeps the agents of a provider near its limits. The number of slots settles where about one request in six is
 * refused, whatever the provider counts. Only when it refuses a lone agent, or at a usage limit, do all wait.
 */
export class Throttle {
  #slots: number;
  /** The most slots since a limit on load was last met. */
  #peak = 0;
  /** How many agents have run beside recent answers. */
  #usualSlots = 0;
  #refusedShare = 0;
  #answersInARow = 0;
  /** Agents that were sent together are limited together, so only the first of each round starts a wait. */
  #round = 0;
  #roundsWithoutAnswer = { rate: 0, usage: 0 };
  #resumesAt = 0;
  readonly #waits = new Map<Hold, ReturnType<typeof setTimeout>>();
  /** One agent is to find out whether a usage limit has ended. */
  #isAtUsageLimit = false;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly options: ThrottleOptions,
    private readonly note: (note: Extract<Note, { kind: "limited" | "lifted" }>) => void,
  ) {
    this.#slots = scheduler.max;
  }

  /** To be read when a try begins, and passed back with its fate. */
  get round(): number {
    return this.#round;
  }

  /** The model answered a request of a try of that round. */
  answered(round: number): void {
    // A quota for each minute refuses everything until it is renewed, and then takes many at once.
    if (this.#roundsWithoutAnswer.rate > 1) this.#slots = Math.max(this.#slots, this.#usualSlots / 3);
    this.#usualSlots += RECENCY * (this.scheduler.running - this.#usualSlots);
    this.#roundsWithoutAnswer = { rate: 0, usage: 0 };
    this.#refusedShare *= 1 - RECENCY;
    if (this.#isAtUsageLimit && round === this.#round) {
      this.#isAtUsageLimit = false;
      this.note({ kind: "lifted" });
    }
    const boldness = 1 + this.#answersInARow++ / Math.max(ANSWERS_TO_DOUBLE_GROWTH, this.#slots);
    this.#resize(this.#slots + Math.min(1, GROWTH * boldness));
  }

  /** A rate limit refused a request. */
  refused(): void {
    const slots = Math.min(this.#slots, Math.max(LEAST_START, this.scheduler.running));
    this.#answersInARow = 0;
    this.#refusedShare += RECENCY * (1 - this.#refusedShare);
    const isSporadic = this.#refusedShare < SPORADIC_SHARE;
    this.#peak = isSporadic ? Math.max(this.#peak, slots) : slots;
    this.#resize(this.#peak >= FEWEST_TO_RESTORE && slots <= this.#peak / 2 ? this.#peak : slots - 1);
  }

  /**
   * A try of that round met a limit, its agent's `streak`th in a row. Returns how long the agent waits before it queues
   * again, or the failure that must stop the run.
   */
  limited(round: number, error: AgentError, streak: number): number | WorkflowError {
    const { scheduler, options: { onUsageLimit, retryDelayMs } } = this;
    if (error.kind === "usage_limit") {
      const when = error.retryAt ? `after ${new Date(error.retryAt).toISOString()}` : "once it has reset";
      const message = `A usage limit was reached; resume ${when}. ${error.message}`;
      if (onUsageLimit === "fail") return new WorkflowError("workflow_usage_limit", message);
      if (round === this.#round) this.#waitOutUsageLimit(error);
      return Math.max(0, this.#resumesAt - Date.now());
    }
    if (scheduler.running <= 1) {
      if (this.#roundsWithoutAnswer.rate === MAX_LIMITED_ROUNDS) {
        const advice = "Resume when it has eased, or with a lower --agent-concurrency";
        return new WorkflowError("workflow_agent_failed", `A rate limit does not end. ${advice}. ${error.message}`);
      }
      this.#hold("rate_limit", delayFor(error, backoffMs(retryDelayMs, ++this.#roundsWithoutAnswer.rate)));
    }
    this.refused();
    return scheduler.running <= 1 ? this.#resumesAt - Date.now() : delayFor(error, backoffMs(retryDelayMs, streak));
  }

  /** Ends every wait. */
  close(): void {
    for (const timer of this.#waits.values()) clearTimeout(timer);
  }

  #resize(slots: number): void {
    this.#slots = Math.max(1, Math.min(this.scheduler.max, slots));
    this.scheduler.limit = this.#isAtUsageLimit ? 1 : this.#slots;
  }

  #waitOutUsageLimit(error: AgentError): void {
    this.#round++;
    this.#isAtUsageLimit = true;
    this.#hold("usage_limit", delayFor(error, backoffMs(this.options.retryDelayMs, ++this.#roundsWithoutAnswer.usage)));
    this.#resize(this.#slots);
    this.note({ kind: "limited", until: new Date(this.#resumesAt).toISOString(), error: error.message });
  }

  #hold(reason: Hold, delayMs: number): void {
    this.#resumesAt = Date.now() + delayMs;
    this.scheduler.hold(reason);
    clearTimeout(this.#waits.get(reason));
    this.#waits.set(reason, setTimeout(() => this.scheduler.lift(reason), delayMs));
  }
}

function delayFor({ retryAt = 0 }: AgentError, atLeastMs: number): number {
  return Math.round(Math.min(LONGEST_WAIT_MS, Math.max(atLeastMs, retryAt - Date.now())));
}
