import { statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { hasCode, invalidInput } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { seemsRunning } from "../../jobs/runs.ts";
import { progressSize, readLines } from "../../jobs/workflow/progress-log.ts";
import { runNamed } from "../../jobs/workflow/run-named.ts";
import { runFiles } from "../../journal/layout.ts";
import { resultOf } from "../../journal/values.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { inspectionLines } from "../../view/inspection-lines.ts";
import { renderReport } from "../../view/report/page.ts";
import { verdictOf } from "../../view/report/verdict.ts";
import { promptOf, readAccount, type RunAccount } from "../../view/stored/account.ts";
import { inspectAgent } from "../../view/stored/inspection.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { STORED_RUN_FLAGS } from "../table/shared.ts";
import type { REPORT_FLAGS } from "../table/views.ts";

/** What the journal says of the run that an operand names. */
export async function accountNamed(typed: string): Promise<RunAccount> {
  const directory = await runNamed(typed);
  return readAccount(directory, seemsRunning(directory));
}

/** The events of a run that a report needs. */
export function notesOf({ directory }: RunAccount): ProgressEvent[] {
  const path = runFiles(directory).notes;
  return [...readLines(path, 0, progressSize(path))].flatMap(({ event }) => event ?? []);
}

/** `inspect` */
export async function inspectCommand(
  { flags, operands: [job, agent] }: Input<typeof STORED_RUN_FLAGS>,
): Promise<number> {
  printAs(flags, inspectAgent(await accountNamed(job!), agent!), inspectionLines);
  return 0;
}

function writePage(path: string, page: string): void {
  if (path.startsWith(stateRoot() + sep) && !path.endsWith(".html")) {
    throw invalidInput("Among the stored runs and jobs, a report's name must end in .html, so that it replaces none.");
  }
  if (unlessMissing(() => statSync(path))?.isFile() === false) {
    throw invalidInput(`${path} is not a regular file. Give --output-path a file's name, such as report.html.`);
  }
  try {
    makePrivateDirectory(dirname(path));
    writeAtomically(path, page);
  } catch (error) {
    if (!hasCode(error, "EROFS", "EPERM", "EACCES", "ENOTDIR", "EEXIST")) throw error;
    throw invalidInput(`${path} cannot be written (${(error as { code: string }).code}). Give another --output-path.`);
  }
}

/** `report` */
export async function reportCommand({ flags, operands: [job] }: Input<typeof REPORT_FLAGS>): Promise<number> {
  const run = await accountNamed(job!);
  const { runId, directory, status } = run;
  const reportPath = resolve(flags["output-path"] ?? join(directory, "report.html"));
  const notes = notesOf(run);
  const page = renderReport({
    run,
    notes,
    readPrompt: (agent) => promptOf(run, agent),
    readResult: (success) => resultOf(directory, success),
  });
  writePage(reportPath, page);
  const partial = verdictOf(run, notes).tone !== "good";
  const record = { kind: "ultracode.workflow.report", version: 1, runId, status, partial, reportPath };
  printAs(flags, record, () => [reportPath]);
  return 0;
}
