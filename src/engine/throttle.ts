import type { AgentError } from "../backends/backend.ts";
import { WorkflowError } from "../base/errors.ts";
import type { Note } from "../journal/entries.ts";
import type { Hold, Scheduler } from "./scheduler.ts";

/** Rate-limited rounds in a row, with no answer to any agent between them, before the run stops. */
const MAX_LIMITED_ROUNDS = 10;

/** A limit may end early, and a sleeping machine stops timers, so a long wait is cut into pieces. */
const LONGEST_WAIT_MS = 15 * 60_000;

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
 * Slows all the agents of a provider when it limits any. Agents that were sent together are limited together, so
 * failures count by round: only the first of each one halves the concurrency and starts a wait.
 */
export class Throttle {
  #round = 0;
  #roundsWithoutAnswer = { rate: 0, usage: 0 };
  #resumesAt = 0;
  readonly #waits = new Map<Hold, ReturnType<typeof setTimeout>>();
  /** Set while one agent finds out whether a usage limit has ended. */
  #limitBeforeWait: number | undefined;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly options: ThrottleOptions,
    private readonly note: (note: Note) => void,
  ) {}

  /** To be read when a try begins, and passed back with its fate. */
  get round(): number {
    return this.#round;
  }

  /** The model answered a try of that round. */
  answered(round: number): void {
    this.#roundsWithoutAnswer = { rate: 0, usage: 0 };
    if (round !== this.#round) return;
    const { scheduler } = this;
    if (this.#limitBeforeWait !== undefined) this.note({ kind: "lifted" });
    scheduler.limit = this.#limitBeforeWait ?? scheduler.limit + 1 / scheduler.limit;
    this.#limitBeforeWait = undefined;
  }

  /** A try of that round met a limit. Returns how long the run waits, or the failure that must stop it. */
  limited(round: number, error: AgentError): number | WorkflowError {
    const isUsageLimit = error.kind === "usage_limit";
    if (isUsageLimit && this.options.onUsageLimit === "fail") {
      const when = error.retryAt ? `after ${new Date(error.retryAt).toISOString()}` : "once it has reset";
      return new WorkflowError("workflow_usage_limit", `A usage limit was reached; resume ${when}. ${error.message}`);
    }
    if (round === this.#round) {
      this.#round++;
      if (isUsageLimit) this.#waitOutUsageLimit(error);
      else if (this.#roundsWithoutAnswer.rate < MAX_LIMITED_ROUNDS) this.#slowDown(error);
      else {
        const advice = "Resume when it has eased, or with a lower --agent-concurrency";
        return new WorkflowError("workflow_agent_failed", `A rate limit does not end. ${advice}. ${error.message}`);
      }
    }
    return Math.max(0, this.#resumesAt - Date.now());
  }

  /** Ends every wait. */
  close(): void {
    for (const timer of this.#waits.values()) clearTimeout(timer);
  }

  #slowDown(error: AgentError): void {
    this.scheduler.limit = Math.min(this.scheduler.limit, this.scheduler.running) / 2;
    this.#hold("rate_limit", error, backoffMs(this.options.retryDelayMs, ++this.#roundsWithoutAnswer.rate));
  }

  #waitOutUsageLimit(error: AgentError): void {
    this.#limitBeforeWait ??= this.scheduler.limit;
    this.scheduler.limit = 1;
    this.#hold("usage_limit", error, backoffMs(this.options.retryDelayMs, ++this.#roundsWithoutAnswer.usage));
    this.note({ kind: "limited", until: new Date(this.#resumesAt).toISOString(), error: error.message });
  }

  #hold(reason: Hold, { retryAt = 0 }: AgentError, atLeastMs: number): void {
    const delayMs = Math.min(LONGEST_WAIT_MS, Math.max(atLeastMs, retryAt - Date.now()));
    this.#resumesAt = Date.now() + delayMs;
    this.scheduler.hold(reason);
    clearTimeout(this.#waits.get(reason));
    this.#waits.set(reason, setTimeout(() => this.scheduler.lift(reason), delayMs));
  }
}
