import { counted } from "../../../base/text.ts";
import type { ScriptGlobals } from "../../../script/globals.ts";
import type { ReviewResult } from "../../../view/review/payload.ts";
import { caveats } from "../../../view/review/summary.ts";
import { fail, forAll } from "../outcomes.ts";
import { quoted, shortHash } from "../prompting.ts";
import { type Block, showBlocks } from "./blocks.ts";
import type { Shard } from "./candidates.ts";
import { EvidenceIndex } from "./citations.ts";
import { chooseLenses, find, sweep } from "./find.ts";
import { levelOf, type ReviewArgs } from "./levels.ts";
import { DEFAULT_REQUEST } from "./prompts.ts";
import { resultOf } from "./result.ts";
import type { Review } from "./review.ts";
import { shardsWithin } from "./shards.ts";
import { synthesize } from "./synthesis.ts";
import { verify } from "./verify.ts";

declare const args: ReviewArgs;
declare const budget: ScriptGlobals["budget"];
declare const changeEvidence: ScriptGlobals["changeEvidence"];
declare const log: ScriptGlobals["log"];
declare const phase: ScriptGlobals["phase"];

export const meta = {
  name: "code-review",
  description: "Review the whole current change, and report the defects that survive an independent check",
  whenToUse: "Before a commit or a merge: the working tree, or with diffBaseRef a branch",
  dialect: "ultracode",
  phases: [
    { title: "Scope", detail: "choose the lenses for each shard of the change" },
    { title: "Find", detail: "one finder for each lens and shard" },
    { title: "Verify", detail: "one verifier for each distinct candidate" },
    { title: "Sweep", detail: "look for what the finders missed, and verify it" },
    { title: "Report", detail: "merge, rank and summarize" },
  ],
};

function shardOf(blocks: Block[]): Shard {
  const files = [...new Set(blocks.map(({ file }) => file))];
  const { file: { path }, index } = blocks[0]!;
  const evidence = quoted("diff", showBlocks(blocks));
  const name = `${path}${index ? ` (from block ${index + 1})` : ""}${files.length > 1 ? ` +${files.length - 1}` : ""}`;
  return { id: shortHash([index, evidence]), name, files, evidence };
}

/** Reads the change, and refuses it if there is nothing to review or too much. */
async function begin(): Promise<Review> {
  const level = levelOf(args.level);
  const change = await changeEvidence({ diffBaseRef: args.diffBaseRef });
  const fit = change.reason ? { refusal: change.reason } : shardsWithin(change.files, level, budget.maxAgentCalls);
  if ("refusal" in fit) fail({ code: "workflow_input_invalid", message: fit.refusal });
  const unread = change.dropped.length ? `; ${change.dropped.length} more will not be read` : "";
  log(`Reviewing ${counted(change.files.length, "file")} in ${counted(fit.shards.length, "shard")}${unread}.`);
  return {
    request: args.prompt ?? DEFAULT_REQUEST,
    level,
    change,
    index: new EvidenceIndex(fit.shards.flat()),
    shards: fit.shards.map(shardOf),
    read: new Set(),
    digests: new Set(),
    judged: [],
    duplicates: [],
    losses: [],
    counts: { agents: 0, finders: 0, verifiers: 0, normalizedRefs: 0, repairs: 0, cutLenses: 0, cutCandidates: 0 },
  };
}

/** Callers take an empty `findings` for a pass. So it is not returned if an agent failed or every candidate was lost. */
function refuseFalsePass({ losses, judged }: Review, result: ReviewResult): void {
  if (result.findings.length) return;
  for (const loss of losses) {
    if (loss.kind === "overCap" || (loss.kind === "miscited" && judged.length)) continue;
    const message = [
      "The review is incomplete, so its lack of findings means nothing.",
      ...caveats(result),
      `Resume it to run only what failed. ${loss.label}: ${loss.reason}`,
    ];
    fail({ code: loss.failure.code, message: message.join(" ") });
  }
}

/** Scope, find, verify, sweep and report. */
export async function run(): Promise<ReviewResult> {
  const review = await begin();
  const { shards, level } = review;

  phase("Scope");
  let isFinding = false;
  const found = await forAll(shards, async (shard) => {
    const lenses = await chooseLenses(review, shard);
    if (!isFinding) phase("Find");
    isFinding = true;
    return find(review, shard, lenses);
  });

  const toSweep = level.hasSweep ? shards.filter((shard) => review.read.has(shard)) : [];
  phase("Verify");
  await verify(review, found.flat(), "Verify", toSweep.length + 1);
  if (toSweep.length) {
    phase("Sweep");
    await verify(review, (await forAll(toSweep, (shard) => sweep(review, shard))).flat(), "Sweep", 1);
  }

  phase("Report");
  const result = resultOf(review, await synthesize(review));
  refuseFalsePass(review, result);
  return result;
}
