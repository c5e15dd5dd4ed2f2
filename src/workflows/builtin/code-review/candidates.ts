import type { FileChange } from "../../../script/globals.ts";
import type { Severity } from "../../../view/review/payload.ts";
import type { Citation } from "./citations.ts";

const SAME_WORDS = 0.6;

/** A part of the change that one agent can read whole. */
export interface Shard {
  /** A digest of its content. */
  id: string;
  /** What progress calls it. */
  name: string;
  files: FileChange[];
  /** Its diff, ready for a prompt. */
  evidence: string;
}

/** One way of looking for defects. */
export interface Lens {
  key: string;
  title: string;
  focus: string;
}

/** A defect as a finder reports it. */
export interface Claim extends Citation {
  summary: string;
  failureScenario: string;
  severity: Severity;
}

/** A claim with its identity and origin. */
export interface Candidate extends Claim {
  id: string;
  digest: string;
  lens: Lens;
  shard: Shard;
}

/** A verifier's answer. */
export interface Verdict {
  evidence: string;
  verdict: "CONFIRMED" | "PLAUSIBLE" | "REFUTED";
  severity: Severity;
}

/** A candidate with its verdict, and the verifier's severity in place of the finder's. */
export type Judged = Candidate & Verdict;

/** Orders text by code unit, which needs no locale. */
export function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** The most serious first. */
export function bySeverity(a: Claim, b: Claim): number {
  return compare(a.severity, b.severity);
}

/** The order of a report: severity, then certainty, then place. */
export function byImportance(a: Judged, b: Judged): number {
  return bySeverity(a, b) || compare(a.verdict, b.verdict) || compare(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0);
}

function wordsOf({ summary }: Claim): Set<string> {
  return new Set(summary.toLowerCase().match(/[\p{L}\p{N}_]+|[<>=!&|+*]+/gu));
}

/**
 * Whether two claims say the same of the same line. It errs towards no: a duplicate that is missed costs one verifier
 * and is merged in the synthesis, but a defect that is merged wrongly is never checked.
 */
export function isSameClaim(a: Claim, b: Claim): boolean {
  if (a.file !== b.file || a.line !== b.line) return false;
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return a.summary === b.summary || shared / (ours.size + theirs.size - shared) > SAME_WORDS;
}
