import { Buffer } from "node:buffer";
import { PRODUCT, VERSION } from "../../base/product.ts";
import type { Finding, ReviewResult, Severity } from "./payload.ts";
import { caveats, headline, isIncomplete } from "./summary.ts";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const LEVELS: Record<Severity, string> = { P0: "error", P1: "error", P2: "warning", P3: "note" };

/** Even in plain text, SARIF reads brackets as a link and braces as a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/[[\]]|\\(?=\\*[[\]])/g, "\\$&").replace(/[{}]/g, "$&$&") };
}

function locations(path: string, line: number | null): object[] {
  // The round trip through UTF-8 replaces a lone surrogate, which no URI can hold.
  const uri = Buffer.from(path).toString().split("/").map(encodeURIComponent).join("/");
  const region = line === null ? {} : { region: { startLine: line } };
  return [{ physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, ...region } }];
}

function resultOf(finding: Finding, path: string): object {
  const { candidateId, severity, line, summary, failureScenario, evidence, verdict, evidenceRefs, lens } = finding;
  return {
    ruleId: lens.key,
    level: LEVELS[severity],
    message: message(`${summary}\n\nHow it fails: ${failureScenario}\n\n${verdict}: ${evidence}`),
    locations: locations(path, line),
    properties: { candidateId, severity, verdict, evidenceRefs },
  };
}

/** A review as a SARIF 2.1.0 log. `pathOf` gives a file's path from the top of the repository. */
export function reviewSarif(review: ReviewResult, pathOf: (file: string) => string): object {
  const { level, summary, findings, degraded, coverage, provenance, stats } = review;
  const lenses = new Map(findings.map(({ lens }) => [lens.key, lens.title]));
  const rules = [...lenses].map(([id, title]) => ({ id, shortDescription: message(title) }));
  const notifications = [
    ...isIncomplete(review) ? [{ level: "error", message: message(headline(review)) }] : [],
    ...caveats(review).map((caveat) => ({ level: "warning", message: message(caveat) })),
    ...(degraded?.entries ?? []).map(({ label, reason }) => ({
      level: "error",
      message: message(`${label}: ${reason}`),
    })),
    ...coverage.skipped.map(({ path, reason }) => ({
      level: "note",
      message: message(`Not reviewed in full (${reason}).`),
      locations: locations(pathOf(path), null),
    })),
  ];
  return {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [{
      tool: { driver: { name: PRODUCT, version: VERSION, rules } },
      invocations: [{ executionSuccessful: !isIncomplete(review), toolExecutionNotifications: notifications }],
      results: findings.map((finding) => resultOf(finding, pathOf(finding.file))),
      properties: { level, summary, provenance, stats },
    }],
  };
}
