import { statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { hasCode, invalidInput } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { findAttempt } from "../../jobs/workflow/find.ts";
import { isRunning, lineageOf } from "../../journal/attempts.ts";
import { readRun } from "../../journal/reader.ts";
import { accountOf, type RunAccount } from "../../view/account.ts";
import { inspectionLines } from "../../view/inspection-lines.ts";
import { inspectAgent } from "../../view/inspection.ts";
import { renderReport } from "../../view/report/page.ts";
import { verdictOf } from "../../view/report/verdict.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { REPORT_FLAGS } from "../table/jobs.ts";
import type { STORED_RUN_FLAGS } from "../table/shared.ts";

/** What the journal says of the attempt that an operand names. */
async function accountNamed(typed: string): Promise<RunAccount> {
  const directory = await findAttempt(typed);
  const [isLive, { newest }] = [isRunning(directory), lineageOf(directory)];
  return accountOf(readRun(directory), isLive, newest === directory ? undefined : basename(newest));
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
  const { status, state: { attempt: { start: { runId } }, directories } } = run;
  const reportPath = resolve(flags["output-path"] ?? join(directories[0]!, "report.html"));
  writePage(reportPath, renderReport(run));
  const partial = verdictOf(run).tone !== "good";
  const record = { kind: "ultracode.workflow.report", version: 1, runId, status, partial, reportPath };
  printAs(flags, record, () => [reportPath]);
  return 0;
}
