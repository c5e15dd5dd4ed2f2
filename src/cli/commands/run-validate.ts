import { counted } from "../../base/text.ts";
import type { RunRequest } from "../../run/request.ts";
import { validateRun, type ValidationRecord } from "../../run/validate.ts";
import type { EvidenceSummary } from "../../workspace/evidence-types.ts";
import { type PlainFlags, printAs } from "../output.ts";

function evidenceLines({ gated, reason, allowedFileRefs, allowedEvidenceRefs, dropped }: EvidenceSummary): string[] {
  const readable = `${counted(allowedFileRefs, "file")} to review, ${counted(allowedEvidenceRefs.length, "ref")}`;
  return [
    gated ? `evidence is gated, so a launch would be refused: ${reason}` : `evidence is open: ${readable}`,
    ...dropped.map(({ path, rule }) => `not read (${rule}): ${JSON.stringify(path)}`),
  ];
}

function linesOf(record: ValidationRecord): string[] {
  const { workflowName, status, dialect, agentCallSites, schemaCallSites, keyedCallSites } = record;
  const sites = counted(agentCallSites, "agent call site");
  return [
    `${workflowName} is ${status} (${dialect}): ${sites}, ${schemaCallSites} with a schema, ${keyedCallSites} with a key`,
    ...record.warnings.map((warning) => `warning: ${warning}`),
    ...record.obstacles.map((obstacle) => `a launch would be refused: ${obstacle}`),
    ...record.evidence ? evidenceLines(record.evidence) : [],
  ].map((line) => `[validate] ${line}`);
}

/** `run --validate`. */
export async function runValidate(request: RunRequest, flags: PlainFlags & { strict?: true }): Promise<number> {
  const record = await validateRun(request, { strict: flags.strict });
  printAs(flags, record, linesOf);
  return record.status === "valid" ? 0 : 1;
}
