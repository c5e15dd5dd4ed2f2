import { existsSync } from "node:fs";
import { basename } from "node:path";
import { invalidInput } from "../../../base/errors.ts";
import { PRODUCT } from "../../../base/product.ts";
import { preview, shellCommand } from "../../../base/text.ts";
import { findAttempt } from "../../../jobs/workflow/find.ts";
import { listRuns } from "../../../jobs/workflow/listings.ts";
import { lineageOf } from "../../../journal/attempts.ts";
import type { Start } from "../../../journal/entries.ts";
import { readStart } from "../../../journal/reader.ts";
import type { RunRequest } from "../../../run/request.ts";
import { earlierChoices, omittedGates } from "../../../run/resume/source-run.ts";
import { flagFor } from "../../../settings/grants.ts";
import { loadSettings } from "../../../settings/load.ts";
import type { RunOptions } from "../../../settings/types.ts";
import { describeGrants } from "../../../view/format.ts";
import { printError } from "../../output.ts";
import { recordingRefusal } from "./launch.ts";
import { type PersonInput, personsRequest, runForPerson } from "./people.ts";
import { choiceAfter, isAtTerminal } from "./terminal.ts";

function newestUnfinished(cwd: string): string {
  const run = listRuns(cwd).runs.find(({ status, partial }) => status === "completed" ? partial : status !== "running");
  if (!run) throw invalidInput(`This project has no unfinished run. ${PRODUCT} runs lists its runs.`);
  printError(`[run] Taking the newest unfinished run, ${run.runId} (${preview(run.workflowName, 60)}).`);
  return run.runDirectory;
}

/** What the user decides about the grants that the run had. Elsewhere than at a terminal, the plan refuses instead. */
async function regranted(start: Start, request: RunRequest): Promise<Partial<RunOptions>> {
  const omitted = omittedGates(start, request, { ...(await loadSettings()).run, ...request.defaults });
  const flags = shellCommand(Object.entries(omitted).flatMap(([option, value]) => flagFor(option, value)));
  if (!flags || !isAtTerminal()) return {};
  printError(`This run had ${flags}. ${describeGrants(start.runtime.grants)}`);
  const choice = await choiceAfter("Grant that again (y), go without and run those agents again (w), or stop (N)? ");
  if (choice === "y") return omitted;
  if (choice !== "w") throw invalidInput("Nothing was resumed.");
  return Object.fromEntries(Object.keys(omitted).map((option) => [option, "disabled"]));
}

/** `resume` */
export function resumeCommand({ flags, operands: [typed], argv }: PersonInput): Promise<number> {
  return recordingRefusal(flags.format === "json", async () => {
    const { newest } = lineageOf(typed ? await findAttempt(typed) : newestUnfinished(flags.cwd ?? "."));
    const start = readStart(newest);
    const { command, defaults } = earlierChoices(start);
    // A gate must not move by itself. Its threshold is the command's, not the run's, so only this text holds it.
    const threshold = flags.detach ? undefined : / --fail-on (P\d|none)$/.exec(start.resumeCommand)?.[1];
    const input = { flags: { ...threshold && { "fail-on": threshold }, ...flags }, operands: [], argv } as PersonInput;
    const given = personsRequest(input);
    const cwd = flags.cwd ?? (existsSync(start.runtime.cwd) ? start.runtime.cwd : ".");
    const request = { ...given, cwd, command: given.command ?? command, defaults, resumeFromRunId: basename(newest) };
    return await runForPerson({ ...request, ...await regranted(start, request) }, "resume", input);
  });
}
