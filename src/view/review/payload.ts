// What `code-review` returns.

/** From the most serious down. */
export const SEVERITIES = ["P0", "P1", "P2", "P3"] as const;

/** How much a defect matters. */
export type Severity = typeof SEVERITIES[number];

/** What became of a candidate, and why. */
export interface Ruling {
  action: "report" | "merge" | "drop";
  reasonCategory: "material" | "duplicate" | "not_material" | "report_cap" | "unsupported_evidence" | "superseded";
  reason: string;
  /** For a reported candidate, those merged into it; for a merged or superseded one, the one that stands for it. */
  mergeCandidates: string[];
}

/** A defect that a verifier could not refute. */
export interface Finding {
  candidateId: string;
  candidateDigest: string;
  severity: Severity;
  file: string;
  line: number | null;
  summary: string;
  failureScenario: string;
  evidence: string;
  verdict: "CONFIRMED" | "PLAUSIBLE";
  evidenceRefs: string[];
  lens: { key: string; title: string };
  synthesisDecision: Ruling;
}

/** Work that went undone. */
export interface DegradedEntry {
  /** Files that an agent failed to read, a candidate that never reached a verifier, or one whose verifier failed. */
  subject: "scope_file" | "candidate" | "verifier_result";
  stage: "scope" | "find" | "repair" | "verify" | "sweep";
  label: string;
  reason: string;
  dropped: { candidateId: string | null; file: string; claim: string | null };
}

/** A row of `synthesis.decisions`. One that is not reported says what it was. */
export interface Decision extends Ruling {
  candidateId: string;
  droppedSubject?: "candidate";
  droppedFile?: string;
  droppedClaim?: string;
}

/** The counters of a review. */
export interface ReviewStats {
  finders: number;
  candidates: number;
  /** Candidates that got a verdict, the refuted ones included. */
  verified: number;
  refuted: number;
  reported: number;
  verifierAttempts: number;
  normalizedRefs: number;
  repairedCitations: number;
  refDrops: number;
  /** Candidates whose verifier failed, or for which no agent was left. */
  unverified: number;
  dropped: Record<"duplicate" | "notMaterial" | "reportCap" | "unsupportedEvidence" | "superseded", number>;
  /** What the level's caps cut before it was looked at. */
  capped: { lenses: number; candidates: number };
}

/** The result of a review. */
export interface ReviewResult {
  level: "high" | "xhigh";
  provenance: {
    sourceSnapshotId: string;
    contextHash: string;
    allowedEvidenceIndexDigest: string;
    diffBaseRef: string | null;
    truncation: { raw: string };
  };
  summary: string;
  findings: Finding[];
  degraded: { refDrops: number; total: number; entries: DegradedEntry[]; truncated: boolean } | null;
  coverage: { shards: number; reviewed: string[]; skipped: { path: string; reason: string }[] };
  synthesis: { mode: "agent" | "script_fallback"; fallbackReason: string | null; decisions: Decision[] };
  stats: ReviewStats;
}
