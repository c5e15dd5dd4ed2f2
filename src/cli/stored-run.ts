import { existsSync } from "node:fs";
import type { ProgressEvent } from "../engine/events.ts";
import { isSandboxed } from "../jobs/sandbox.ts";
import { progressSize, readLines } from "../jobs/workflow/progress-log.ts";
import { runFiles } from "../journal/layout.ts";
import { isRunning } from "../journal/locate.ts";
import { readAccount, type RunAccount } from "../view/stored/account.ts";
import { runNamed } from "./run-operand.ts";

/** What the journal says of the run that an operand names. */
export async function accountNamed(typed: string): Promise<RunAccount> {
  const directory = await runNamed(typed);
  // Codex's sandbox hides other processes, so there a run's own claim has to be believed.
  return readAccount(directory, isSandboxed() ? existsSync(runFiles(directory).owner) : isRunning(directory));
}

/** The events of a run that a report needs. */
export function notesOf({ directory }: RunAccount): ProgressEvent[] {
  const path = runFiles(directory).notes;
  return [...readLines(path, 0, progressSize(path))].flatMap(({ event }) => event ?? []);
}
