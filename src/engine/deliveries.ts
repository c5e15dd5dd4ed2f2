import { setImmediate } from "node:timers";
import TinyQueue from "tinyqueue";

type Turn = () => void;

/** A long replay lets the process see to its events, signals and writes this often. */
const TURNS_AT_ONCE = 500;
const [IMMEDIATE, RECORDED, LIVE] = [0, 1, 2];

/**
 * Decides what an idle script gets next: the earliest recorded ending whose call is pending, and a live one only when
 * there is none. Scripts share state between stages, so this order decides their later prompts.
 */
export class Deliveries {
  /** What `budget.spent()` gives. It moves only with a delivery, so that a replay can restore it. */
  spent = 0;
  /** No turn is being taken, or waits to be. */
  isIdle = true;
  /** The turn that is being taken is the last recorded one for now, so what the script does next is new. */
  isEndOfReplay = false;
  readonly #queue = new TinyQueue<{ rank: number; order: number; turn: Turn }>(
    [],
    (a, b) => a.rank - b.rank || a.order - b.order,
  );
  #count = 0;

  /** @param take Takes one turn, unless the run has stopped. */
  constructor(private readonly take: (turn: Turn) => void) {}

  /** Queues what follows from the script's own computing, such as the start of a nested workflow. */
  immediate(turn: Turn): void {
    this.#add(IMMEDIATE, this.#count++, turn);
  }

  /** Queues the replay of an ending, at its place in history. */
  recorded(position: number, turn: Turn): void {
    this.#add(RECORDED, position, turn);
  }

  /** Queues an ending that has just come about. */
  live(turn: Turn): void {
    this.#add(LIVE, this.#count++, turn);
  }

  #add(rank: number, order: number, turn: Turn): void {
    this.#queue.push({ rank, order, turn });
    if (this.isIdle) this.#drain();
  }

  #drain(): void {
    this.isIdle = false;
    for (let count = 0; this.#queue.length && count < TURNS_AT_ONCE; count++) {
      const { rank, turn } = this.#queue.pop()!;
      this.isEndOfReplay = rank === RECORDED && !this.#queue.length;
      this.take(turn);
    }
    if (this.#queue.length) setImmediate(() => this.#drain());
    else this.isIdle = true;
  }
}
