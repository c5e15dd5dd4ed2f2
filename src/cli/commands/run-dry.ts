import { counted } from "../../base/text.ts";
import { dryRun, type DryRunRecord } from "../../run/dry-run.ts";
import type { RunRequest } from "../../run/request.ts";
import { type PlainFlags, printAs } from "../output.ts";

function linesOf(record: DryRunRecord): string[] {
  const { workflowName, status, phases, logs, warnings, problems, obstacles, crash } = record;
  const agents = counted(record.agentCount, "agent");
  return [
    ...phases.map((phase) => `phase ${phase.title}: ${counted(phase.agentCount, "agent")}`),
    ...logs.map((message) => `log: ${message}`),
    ...warnings.map((warning) => `warning: ${warning}`),
    ...problems.map((problem) => `problem: ${problem}`),
    ...obstacles.map((obstacle) => `a launch would be refused: ${obstacle}`),
    ...crash ? [`crash (${crash.reason}): ${crash.error}`] : [],
    `${workflowName} ${status} after ${agents}. The answers were placeholders: this is no result.`,
  ].map((line) => `[dry-run] ${line.replaceAll("\n", " ")}`);
}

/** `run --dry-run`. A problem fails it, as a crash does; a warning does not. */
export async function runDry(request: RunRequest, flags: PlainFlags): Promise<number> {
  const record = await dryRun(request);
  printAs(flags, record, linesOf);
  return record.crash || record.problems.length ? 1 : 0;
}
