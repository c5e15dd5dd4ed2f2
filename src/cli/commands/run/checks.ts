import { counted } from "../../../base/text.ts";
import { dryRun, type DryRunRecord } from "../../../run/dry-run/dry-run.ts";
import { describeNeed } from "../../../run/plan/needs.ts";
import { type Outlook, validateRun, type ValidationRecord } from "../../../run/plan/validate.ts";
import type { RunRequest } from "../../../run/request.ts";
import type { EvidenceSummary } from "../../../workspace/evidence/drop-rules.ts";
import { type PlainFlags, printAs } from "../../output.ts";

function evidenceLines({ gated, reason, allowedFileRefs, allowedEvidenceRefs, dropped }: EvidenceSummary): string[] {
  const readable = `${counted(allowedFileRefs, "file")} to review, ${counted(allowedEvidenceRefs.length, "ref")}`;
  return [
    gated ? `evidence is gated, so a launch would be refused: ${reason}` : `evidence is open: ${readable}`,
    ...dropped.map(({ path, rule }) => `not read (${rule}): ${JSON.stringify(path)}`),
  ];
}

function outlookLines({ needs, notices, obstacles }: Outlook): string[] {
  return [
    ...needs.filter(({ status }) => status === "granted").map((need) => `granted: ${describeNeed(need)}`),
    ...notices.map((notice) => `notice: ${notice}`),
    ...obstacles.map((obstacle) => `a launch would be refused: ${obstacle}`),
  ];
}

function validationLines(record: ValidationRecord): string[] {
  const { workflowName, status, dialect, agentCallSites, schemaCallSites, keyedCallSites } = record;
  const sites = counted(agentCallSites, "agent call site");
  return [
    `${workflowName} is ${status} (${dialect}): ${sites}, ${schemaCallSites} with a schema, ${keyedCallSites} with a key`,
    ...record.warnings.map((warning) => `warning: ${warning}`),
    ...outlookLines(record),
    ...record.evidence ? evidenceLines(record.evidence) : [],
  ].map((line) => `[validate] ${line}`);
}

/** `run --validate`. */
export async function runValidate(request: RunRequest, flags: PlainFlags & { strict?: true }): Promise<number> {
  const record = await validateRun(request, { strict: flags.strict });
  printAs(flags, record, validationLines);
  return record.status === "valid" ? 0 : 1;
}

function dryRunLines(record: DryRunRecord): string[] {
  const { workflowName, status, phases, logs, warnings, problems, crash } = record;
  const agents = counted(record.agentCount, "agent") +
    (record.commandCount ? ` and ${counted(record.commandCount, "command")}` : "");
  return [
    ...phases.map((phase) => `phase ${phase.title}: ${counted(phase.agentCount, "agent")}`),
    ...logs.map((message) => `log: ${message}`),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...problems.map((problem) => `problem: ${problem}`),
    ...outlookLines(record),
    ...crash ? [`crash (${crash.reason}): ${crash.error}`] : [],
    `${workflowName} ${status} after ${agents}. The answers were placeholders: this is no result.`,
  ].map((line) => `[dry-run] ${line.replaceAll("\n", " ")}`);
}

/** `run --dry-run`. A problem fails it, as a crash does; a warning does not. */
export async function runDry(request: RunRequest, flags: PlainFlags): Promise<number> {
  const record = await dryRun(request);
  printAs(flags, record, dryRunLines);
  return record.crash || record.problems.length ? 1 : 0;
}
