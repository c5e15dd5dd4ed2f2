import { inert } from "../../base/text.ts";
import type { ReviewResult } from "./payload.ts";
import { caveats, headline, overviewOf } from "./summary.ts";

/** A review for a terminal or a log. `pathOf` gives a file's path from the top of the repository. */
export function reviewText(review: ReviewResult, pathOf: (file: string) => string): string {
  const { findings, degraded, coverage } = review;
  const blocks = [
    ...findings.map(({ severity, file, line, summary, failureScenario, verdict, evidence }) => [
      `${severity} ${pathOf(file)}${line === null ? "" : `:${line}`}: ${summary}`,
      `   How it fails: ${failureScenario}`,
      `   ${verdict === "CONFIRMED" ? "Confirmed" : "Plausible, not confirmed"}: ${evidence}`,
    ]),
    overviewOf(review) ? [`Overview: ${overviewOf(review)}`] : [],
    (degraded?.entries ?? []).map(({ label, reason }) => `Left undone: ${label}: ${reason}`),
    coverage.skipped.map(({ path, reason }) => `Skipped: ${pathOf(path)} (${reason})`),
    [headline(review), ...caveats(review)],
  ];
  // Each text stays on its line, and cannot form one of the commands that a CI runner reads from a log.
  const shown = (line: string): string => inert(line.replace(/\s*[\r\n]\s*/g, " ").replaceAll("##[", "## ["));
  return `${blocks.filter((lines) => lines.length).map((lines) => lines.map(shown).join("\n")).join("\n\n")}\n`;
}
