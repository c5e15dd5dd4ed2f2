import type { Worktree } from "../workspace/worktree/record.ts";
import type { AgentReport, Ending, Invalidation } from "./entries.ts";

/** What earlier attempts know about one call. */
export interface PastCall {
  callKey: string;
  /** Absent when the call was interrupted, or failed and is to be tried again. */
  ending?: Ending;
  /** What `budget.spent()` gave once the script had its ending. Absent if the script never got that far. */
  spent?: number;
  /** What its ending makes stale when the script gets it. Gone once that has happened. */
  invalidates?: Invalidation;
  /** It dates from before an edit, and no attempt since has replayed it. */
  predatesEdit?: true;
  /** Set for an agent. */
  agent?: PastAgent;
}

/** What earlier attempts know about one agent. */
export interface PastAgent {
  hasKey: boolean;
  /** Absent when a new try must start afresh. */
  transcriptId?: string;
  report?: AgentReport;
  /** It failed, and the script then made the same call again, with success. */
  isSuperseded?: true;
}

/** A worktree that some attempt made. It belongs to whichever agent has that transcript. */
export interface MadeWorktree {
  worktree: Worktree;
  transcriptId: string;
  label: string;
  attemptIndex: number;
}

/** Everything that an attempt inherits. */
export interface HistoryData {
  /** In the order in which the script must get their endings. */
  calls: PastCall[];
  /** The script hash of each nested workflow, as last run. */
  children: Record<string, string>;
  worktrees: MadeWorktree[];
  /** Output tokens of all attempts. */
  spent: number;
}

/** The history of a run that resumes nothing. */
export const NO_HISTORY: HistoryData = { calls: [], children: {}, worktrees: [], spent: 0 };

/** A past call that the script has made again. */
export interface Claim extends PastCall {
  position: number;
}

/**
 * The past calls that the script has yet to make. The engine drives it while a script runs, and reading that attempt's
 * journal drives it the same way, so the next attempt inherits exactly what this one had left.
 */
export class History {
  readonly #unclaimed = new Map<string, Claim>();
  readonly children: Map<string, string>;
  #hasEdit: boolean;

  constructor({ calls, children }: HistoryData) {
    calls.forEach((call, position) => this.#unclaimed.set(call.callKey, { ...call, position }));
    this.children = new Map(Object.entries(children));
    this.#hasEdit = calls.some((call) => call.predatesEdit);
  }

  /** The calls still unclaimed, in order. */
  get unclaimed(): Claim[] {
    return [...this.#unclaimed.values()];
  }

  /** Whether any call is unclaimed. */
  get hasMore(): boolean {
    return this.#unclaimed.size > 0;
  }

  /** What the ending of a call makes stale by being new since an edit. `claim` is what history had for the call. */
  invalidationBy(claim: Claim | undefined): Invalidation | undefined {
    if (claim) return claim.invalidates;
    return this.#hasEdit ? "unkeyed" : undefined;
  }

  /** Takes what is known about a call that the script has just made. */
  claim(callKey: string): Claim | undefined {
    const claim = this.#unclaimed.get(callKey);
    this.#unclaimed.delete(callKey);
    return claim;
  }

  /** Forgets the calls that a live result has made stale. */
  invalidate(which: Invalidation): void {
    for (const { callKey, predatesEdit, agent } of this.#unclaimed.values()) {
      if (which === "all" || (predatesEdit && !agent?.hasKey)) this.#unclaimed.delete(callKey);
    }
    this.#hasEdit = false;
  }

  /** Notes which script a nested workflow runs. A different one than before is an edit. */
  noteChild(childId: string, scriptHash: string): void {
    if ((this.children.get(childId) ?? scriptHash) !== scriptHash) {
      for (const call of this.#unclaimed.values()) call.predatesEdit = true;
      this.#hasEdit = true;
    }
    this.children.set(childId, scriptHash);
  }
}
