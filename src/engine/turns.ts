// Steps that share a worktree or a thread take turns, in the order of their calls. A step is journaled only when its
// turn comes, since what came before it is part of its identity. Turns pass on only when the script gets an ending, so a
// replay gives them in the same order.
import { WorkflowError } from "../base/errors.ts";
import type { Context } from "./context.ts";
import { NOTHING, type PendingStep, type Settle, WITHDRAWAL } from "./lifecycle.ts";

/** Something that a step needs. Those that share it may overlap each other, but no other step. */
export interface Claim {
  resource: string;
  isShared: boolean;
}

interface Ticket {
  claims: Claim[];
  /** Undefined once its turn has come. */
  admit: (() => void) | undefined;
}

/** The queues of one attempt. */
export class Turns {
  readonly #queues = new Map<string, { ticket: Ticket; isShared: boolean }[]>();

  /** @param onPassed Called after a turn has ended. */
  constructor(private readonly context: () => Context, private readonly onPassed: () => void) {}

  /** Whether any step has this resource, or waits for it. */
  isWanted(resource: string): boolean {
    return this.#queues.has(resource);
  }

  /** Calls `begin` once the claims are free. What that throws goes to the script. */
  take(claims: Claim[], begin: (settle: Settle) => PendingStep, settle: Settle): PendingStep {
    const { signal, deliveries, stop } = this.context();
    let pending: PendingStep | undefined;
    let isCancelled = false;
    const finish: Settle = (outcome) => {
      settle(outcome);
      this.#leave(ticket);
    };
    const ticket: Ticket = {
      claims,
      admit(): void {
        try {
          if (!signal.aborted && !isCancelled) pending = begin(finish);
        } catch (error) {
          if (!(error instanceof WorkflowError) || signal.aborted) return stop(error);
          deliveries.immediate(() => finish({ error: { code: error.reason, message: error.message } }));
        }
      },
    };
    for (const { resource, isShared } of claims) {
      if (!this.#queues.get(resource)?.push({ ticket, isShared })) this.#queues.set(resource, [{ ticket, isShared }]);
    }
    this.#offer(ticket);
    return {
      cancel: (reason): void => {
        isCancelled = true;
        if (pending) pending.cancel(reason);
        else if (reason !== WITHDRAWAL) this.#leave(ticket);
        else if (ticket.admit) {
          ticket.admit = undefined;
          deliveries.immediate(() => finish(NOTHING));
        }
      },
    };
  }

  #offer(ticket: Ticket): void {
    const { admit, claims } = ticket;
    const isFree = ({ resource, isShared }: Claim): boolean =>
      this.#queues.get(resource)?.find((entry) => entry.ticket === ticket || !isShared || !entry.isShared)?.ticket ===
        ticket;
    if (!admit || !claims.every(isFree)) return;
    ticket.admit = undefined;
    admit();
  }

  #leave(ticket: Ticket): void {
    const next: Ticket[] = [];
    for (const { resource } of ticket.claims) {
      const queue = this.#queues.get(resource)?.filter((entry) => entry.ticket !== ticket) ?? [];
      if (queue.length) this.#queues.set(resource, queue);
      else this.#queues.delete(resource);
      const writer = queue.findIndex(({ isShared }) => !isShared);
      next.push(...queue.slice(0, writer < 0 ? undefined : writer || 1).map((entry) => entry.ticket));
    }
    for (const waiting of next) this.#offer(waiting);
    this.onPassed();
  }
}
