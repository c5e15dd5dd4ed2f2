import type { Effort, ScriptGlobals } from "../../../script/globals.ts";
import { type Failure, forAll } from "../outcomes.ts";
import { bySeverity, type Candidate, type Claim, type Lens, type Shard } from "./candidates.ts";
import { finderPrompt, nextLensPrompt, scopePrompt, sweepPrompt } from "./prompts.ts";
import { ask, type Loss, type Review } from "./review.ts";
import { CLAIMS, LENSES } from "./schemas.ts";

declare const hash: ScriptGlobals["hash"];

const SWEEP: Lens = { key: "sweep", title: "Final sweep", focus: "What the other lenses missed" };

/** A provider's cache is one conversation's own, so lenses that share a thread pay for the diff once. */
const LENSES_IN_A_THREAD = 3;

/** Failures that a resume would meet again. After any other, it would change the thread under the later lenses. */
const LASTING = ["workflow_agent_terminal", "workflow_agent_skipped"];

interface Search {
  stage: "find" | "sweep";
  lens: Lens;
  prompt: string;
  effort: Effort;
  thread?: string;
}

function unread(review: Review, shard: Shard, stage: Loss["stage"], label: string, failure: Failure): never[] {
  review.losses.push({ kind: "unread", stage, label, reason: failure.message, shard, failure });
  return [];
}

/** Gives each lens a key of its own, spelled so that it can be part of an agent's key or a rule's id. */
function withDistinctKeys(lenses: Lens[]): Lens[] {
  const taken = new Set([SWEEP.key]);
  return lenses.map((lens) => {
    const stem = lens.key.toLowerCase().match(/[a-z0-9]+/g)?.join("-").slice(0, 40) ?? "lens";
    let key = stem;
    for (let serial = 2; taken.has(key); serial++) key = `${stem}-${serial}`;
    taken.add(key);
    return { ...lens, key };
  });
}

/** The lenses for one shard; none if its scope failed. */
export async function chooseLenses(review: Review, shard: Shard): Promise<Lens[]> {
  const { maxLenses, efforts } = review.level;
  const label = `scope ${shard.name}`;
  const options = { key: `scope:${shard.id}`, label, phase: "Scope", effort: efforts.scope, schema: LENSES };
  const outcome = await ask<{ lenses: Lens[] }>(review, scopePrompt(review, shard), options);
  if ("failure" in outcome) return unread(review, shard, "scope", label, outcome.failure);
  const { lenses } = outcome.value;
  review.counts.cutLenses += Math.max(0, lenses.length - maxLenses);
  return withDistinctKeys(lenses.slice(0, maxLenses));
}

function finderLabel(shard: Shard, lens: Lens): string {
  return `find:${lens.key} ${shard.name}`;
}

async function search(
  review: Review,
  shard: Shard,
  { stage, lens, prompt, effort, thread }: Search,
): Promise<Candidate[] | Failure> {
  const { counts, level: { maxCandidates } } = review;
  const [label, phase] = stage === "find" ? [finderLabel(shard, lens), "Find"] : [`sweep ${shard.name}`, "Sweep"];
  counts.finders++;
  const options = { key: `find:${shard.id}:${lens.key}`, label, phase, effort, thread, schema: CLAIMS };
  const outcome = await ask<{ candidates: Claim[] }>(review, prompt, options);
  if ("failure" in outcome) return unread(review, shard, stage, label, outcome.failure), outcome.failure;
  review.read.add(shard);
  const claims = outcome.value.candidates.toSorted(bySeverity);
  counts.cutCandidates += Math.max(0, claims.length - maxCandidates);
  return claims.slice(0, maxCandidates).map((claim) => {
    const digest = hash([lens.key, claim.file, claim.line, claim.summary, claim.failureScenario]);
    return { ...claim, id: `candidate_${digest.slice(-12)}`, digest, lens, shard };
  });
}

/** What one finder reports under each of these lenses, in turn. */
async function findInTurn(review: Review, shard: Shard, lenses: Lens[]): Promise<Candidate[]> {
  const effort = review.level.efforts.find;
  const candidates: Candidate[] = [];
  let thread: string | undefined;
  for (const [index, lens] of lenses.entries()) {
    const prompt = thread ? nextLensPrompt(lens) : finderPrompt(review, shard, lens);
    thread ??= `find:${shard.id}:${lens.key}`;
    const found = await search(review, shard, { stage: "find", lens, prompt, effort, thread });
    if (Array.isArray(found)) candidates.push(...found);
    else if (LASTING.includes(found.code)) thread = undefined;
    else {
      for (const left of lenses.slice(index + 1)) unread(review, shard, "find", finderLabel(shard, left), found);
      break;
    }
  }
  return candidates;
}

/** What the finders of a shard report, in the order of its lenses. The most important lenses each begin a thread. */
export async function find(review: Review, shard: Shard, lenses: Lens[]): Promise<Candidate[]> {
  const count = Math.ceil(lenses.length / LENSES_IN_A_THREAD);
  const groups = Array.from({ length: count }, (_, group) => lenses.filter((_, index) => index % count === group));
  const found = await forAll(groups, (group) => findInTurn(review, shard, group));
  return found.flat().sort((a, b) => lenses.indexOf(a.lens) - lenses.indexOf(b.lens));
}

/** What one more finder, who knows the shard's verdicts, reports. */
export async function sweep(review: Review, shard: Shard): Promise<Candidate[]> {
  const prompt = sweepPrompt(review, shard, review.judged.filter((candidate) => candidate.shard === shard));
  const found = await search(review, shard, {
    stage: "sweep",
    lens: SWEEP,
    prompt,
    effort: review.level.efforts.judge,
  });
  return Array.isArray(found) ? found : [];
}
