import { existsSync } from "node:fs";
import { basename } from "node:path";
import { invalidInput } from "../base/errors.ts";
import type { ProgressEvent } from "../engine/events.ts";
import { isSandboxed } from "../jobs/sandbox.ts";
import { abbreviates, jobNamesIn } from "../jobs/store.ts";
import { readProgress } from "../jobs/workflow/checkpoint.ts";
import { findWorkflowJob, readAllJobs, runIdsOf } from "../jobs/workflow/find.ts";
import { backgroundRoot } from "../jobs/workflow/job.ts";
import { progressSize, readLines } from "../jobs/workflow/progress-log.ts";
import { runFiles } from "../journal/layout.ts";
import { findRun, isRunning } from "../journal/locate.ts";
import { isNoted, notesPath } from "../journal/notes.ts";
import { loadSettings } from "../settings/load.ts";
import { readAccount, type RunAccount } from "../view/stored/account.ts";
import { runNamed } from "./run-operand.ts";

async function directoryOf(typed: string): Promise<string> {
  if (/^run_/i.test(typed)) return runNamed(typed);
  const directory = findRun(typed);
  if (!directory) {
    const job = await findWorkflowJob(typed);
    return runNamed(readProgress(job.progressPath).runs.at(-1)?.runId ?? job.metadata.runId);
  }
  const jobId = jobNamesIn(backgroundRoot(await loadSettings())).find((id) => abbreviates(typed, id));
  if (!jobId) return directory;
  throw invalidInput(`${JSON.stringify(typed)} matches ${jobId} and ${basename(directory)}. Give more of the id.`);
}

/** The run that an operand names: any stored run by its id, or the newest attempt of a job. A unique prefix will do. */
export async function accountNamed(typed: string): Promise<RunAccount> {
  const directory = await directoryOf(typed);
  // Codex's sandbox hides other processes, so there a run's own claim has to be believed.
  return readAccount(directory, isSandboxed() ? existsSync(runFiles(directory).owner) : isRunning(directory));
}

/** The events of a run that a report needs, from its own notes or else from the job that ran it. */
export async function notesOf({ directory, runId }: RunAccount): Promise<ProgressEvent[]> {
  const path = existsSync(notesPath(directory))
    ? notesPath(directory)
    : readAllJobs(await loadSettings()).jobs.find((job) => runIdsOf(job).includes(runId))?.progressPath;
  const notes: ProgressEvent[] = [];
  for (const { event } of path ? readLines(path, 0, progressSize(path)) : []) {
    if (event?.runId === runId && isNoted(event)) notes.push(event);
  }
  return notes;
}
