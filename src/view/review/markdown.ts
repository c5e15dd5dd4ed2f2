import { inert } from "../../base/text.ts";
import type { Finding, ReviewResult } from "./payload.ts";
import { caveats, headline, overviewOf } from "./summary.ts";

/** Part of a word that a forge would turn into a link, a mention or a reference, even with its punctuation escaped. */
const LINKABLE = /:\/\/|www\.|@[\w-]|#\d|\bgh-\d/i;

function oneLine(text: string): string {
  return inert(text.replace(/\s+/g, " ").trim());
}

/** `text` as a code span that it cannot close. */
export function code(text: string): string {
  const line = oneLine(text);
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest ? `${fence} ${line} ${fence}` : `${fence}${line || " "}${fence}`;
}

/** `text` as words for the middle of a line. Its code spans stay code; nothing else in it is markup. */
export function prose(text: string): string {
  const tokens = oneLine(text.replace(/```\w*\n([^`]+)```/g, "`$1`")).match(/`[^`]+`|[^` ]+|[` ]/g) ?? [];
  let followsCode = false;
  return tokens.map((token) => {
    const span = /^`(.+)`$/.exec(token)?.[1] ?? (LINKABLE.test(token) ? token : undefined);
    // Two spans that touch would read as one longer fence.
    const gap = followsCode && span !== undefined ? " " : "";
    followsCode = span !== undefined;
    return span === undefined ? token.replace(/[\\`*_~[\]<>&|#$!]/g, "\\$&") : gap + code(span);
  }).join("");
}

const MAX_LISTED = 50;

function list(title: string, items: string[], total = items.length): string[] {
  const shown = items.slice(0, MAX_LISTED);
  const rest = total > shown.length ? [`and ${total - shown.length} more`] : [];
  return total ? [`### ${title}`, [...shown, ...rest].map((item) => `- ${item}`).join("\n")] : [];
}

function section(finding: Finding, at: number, pathOf: (file: string) => string): string[] {
  const { severity, file, line, summary, failureScenario, evidence, verdict, lens } = finding;
  return [
    `### ${at + 1}. ${severity} ${code(pathOf(file) + (line === null ? "" : `:${line}`))}`,
    `**Defect:** ${prose(summary)}`,
    `**How it fails:** ${prose(failureScenario)}`,
    `**${verdict === "CONFIRMED" ? "Confirmed" : "Plausible, not confirmed"}:** ${prose(evidence)}`,
    `Lens: ${prose(lens.title)}`,
  ];
}

/** A review as GitHub-flavoured Markdown. `pathOf` gives a file's path from the top of the repository. */
export function reviewMarkdown(review: ReviewResult, pathOf: (file: string) => string): string {
  const { level, findings, degraded, coverage, synthesis, provenance } = review;
  const [lead, limits] = [headline(review), caveats(review)];
  const overview = overviewOf(review);
  const capped = synthesis.decisions.filter(({ reasonCategory }) => reasonCategory === "report_cap");
  const base = provenance.diffBaseRef === null ? "" : `, since ${code(provenance.diffBaseRef)}`;
  const blocks = [
    "## Code review",
    `**${prose(lead)}**`,
    ...limits.length ? [["> [!WARNING]", ...limits.map((limit) => `> ${prose(limit)}`)].join("\n")] : [],
    ...overview ? [`Overview: ${prose(overview)}`] : [],
    ...findings.flatMap((finding, at) => section(finding, at, pathOf)),
    ...list(
      "Past the cap on findings",
      capped.map((row) => `${code(pathOf(row.droppedFile!))}: ${prose(row.droppedClaim!)}`),
    ),
    ...list(
      "Left undone",
      (degraded?.entries ?? []).map(({ label, reason, dropped: { claim } }) =>
        `${code(label)}: ${prose(reason)}${claim === null ? "" : ` The unchecked claim: ${prose(claim)}`}`
      ),
      degraded?.total,
    ),
    ...list(
      "Not reviewed in full",
      coverage.skipped.map(({ path, reason }) => `${code(pathOf(path))}: ${prose(reason.replaceAll("_", " "))}`),
    ),
    "---",
    `Level ${level}${base}, at ${code(provenance.sourceSnapshotId)}`,
  ];
  return `${blocks.join("\n\n")}\n`;
}
