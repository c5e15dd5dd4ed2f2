import type { ProgressEvent } from "../../../engine/events.ts";
import { seemsRunning } from "../../../jobs/runs.ts";
import { progressSize, readLines } from "../../../jobs/workflow/progress-log.ts";
import { runNamed } from "../../../jobs/workflow/run-named.ts";
import { runFiles } from "../../../journal/layout.ts";
import { readAccount, type RunAccount } from "../../../view/stored/account.ts";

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
