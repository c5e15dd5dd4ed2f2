import { existsSync } from "node:fs";
import { join } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { PRODUCT } from "../../base/product.ts";
import { unlessDamaged } from "../../base/stored-file.ts";
import { type Caller, ownerOf } from "../../relay/mod.ts";
import { abbreviates, isOwnedBy, jobNamesIn, onlyMatch } from "../ids.ts";
import { PROCESS_JOB_ID, processesRoot, type ProcessRecord, readProcessRecord } from "./record.ts";
import { commandOf, type ProcessJob, viewProcessJob } from "./view.ts";

/** Which job a caller means. */
export interface JobChoice {
  /** An id, or a unique prefix of one. Default: the newest job of the caller. */
  id?: string;
  /** Text in the job's name or command, in any letter case. An active job is preferred. */
  name?: string;
  /** Without an id, only this thread's jobs count. A caller with no thread sees every job. */
  caller: Caller;
}

/** The directory of a job. */
export function processDirectory(id: string): string {
  return join(processesRoot(), id);
}

/** The directory of the job with this id, or with the only id that starts so. */
export function findProcessDirectory(typed: string): string {
  if (PROCESS_JOB_ID.test(typed) && existsSync(processDirectory(typed))) return processDirectory(typed);
  const matches = jobNamesIn(processesRoot()).filter((id) => abbreviates(typed, id));
  const advice = /^(job|run)_/.test(typed)
    ? `That is the id of a workflow: leave out the word "process".`
    : `List them with ${PRODUCT} process status --all.`;
  return processDirectory(onlyMatch(typed, matches, advice));
}

function isNamed(record: ProcessRecord, text: string): boolean {
  return [record.name ?? "", commandOf(record)].some((known) => known.toLowerCase().includes(text.toLowerCase()));
}

/** The caller's jobs, newest first. A damaged one is skipped. */
export async function* processJobs({ caller, name }: Omit<JobChoice, "id">): AsyncGenerator<ProcessJob> {
  const owner = ownerOf(caller);
  for (const directory of jobNamesIn(processesRoot()).sort().reverse().map(processDirectory)) {
    if (owner && !isOwnedBy(owner, directory)) continue;
    const record = unlessDamaged(() => readProcessRecord(directory));
    if (record && (name === undefined || isNamed(record, name))) yield await viewProcessJob(directory, record);
  }
}

/** The job that the caller means. */
export async function chooseProcessJob(choice: JobChoice, preferActive = false): Promise<ProcessJob> {
  const { id, name, caller } = choice;
  if (id !== undefined && name !== undefined) throw invalidInput("Give a job's id or its name, not both.");
  if (id !== undefined) return viewProcessJob(findProcessDirectory(id));
  let newest: ProcessJob | undefined;
  for await (const job of processJobs(choice)) {
    if (!job.completedAt || (!preferActive && name === undefined)) return job;
    newest ??= job;
  }
  if (newest) return newest;
  const which = name === undefined ? "" : ` with ${JSON.stringify(name)} in its name or command`;
  const where = ownerOf(caller) ? ` in this Codex thread. See the others with ${PRODUCT} process status --all` : "";
  throw invalidInput(`There is no process job${which}${where}.`);
}
