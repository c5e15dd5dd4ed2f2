import { statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { hasCode, invalidInput } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { resultOf } from "../../journal/values.ts";
import { renderReport } from "../../view/report/page.ts";
import { verdictOf } from "../../view/report/verdict.ts";
import { promptOf } from "../../view/stored/account.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { REPORT_FLAGS } from "../table/views.ts";
import { accountNamed, notesOf } from "./shared/stored-run.ts";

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
export async function main({ flags, operands: [job] }: Input<typeof REPORT_FLAGS>): Promise<number> {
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
