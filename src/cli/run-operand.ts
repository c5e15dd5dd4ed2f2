import { basename } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { abbreviates, jobNamesIn } from "../jobs/store.ts";
import { readProgress } from "../jobs/workflow/checkpoint.ts";
import { findWorkflowJob } from "../jobs/workflow/find.ts";
import { backgroundRoot } from "../jobs/workflow/job.ts";
import { findRun, requireRun } from "../journal/locate.ts";
import { loadSettings } from "../settings/load.ts";

/** The directory of a stored run, by its id or as the newest attempt of a job. A unique prefix will do. */
export async function runNamed(typed: string): Promise<string> {
  if (/^run_/i.test(typed)) return requireRun(typed);
  const directory = findRun(typed);
  if (!directory) {
    const job = await findWorkflowJob(typed);
    return requireRun(readProgress(job.progressPath).runs.at(-1)?.runId ?? job.metadata.runId);
  }
  const jobId = jobNamesIn(backgroundRoot(await loadSettings())).find((id) => abbreviates(typed, id));
  if (!jobId) return directory;
  throw invalidInput(`${JSON.stringify(typed)} matches ${jobId} and ${basename(directory)}. Give more of the id.`);
}
