// What both the journal and the public events speak of. These are plain types, so that the package's need no library.
import type { Lack, QuotaWindow } from "../backends/backend.ts";
import type { FailureReason } from "../base/errors.ts";
import type { Json } from "../base/json.ts";

/** Where a script can come from. */
export const WORKFLOW_SOURCES = ["inline", "file", "script_path", "project", "user", "plugin", "built_in"] as const;

/** Where a script came from. */
export type WorkflowSource = typeof WORKFLOW_SOURCES[number];

/** How an attempt can end. `interrupted` means that its process died, and `waiting` that only questions are left. */
export const END_STATES = ["completed", "failed", "cancelled", "interrupted", "waiting"] as const;

/** How an attempt ended. */
export type EndState = typeof END_STATES[number];

/** A worktree that was kept. */
export interface PreservedWorktree {
  path: string;
  attemptIndex: number;
  /** `unfinished`: it is clean, but a resume will continue its failed agent there. */
  reason: "changed" | "unfinished" | "preserve_all";
}

/** Every way in which a run that returned may still have done less than its script asked. */
export interface Shortfall {
  /** True when any of the fields below reports something. */
  partial: boolean;
  failedAgentCount: number;
  failedAgents: { agentId: string; label: string; reason: FailureReason; error: string }[];
  /** Items that `parallel` or `pipeline` turned into null because they threw. */
  droppedItemCount: number;
  /** Agents whose writes the sandbox refused, and the flag that would allow them. */
  refusedWrites: { count: number; agents: string[]; allowWith: string | null } | null;
  /** Agents that answered, but said that they could not do their task without a power, and the flag that grants it. */
  blockedAgents: { agentId: string; label: string; need: Lack["need"]; reason: string; allowWith: string | null }[];
  budgetExhausted: boolean;
  /** What a built-in's own result says is missing, such as "the goal did not converge". */
  unfinished: string | null;
}

/** A question that a script has put to a person. */
export interface Question {
  /** `question_1` for the first that the script asks. */
  questionId: string;
  label: string;
  question: string;
  /** What the answer must fit. Null if it is text. */
  schema: Json;
}

/** Tokens by how they are billed. No two kinds overlap. */
export interface Tokens {
  uncached: number;
  cacheWritten: number;
  cached: number;
  output: number;
  reasoning: number;
  /** Responses that were cut off or came without their cost, which the counts above lack. */
  unknownResponses: number;
}

/** What a run has cost, over all its attempts. */
export interface Cost {
  total: Tokens;
  byModel: (Tokens & { provider: string | null; model: string })[];
  byPhase: (Tokens & { phase: string | null })[];
}

/** A window of the plan as it was last reported. */
export interface QuotaUse extends QuotaWindow {
  /** The percentage points by which it rose while the run ran, whoever used them. */
  movedPercent: number;
}

/** The shortfall of a run in which nothing has gone undone. */
export function noShortfall(): Shortfall {
  const counts = { failedAgentCount: 0, failedAgents: [], droppedItemCount: 0 };
  return {
    partial: false,
    ...counts,
    refusedWrites: null,
    blockedAgents: [],
    budgetExhausted: false,
    unfinished: null,
  };
}
