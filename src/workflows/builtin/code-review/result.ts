import { preview } from "../../../base/text.ts";
import type {
  Decision,
  DegradedEntry,
  Finding,
  ReviewResult,
  ReviewStats,
  Ruling,
} from "../../../view/review/payload.ts";
import { caveats, headline, provenanceOf } from "../../../view/review/summary.ts";
import { type Candidate, compare, type Judged } from "./candidates.ts";
import type { Loss, Review } from "./review.ts";
import type { Synthesis } from "./synthesis.ts";

const MAX_ENTRIES = 20;
const CLAIM_CHARACTERS = 300;
const REASON_CHARACTERS = 600;

function entryOf(loss: Loss): DegradedEntry {
  const where = { stage: loss.stage, label: loss.label, reason: preview(loss.reason, REASON_CHARACTERS) };
  if (loss.kind === "unread") {
    const dropped = { candidateId: null, file: loss.shard.files[0]!.path, claim: null };
    return { subject: "scope_file", ...where, dropped };
  }
  const { id, file, summary } = loss.candidate;
  const dropped = { candidateId: id, file: preview(file, CLAIM_CHARACTERS), claim: preview(summary, CLAIM_CHARACTERS) };
  return { subject: loss.kind === "unjudged" ? "verifier_result" : "candidate", ...where, dropped };
}

function decisionOf({ id, file, summary }: Candidate, ruling: Ruling): Decision {
  const lost = ruling.action === "report"
    ? {}
    : { droppedFile: file, droppedClaim: preview(summary, CLAIM_CHARACTERS) };
  return { candidateId: id, ...ruling, ...lost };
}

function decisionsOf({ duplicates, losses }: Review, { rulings }: Synthesis): Decision[] {
  const reason = "Another finder said the same of the same line.";
  const decisions = [
    ...rulings.map(({ candidate, ruling }) => decisionOf(candidate, ruling)),
    ...duplicates.map(({ candidate, of }) =>
      decisionOf(candidate, { action: "merge", reasonCategory: "duplicate", reason, mergeCandidates: [of.id] })
    ),
    ...losses.flatMap((loss): Decision[] => {
      if (loss.kind !== "miscited") return [];
      const ruling: Ruling = {
        action: "drop",
        reasonCategory: "unsupported_evidence",
        reason: loss.reason,
        mergeCandidates: [],
      };
      return [{ ...decisionOf(loss.candidate, ruling), droppedSubject: "candidate" }];
    }),
  ];
  const mergedInto = (id: string): string[] =>
    decisions.filter(({ action, mergeCandidates }) => action === "merge" && mergeCandidates[0] === id)
      .flatMap(({ candidateId }) => [candidateId, ...mergedInto(candidateId)]);
  return decisions.map((row) =>
    row.action === "report" ? { ...row, mergeCandidates: mergedInto(row.candidateId) } : row
  );
}

function findingOf(candidate: Judged, { candidateId, ...synthesisDecision }: Decision): Finding {
  const { digest, severity, file, line, summary, failureScenario, evidence, evidenceRefs, lens: { key, title } } =
    candidate;
  const verdict = candidate.verdict as Finding["verdict"];
  const claim = { severity, file, line, summary, failureScenario, evidence, verdict, evidenceRefs };
  return { candidateId, candidateDigest: digest, ...claim, lens: { key, title }, synthesisDecision };
}

function coverageOf({ change, shards, read, losses }: Review): ReviewResult["coverage"] {
  const seen = new Set([...read].flatMap(({ files }) => files));
  const missed = new Set(losses.flatMap((loss) => loss.kind === "unread" ? loss.shard.files : []));
  return {
    shards: shards.length,
    reviewed: change.files.filter((file) => !missed.has(file)).map(({ path }) => path),
    skipped: [
      ...change.files.filter((file) => missed.has(file))
        .map((file) => ({ path: file.path, reason: seen.has(file) ? "partly_reviewed" : "agent_failed" })),
      ...change.dropped.map(({ path, rule }) => ({ path, reason: rule })),
    ],
  };
}

function statsOf({ counts, digests, judged, losses }: Review, decisions: Decision[]): ReviewStats {
  const ruled = (category: Ruling["reasonCategory"]): number =>
    decisions.filter(({ reasonCategory }) => reasonCategory === category).length;
  return {
    finders: counts.finders,
    candidates: digests.size,
    verified: judged.length,
    refuted: judged.filter(({ verdict }) => verdict === "REFUTED").length,
    reported: ruled("material"),
    verifierAttempts: counts.verifiers,
    normalizedRefs: counts.normalizedRefs,
    repairedCitations: counts.repairs,
    refDrops: ruled("unsupported_evidence"),
    unverified: losses.filter(({ kind }) => kind === "unjudged" || kind === "overCap").length,
    dropped: {
      duplicate: ruled("duplicate"),
      notMaterial: ruled("not_material"),
      reportCap: ruled("report_cap"),
      unsupportedEvidence: ruled("unsupported_evidence"),
      superseded: ruled("superseded"),
    },
    capped: { lenses: counts.cutLenses, candidates: counts.cutCandidates },
  };
}

/** The payload of a finished review. */
export function resultOf(review: Review, synthesis: Synthesis): ReviewResult {
  const { rulings, source } = synthesis;
  const decisions = decisionsOf(review, synthesis);
  const findings = rulings.flatMap(({ candidate, ruling }, at) =>
    ruling.action === "report" ? [findingOf(candidate, decisions[at]!)] : []
  );
  const stats = statsOf(review, decisions);
  const entries = review.losses.map(entryOf).sort((a, b) => compare(a.label, b.label));
  const total = entries.length;
  const degraded = total
    ? { refDrops: stats.refDrops, total, entries: entries.slice(0, MAX_ENTRIES), truncated: total > MAX_ENTRIES }
    : null;
  const facts = { findings, degraded, coverage: coverageOf(review), stats };
  const overview = "overview" in source && findings.length ? [source.overview] : [];
  return {
    level: review.level.name,
    provenance: provenanceOf(review.change),
    summary: [headline(facts), ...caveats(facts), ...overview].join(" "),
    ...facts,
    synthesis: "overview" in source
      ? { mode: "agent", fallbackReason: null, decisions }
      : { mode: "script_fallback", fallbackReason: source.fallbackReason, decisions },
  };
}
