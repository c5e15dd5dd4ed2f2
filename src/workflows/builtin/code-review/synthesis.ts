import type { Ruling } from "../../../view/review/payload.ts";
import { byImportance, type Judged } from "./candidates.ts";
import { synthesisPrompt } from "./prompts.ts";
import { ask, type Review } from "./review.ts";
import { synthesisOf } from "./schemas.ts";

/** The editor sees this many candidates, far more than can be reported. The rest are left to the cap. */
const MAX_EDITED = 100;

/** What the editor decides for one candidate. */
interface Choice {
  candidateId: string;
  action: Ruling["action"];
  reason: string;
  coveredBy: string | null;
}

type Edit = { decisions: Choice[]; summary: string };

/** A ruling on every candidate that was not refuted, the most important first. */
export interface Synthesis {
  rulings: { candidate: Judged; ruling: Ruling }[];
  /** The editor's overview, or else why the script decided alone. */
  source: { overview: string } | { fallbackReason: string };
}

/** Why an edit cannot be used. Above all, it must not make a serious finding vanish. */
function flawIn(decisions: Choice[], candidates: Judged[]): string | undefined {
  const reported = candidates.filter(({ id }) => decisions.some((d) => d.candidateId === id && d.action === "report"));
  for (const { id, severity, verdict } of candidates) {
    const own = decisions.filter(({ candidateId }) => candidateId === id);
    if (own.length !== 1) return `decided ${id} ${own.length} times`;
    const { action, coveredBy } = own[0]!;
    if (action === "report") continue;
    if (action === "drop" && coveredBy === null) {
      if (verdict === "CONFIRMED" && severity <= "P1") return `dropped ${id}, a confirmed ${severity}`;
      continue;
    }
    const cover = reported.find((other) => other.id === coveredBy);
    if (!cover) return `folded ${id} into no reported candidate`;
    if (cover.severity > severity) return `folded ${id} into a less severe candidate`;
  }
}

async function edit(review: Review, candidates: Judged[]): Promise<Edit | string> {
  if (!candidates.length) return "No candidate was left to decide on.";
  const outcome = await ask<Edit>(review, synthesisPrompt(review, candidates), {
    key: "synthesis",
    label: "synthesis",
    phase: "Report",
    effort: review.level.efforts.judge,
    schema: synthesisOf(candidates.map(({ id }) => id)),
  });
  if ("failure" in outcome) return `The synthesis agent failed: ${outcome.failure.message}`;
  const flaw = flawIn(outcome.value.decisions, candidates);
  return flaw ? `The synthesis agent ${flaw}.` : outcome.value;
}

function rulingOf({ action, reason, coveredBy }: Choice): Ruling {
  if (action === "report") return { action, reasonCategory: "material", reason, mergeCandidates: [] };
  if (coveredBy === null) return { action, reasonCategory: "not_material", reason, mergeCandidates: [] };
  return {
    action,
    reasonCategory: action === "merge" ? "duplicate" : "superseded",
    reason,
    mergeCandidates: [coveredBy],
  };
}

/** Has an agent merge and weigh the verified candidates; without a usable answer, all are reported. Then caps them. */
export async function synthesize(review: Review): Promise<Synthesis> {
  const { maxFindings } = review.level;
  const standing = review.judged.filter(({ verdict }) => verdict !== "REFUTED").sort(byImportance);
  const edited = await edit(review, standing.slice(0, MAX_EDITED));
  const choices = typeof edited === "string" ? [] : edited.decisions;
  let reported = 0;
  const rulings = standing.map((candidate) => {
    const ruling = rulingOf(
      choices.find(({ candidateId }) => candidateId === candidate.id) ??
        { candidateId: candidate.id, action: "report", reason: "Its verifier did not refute it.", coveredBy: null },
    );
    if (ruling.action !== "report" || ++reported <= maxFindings) return { candidate, ruling };
    const reason =
      `A ${candidate.verdict.toLowerCase()} ${candidate.severity}, past the cap of ${maxFindings} findings.`;
    return { candidate, ruling: { ...ruling, action: "drop", reasonCategory: "report_cap", reason } satisfies Ruling };
  });
  return { rulings, source: typeof edited === "string" ? { fallbackReason: edited } : { overview: edited.summary } };
}
