import TinyQueue from "tinyqueue";
import { abortable } from "../base/async.ts";

/** Why no agent may start. */
export type Hold = "paused" | "rate_limit" | "usage_limit" | "spent";

/** The slots that some schedulers share. A free one goes to whoever has waited longest and may start. */
export class SlotPool {
  readonly schedulers: Scheduler[] = [];
  /** Those that hold back every scheduler. */
  readonly holds = new Set<Hold>();
  running = 0;
  asked = 0;

  /** @param max May be `Infinity`. */
  constructor(readonly max: number) {}

  /** Starts nothing until the hold is off again. Returns false if that changes nothing. */
  setHold(reason: Hold, isOn: boolean): boolean {
    const isChange = this.holds.has(reason) !== isOn;
    this.holds[isOn ? "add" : "delete"](reason);
    this.admit();
    return isChange;
  }

  /** Gives out the slots that are free. */
  admit(): void {
    for (;;) {
      let next: Scheduler | undefined;
      for (const scheduler of this.schedulers) {
        if (scheduler.nextOrder < (next?.nextOrder ?? Infinity)) next = scheduler;
      }
      if (!next) return;
      next.startNext();
    }
  }
}

/** Lets agents run in the order in which they asked, up to a limit that may move. */
export class Scheduler {
  readonly max: number;
  #limit: number;
  #running = 0;
  readonly #holds = new Set<Hold>();
  readonly #queue = new TinyQueue<{ order: number; take(): boolean }>([], (a, b) => a.order - b.order);

  constructor(readonly pool: SlotPool) {
    this.max = this.#limit = pool.max;
    pool.schedulers.push(this);
  }

  /** How many agents have a slot. */
  get running(): number {
    return this.#running;
  }

  /** How many agents may have a slot now. */
  get limit(): number {
    return this.#limit;
  }

  set limit(limit: number) {
    this.#limit = Math.max(1, Math.min(this.max, limit));
    this.pool.admit();
  }

  /** Whether an agent that asked now would have to wait. */
  get isFull(): boolean {
    const { holds, running, max } = this.pool;
    return this.#holds.size + holds.size > 0 || this.#running + 1 > this.#limit || running >= max;
  }

  /** The place in the pool's order of the next that may start; `Infinity` if none may. */
  get nextOrder(): number {
    return this.#queue.length && !this.isFull ? this.#queue.peek()!.order : Infinity;
  }

  /** Offers a slot to `take` when its turn comes. It says whether it took it, and must then `release` it. `early` ones go in order, before the `last`. */
  enqueue(take: () => boolean, place: "first" | "early" | "last" = "last"): void {
    const number = ++this.pool.asked;
    this.#queue.push({ order: { first: -number, early: 0.5 - 1 / (2 + number), last: number }[place], take });
    this.pool.admit();
  }

  /** Waits for a slot, which the caller must `release`. */
  acquire(signal: AbortSignal, place?: "first" | "last"): Promise<void> {
    return abortable(new Promise((resolve) => this.enqueue(() => (resolve(), !signal.aborted), place)), signal);
  }

  /** Gives a slot back. */
  release(): void {
    this.#count(-1);
    this.pool.admit();
  }

  /** Starts no agent of its own until `lift`. */
  hold(reason: Hold): void {
    this.#holds.add(reason);
  }

  /** Ends a hold. */
  lift(reason: Hold): void {
    this.#holds.delete(reason);
    this.pool.admit();
  }

  /** Offers a slot to the first in its queue. Only the pool calls this. */
  startNext(): void {
    this.#count(1);
    if (!this.#queue.pop()!.take()) this.#count(-1);
  }

  #count(change: 1 | -1): void {
    this.#running += change;
    this.pool.running += change;
  }
}
