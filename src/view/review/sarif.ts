import { Buffer } from "node:buffer";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { lineHash } from "./line-hash.ts";
import type { Finding, ReviewResult, Severity } from "./payload.ts";
import { caveats, headline, isIncomplete } from "./summary.ts";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const LEVELS: Record<Severity, string> = { P0: "error", P1: "error", P2: "warning", P3: "note" };

/** An alert is known by its rule. Lenses and severities are a model's choice and differ between runs, so there is one. */
const RULE = {
  id: "code-review/defect",
  name: "Defect",
  shortDescription: { text: "Defect found in review" },
  fullDescription: { text: "One agent found this defect in the change, and another, on its own, could not refute it." },
  help: {
    text: "The message says how the code fails and what the verifier checked. CONFIRMED means that it traced the " +
      "failure, and PLAUSIBLE that the trigger rests on something that it could not see. Models can be wrong: check " +
      "the scenario before you act on it.",
  },
  defaultConfiguration: { level: "warning" },
};

/** Even in plain text, SARIF reads brackets as a link and braces as a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replace(/[[\]]|\\(?=\\*[[\]])/g, "\\$&").replace(/[{}]/g, "$&$&") };
}

function locations(path: string, line: number | null): object[] {
  // The round trip through UTF-8 replaces a lone surrogate, which no URI can hold.
  const uri = Buffer.from(path).toString().split("/").map(encodeURIComponent).join("/");
  return [{
    physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: line ?? 1 } },
  }];
}

function resultOf(finding: Finding, path: string, source: string): object {
  const { candidateId, severity, line, summary, failureScenario, evidence, verdict, evidenceRefs, lens } = finding;
  return {
    ruleId: RULE.id,
    level: LEVELS[severity],
    message: message(`${summary}\n\nHow it fails: ${failureScenario}\n\n${verdict}: ${evidence}`),
    locations: locations(path, line),
    partialFingerprints: { primaryLocationLineHash: lineHash(source, line ?? 1) },
    properties: { candidateId, severity, verdict, evidenceRefs, lens },
  };
}

/** A review as a SARIF 2.1.0 log. `pathOf` gives a file's path from the top of the repository. */
export function reviewSarif(
  review: ReviewResult,
  pathOf: (file: string) => string,
  read: (path: string) => string | undefined,
): object {
  const { level, summary, findings, degraded, coverage, provenance, stats } = review;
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
      tool: { driver: { name: PRODUCT, version: VERSION, rules: [RULE] } },
      invocations: [{ executionSuccessful: !isIncomplete(review), toolExecutionNotifications: notifications }],
      results: findings.map((finding) => resultOf(finding, pathOf(finding.file), read(pathOf(finding.file)) ?? "")),
      properties: { level, summary, provenance, stats },
    }],
  };
}
