import type { AgentCallOptions, Change, ScriptGlobals } from "../../../script/globals.ts";
import type { DegradedEntry } from "../../../view/review/payload.ts";
import { type Failure, type Outcome, outcomeOf } from "../outcomes.ts";
import type { Candidate, Judged, Shard } from "./candidates.ts";
import type { EvidenceIndex } from "./citations.ts";
import type { Level } from "./levels.ts";

declare const agent: ScriptGlobals["agent"];

/** Work that went undone: a reading of a shard, or the checking of a candidate. */
export type Loss =
  & Pick<DegradedEntry, "stage" | "label" | "reason">
  & (
    | { kind: "unread"; shard: Shard; failure: Failure }
    | { kind: "miscited" | "unjudged"; candidate: Candidate; failure: Failure }
    | { kind: "overCap"; candidate: Candidate }
  );

/** One review: what it was asked, and all that it has learnt so far. */
export interface Review {
  request: string;
  level: Level;
  change: Change;
  index: EvidenceIndex;
  shards: Shard[];
  /** The shards that at least one finder has read. */
  read: Set<Shard>;
  /** The digest of every candidate so far. */
  digests: Set<string>;
  judged: Judged[];
  duplicates: { candidate: Candidate; of: Candidate }[];
  losses: Loss[];
  counts: Record<
    "agents" | "finders" | "verifiers" | "normalizedRefs" | "repairs" | "cutLenses" | "cutCandidates",
    number
  >;
}

/** Runs one agent of the review. */
export function ask<Answer>(
  review: Review,
  prompt: string,
  options: Required<Pick<AgentCallOptions, "key" | "label" | "phase" | "effort" | "schema">> & { thread?: string },
): Promise<Outcome<Answer>> {
  review.counts.agents++;
  return outcomeOf(agent<Answer>(prompt, { ...options, readOnly: true }));
}
