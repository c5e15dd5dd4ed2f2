import TinyQueue from "tinyqueue";
import { abortable } from "../base/async.ts";

/** Why no agent may start. */
export type Hold = "paused" | "rate_limit" | "usage_limit" | "spent";

/** Lets agents run in the order in which they asked, up to a limit that may move. */
export class Scheduler {
  #limit: number;
  #running = 0;
  #asked = 0;
  readonly #holds = new Set<Hold>();
  readonly #queue = new TinyQueue<{ order: number; take(): boolean }>([], (a, b) => a.order - b.order);

  /** @param max May be `Infinity`. */
  constructor(readonly max: number) {
    this.#limit = max;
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
    this.#admit();
  }

  /** Whether an agent that asked now would have to wait. */
  get isFull(): boolean {
    return this.#holds.size > 0 || this.#running + 1 > this.#limit;
  }

  /** Offers a slot to `take` when its turn comes. It says whether it took it, and must then `release` it. `early` ones go in order, before the `last`. */
  enqueue(take: () => boolean, place: "first" | "early" | "last" = "last"): void {
    const number = ++this.#asked;
    this.#queue.push({ order: { first: -number, early: 0.5 - 1 / (2 + number), last: number }[place], take });
    this.#admit();
  }

  /** Waits for a slot, which the caller must `release`. */
  acquire(signal: AbortSignal, place?: "first" | "last"): Promise<void> {
    return abortable(new Promise((resolve) => this.enqueue(() => (resolve(), !signal.aborted), place)), signal);
  }

  /** Gives a slot back. */
  release(): void {
    this.#running--;
    this.#admit();
  }

  /** Starts no agent until `lift`. Returns false if that hold was on already. */
  hold(reason: Hold): boolean {
    return this.#holds.size < this.#holds.add(reason).size;
  }

  /** Ends a hold. Returns false if it was not on. */
  lift(reason: Hold): boolean {
    const wasHeld = this.#holds.delete(reason);
    this.#admit();
    return wasHeld;
  }

  #admit(): void {
    while (this.#queue.length && !this.isFull) {
      this.#running++;
      if (!this.#queue.pop()!.take()) this.#running--;
    }
  }
}
