import { basename } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { findRun, requireRun } from "../../journal/locate.ts";
import { loadSettings } from "../../settings/load.ts";
import { abbreviates, jobNamesIn } from "../ids.ts";
import { findWorkflowJob, jobIdsMatching, runIdsOf } from "./find.ts";
import { backgroundRoot } from "./job.ts";

/** The directory of a stored run, by its id or as the newest attempt of a job. A unique prefix will do. */
export async function runNamed(typed: string): Promise<string> {
  if (/^run_/i.test(typed)) return requireRun(typed);
  const directory = findRun(typed);
  if (!directory) return requireRun(runIdsOf(await findWorkflowJob(typed)).at(-1)!);
  const jobId = jobNamesIn(backgroundRoot(await loadSettings())).find((id) => abbreviates(typed, id));
  if (!jobId) return directory;
  throw invalidInput(`${JSON.stringify(typed)} matches ${jobId} and ${basename(directory)}. Give more of the id.`);
}

/** The run that a resume means: a job's id stands for its newest attempt. */
export async function resumedRunId(typed: string | undefined): Promise<string | undefined> {
  return typed?.startsWith("job_") ? basename(await runNamed(typed)) : typed;
}

/** The directory of the run with this id or prefix, if it names no job: the run was attached, or its job is gone. */
export async function runWithoutJob(typed: string): Promise<string | undefined> {
  return typed.startsWith("job") || jobIdsMatching(typed, await loadSettings()).length ? undefined : findRun(typed);
}
