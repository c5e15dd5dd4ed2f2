import { type Ending, type Invalidation, isFailure } from "../journal/entries.ts";
import type { Claim, History } from "../journal/history.ts";
import { shortKey } from "../journal/identity.ts";
import type { RunStore } from "../journal/store.ts";
import type { CallOutcome } from "../script/host.ts";
import type { Budget } from "./budget.ts";

type Step = () => void;

/** A call whose ending the script is about to get. */
export interface Delivery {
  callKey: string;
  claim: Claim | undefined;
  invalidates: Invalidation | undefined;
}

/**
 * Decides what an idle script gets next: the earliest recorded ending whose call is pending, and a live one only when
 * there is none. Scripts share state between stages, so this order decides their later prompts.
 */
export class Deliveries {
  /** Calls that a timer firing now would overtake, by `shortKey`. */
  readonly pending = new Set<string>();
  /** What `budget.spent()` gives. It moves only with a delivery, so that a replay can restore it. */
  spent = 0;
  readonly #immediate: Step[] = [];
  /** Latest first. */
  readonly #recorded: { position: number; step: Step }[] = [];
  readonly #live: Step[] = [];
  #isDraining = false;

  /** @param run Takes one step, unless the run has stopped. */
  constructor(
    private readonly store: RunStore,
    private readonly history: History,
    private readonly budget: Budget,
    private readonly run: (step: Step) => void,
  ) {}

  /** Queues a step that follows from the script's own computing, such as the start of a nested workflow. */
  immediate(step: Step): void {
    this.#immediate.push(step);
    this.#drain();
  }

  /** Queues the replay of an ending, at its place in history. */
  recorded({ position }: Claim, step: Step): void {
    const index = this.#recorded.findLastIndex((queued) => queued.position > position) + 1;
    this.#recorded.splice(index, 0, { position, step });
  }

  /** Queues an ending that has just come about. */
  live(step: Step): void {
    this.#live.push(step);
    this.#drain();
  }

  /** Journals that the script gets this ending now, and returns it in the script's terms. */
  hand({ callKey, claim, invalidates }: Delivery, ending: Ending): CallOutcome {
    // A retry stands in for its failure: were it to show all that was spent since, a loop on the budget would end
    // before it had replayed its later results.
    const isInThePast = claim?.ending !== undefined || this.history.hasMore;
    this.spent = (isInThePast ? claim?.spent : undefined) ?? this.budget.spent;
    this.pending.delete(shortKey(callKey));
    this.store.append("workflow.call.delivered", { callKey, spent: this.spent, invalidates });
    if (invalidates) this.history.invalidate(invalidates);
    return isFailure(ending)
      ? { error: { code: ending.reason, message: ending.message } }
      : { json: this.store.textOf(ending) };
  }

  #next(): Step | undefined {
    return this.#immediate.shift() ?? this.#recorded.pop()?.step ?? this.#live.shift();
  }

  #drain(): void {
    if (this.#isDraining) return;
    this.#isDraining = true;
    for (let step = this.#next(); step; step = this.#next()) this.run(step);
    this.#isDraining = false;
  }
}
