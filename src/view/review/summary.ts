import { counted } from "../../base/text.ts";
import { type ReviewResult, SEVERITIES } from "./payload.ts";

type Facts = Pick<ReviewResult, "findings" | "degraded" | "coverage" | "stats">;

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
  const { findings, coverage: { reviewed }, stats } = facts;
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
