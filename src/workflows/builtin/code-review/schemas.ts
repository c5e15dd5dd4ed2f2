import type { FileChange } from "../../../script/globals.ts";
import { SEVERITIES } from "../../../view/review/payload.ts";
import { PROSE, record } from "../prompting.ts";

const choice = (values: readonly string[]): object => ({ type: "string", enum: values });
const SEVERITY = choice(SEVERITIES);

/** The scope's answer. Neither it nor a finder's has an upper bound, so that what a cap cuts can be counted. */
export const LENSES = record({
  lenses: { type: "array", minItems: 1, items: record({ key: PROSE, title: PROSE, focus: PROSE }) },
});

/** A finder's answer. */
export const CLAIMS = record({
  candidates: {
    type: "array",
    items: record({
      file: PROSE,
      line: { type: ["integer", "null"] },
      summary: PROSE,
      failureScenario: PROSE,
      severity: SEVERITY,
      evidenceRefs: { type: "array", items: PROSE },
    }),
  },
});

/** A verifier's answer. Its reasoning comes before its verdict. */
export const VERDICT = record({
  evidence: PROSE,
  verdict: choice(["CONFIRMED", "PLAUSIBLE", "REFUTED"]),
  severity: SEVERITY,
});

/** A place that exists in one of these files. So a repair that stays wrong is a failed agent, which a resume retries. */
export function placeIn(files: FileChange[]): object {
  const places = files.map(({ path, lineCount }) =>
    record({
      file: choice([path]),
      line: lineCount ? { type: ["integer", "null"], minimum: 1, maximum: lineCount } : { type: "null" },
    })
  );
  return places.length === 1 ? places[0]! : { anyOf: places };
}

/** The synthesis of the candidates with these ids. */
export function synthesisOf(ids: string[]): object {
  const decision = record({
    candidateId: choice(ids),
    reason: PROSE,
    action: choice(["report", "merge", "drop"]),
    coveredBy: { type: ["string", "null"] },
  });
  return record({ decisions: { type: "array", items: decision }, summary: PROSE });
}
