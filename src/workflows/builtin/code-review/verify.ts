import { counted } from "../../../base/text.ts";
import type { ScriptGlobals } from "../../../script/globals.ts";
import { fail, forAll } from "../outcomes.ts";
import { fileHeading, showBlocks } from "./blocks.ts";
import { bySeverity, type Candidate, isSameClaim, type Judged, type Verdict } from "./candidates.ts";
import type { Citation } from "./citations.ts";
import { repairPrompt, verifierPrompt } from "./prompts.ts";
import { ask, type Review } from "./review.ts";
import { placeIn, VERDICT } from "./schemas.ts";

declare const budget: ScriptGlobals["budget"];
declare const parallel: ScriptGlobals["parallel"];

const OVER_CAP = "The run's cap on agents left none to check it.";

/** A verdict rests on more than its excerpt, so its key holds the shard's digest: any edit there asks for a new one. */
function callFor(stage: "repair" | "verify", { id, file, line, shard }: Candidate): { key: string; label: string } {
  return { key: `${stage}:${shard.id}:${id}`, label: `${stage} ${file}${line === null ? "" : `:${line}`}` };
}

function overCap(review: Review, stage: "repair" | "verify", candidate: Candidate): never[] {
  review.losses.push({ kind: "overCap", stage, label: callFor(stage, candidate).label, reason: OVER_CAP, candidate });
  return [];
}

async function repair(review: Review, candidate: Candidate, problem: string, phase: string): Promise<Candidate[]> {
  const { index, level, change: { refPolicy } } = review;
  const file = index.fileNamed(candidate.file);
  const files = file ? [file] : candidate.shard.files;
  const places = file
    ? showBlocks(index.excerpt(index.cite(file.path, candidate.line)))
    : files.map(fileHeading).join("\n");
  const call = callFor("repair", candidate);
  const options = { ...call, phase, effort: level.efforts.find, schema: placeIn(files) };
  const outcome = await ask<Omit<Citation, "evidenceRefs">>(
    review,
    repairPrompt(review, candidate, problem, places),
    options,
  );
  if ("value" in outcome) {
    review.counts.repairs++;
    return [{ ...candidate, ...index.cite(outcome.value.file, outcome.value.line) }];
  }
  const { failure } = outcome;
  const reason = `A citation is false (${problem}), and its repair failed: ${failure.message}`;
  if (refPolicy === "strict") {
    const remedy = "Resume to try the repair again. A new run with --ref-policy lenient drops such a candidate.";
    fail({ code: failure.code, message: `${reason}\n${remedy}` });
  }
  review.losses.push({ kind: "miscited", stage: "repair", label: call.label, reason, candidate, failure });
  return [];
}

/** The candidates whose citations exist, after at most `maxRepairs` repairs. */
async function soundlyCited(review: Review, all: Candidate[], maxRepairs: number, phase: string): Promise<Candidate[]> {
  let repairs = 0;
  const sound = await forAll(all, async (candidate) => {
    const checked = review.index.check(candidate);
    if ("problem" in checked) {
      if (++repairs > maxRepairs) return overCap(review, "repair", candidate);
      return await repair(review, candidate, checked.problem, phase);
    }
    review.counts.normalizedRefs += checked.normalizedRefs;
    return [{ ...candidate, ...checked.citation }];
  });
  return sound.flat();
}

function withoutDuplicates(review: Review, candidates: Candidate[]): Candidate[] {
  const distinct: Candidate[] = [];
  const byFile = new Map<string, Candidate[]>();
  const peersOf = ({ file }: Candidate): Candidate[] => byFile.get(file) ?? byFile.set(file, []).get(file)!;
  for (const earlier of review.judged) peersOf(earlier).push(earlier);
  for (const candidate of candidates) {
    const original = peersOf(candidate).find((peer) => isSameClaim(peer, candidate));
    if (original) review.duplicates.push({ candidate, of: original });
    else for (const list of [distinct, peersOf(candidate)]) list.push(candidate);
  }
  return distinct;
}

async function judge(review: Review, candidate: Candidate, phase: string): Promise<Judged[]> {
  const prompt = verifierPrompt(review, candidate, showBlocks(review.index.excerpt(candidate)));
  const call = callFor("verify", candidate);
  review.counts.verifiers++;
  const outcome = await ask<Verdict>(review, prompt, {
    ...call,
    phase,
    effort: review.level.efforts.judge,
    schema: VERDICT,
  });
  if ("value" in outcome) return [{ ...candidate, ...outcome.value }];
  const { failure } = outcome;
  review.losses.push({
    kind: "unjudged",
    stage: "verify",
    label: call.label,
    reason: failure.message,
    candidate,
    failure,
  });
  return [];
}

/**
 * Checks citations, merges duplicates and gets a verdict on each candidate that is left. It leaves `reserved` agents
 * for later stages; if the rest are too few, the least severe candidates go unchecked.
 */
export async function verify(review: Review, found: Candidate[], phase: string, reserved: number): Promise<void> {
  const { counts, digests, losses } = review;
  const spare = (): number => budget.maxAgentCalls - counts.agents - reserved;
  const earlierLosses = losses.length;
  const fresh = found.filter(({ digest }) => digests.size < digests.add(digest).size).sort(bySeverity);
  const distinct = withoutDuplicates(review, await soundlyCited(review, fresh, spare() / 2, phase));
  const verdicts = await forAll(
    distinct,
    async (candidate) => spare() > 0 ? await judge(review, candidate, phase) : overCap(review, "verify", candidate),
  );
  review.judged.push(...verdicts.flat());

  // No agent failed, so only a dropped item makes the run's own status say that it is partial.
  const unchecked = losses.slice(earlierLosses).filter(({ kind }) => kind === "overCap").length;
  const message = `The cap on agents left ${counted(unchecked, "candidate")} unchecked.`;
  if (unchecked) await parallel([() => Promise.reject(new Error(message))]);
}
