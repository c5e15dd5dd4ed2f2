import { isObject } from "../../base/json.ts";
import { counted } from "../../base/text.ts";
import type { ChangeEvidence } from "../../script/globals.ts";
import { type ReviewResult, SEVERITIES } from "./payload.ts";

type Facts = Pick<ReviewResult, "findings" | "degraded" | "coverage" | "stats">;

/** Whether a run's result is a review. */
export function isReview(result: unknown): result is ReviewResult {
  return isObject(result) && Array.isArray(result.findings) &&
    [result.provenance, result.coverage, result.synthesis, result.stats].every(isObject);
}

/** One sentence for each way in which a review covers or shows less than the whole change. */
export function caveats({ coverage: { skipped }, stats: { refDrops, unverified, capped, dropped } }: Facts): string[] {
  const reasons = [...new Set(skipped.map(({ reason }) => reason))].sort().join(", ");
  return ([
    [skipped.length, `Not reviewed in full: ${counted(skipped.length, "file")} (${reasons}).`],
    [refDrops, `Dropped unchecked for a false citation: ${counted(refDrops, "candidate")}.`],
    [unverified, `Left without a verdict: ${counted(unverified, "candidate")}.`],
    [capped.lenses, `Lenses cut by the level's cap: ${capped.lenses}.`],
    [capped.candidates, `Cut unchecked by the cap on each finder: ${counted(capped.candidates, "candidate")}.`],
    [dropped.reportCap, `Verified but past the cap on the report: ${counted(dropped.reportCap, "finding")}.`],
  ] as const).flatMap(([count, sentence]) => count ? [sentence] : []);
}

/** Whether something that should have been read or checked was not. */
export function isIncomplete({ degraded, stats }: Facts): boolean {
  return degraded !== null || stats.capped.candidates > 0;
}

/** What the counters say of a review. No agent writes this, so none can make a review read as clean. */
export function headline(facts: Facts): string {
  const { findings, coverage: { reviewed, shards }, stats } = facts;
  if (!shards) return "Nothing to review.";
  const files = `${counted(reviewed.length, "file")} reviewed in full`;
  const lead = isIncomplete(facts) ? "Incomplete review. " : "";
  if (findings.length) {
    const tally = SEVERITIES.map((name) => [findings.filter(({ severity }) => severity === name).length, name]);
    const parts = tally.filter(([count]) => count).map((pair) => pair.join(" "));
    return `${lead}${counted(findings.length, "finding")} (${parts.join(", ")}); ${files}.`;
  }
  if (lead) return `${lead}No finding survived, but some work went unchecked, so this is not a clean result.`;
  const { refuted, dropped: { notMaterial } } = stats;
  return `No findings${stats.candidates ? ` (${refuted} refuted, ${notMaterial} not material)` : ""}; ${files}.`;
}

/** The result for a change that has nothing to read. */
export function emptyReview(change: ChangeEvidence, level: ReviewResult["level"]): ReviewResult {
  const found = { finders: 0, candidates: 0, verified: 0, refuted: 0, reported: 0, verifierAttempts: 0 };
  const checked = { normalizedRefs: 0, repairedCitations: 0, refDrops: 0, unverified: 0 };
  const dropped = { duplicate: 0, notMaterial: 0, reportCap: 0, unsupportedEvidence: 0, superseded: 0 };
  const facts = {
    findings: [],
    degraded: null,
    coverage: { shards: 0, reviewed: [], skipped: change.dropped.map(({ path, rule }) => ({ path, reason: rule })) },
    stats: { ...found, ...checked, dropped, capped: { lenses: 0, candidates: 0 } },
  };
  return {
    level,
    provenance: provenanceOf(change),
    summary: [headline(facts), ...caveats(facts)].join(" "),
    ...facts,
    synthesis: { mode: "script_fallback", fallbackReason: "There was nothing to review.", decisions: [] },
  };
}

/** Which change a review is of. The evidence is whole or refused, never cut. */
export function provenanceOf(change: ChangeEvidence): ReviewResult["provenance"] {
  const { sourceSnapshotId, contextHash, allowedEvidenceIndexDigest, diffBaseRef } = change;
  const truncation = { raw: JSON.stringify({ truncated: false }) };
  return { sourceSnapshotId, contextHash, allowedEvidenceIndexDigest, diffBaseRef, truncation };
}

/** What an agent added to the summary, after what the counters say. */
export function overviewOf(review: ReviewResult): string {
  return review.summary.slice([headline(review), ...caveats(review)].join(" ").length).trim();
}
