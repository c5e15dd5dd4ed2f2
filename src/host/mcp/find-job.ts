import { invalidInput } from "../../base/errors.ts";
import { preview } from "../../base/text.ts";
import { isOwnedBy } from "../../jobs/ids.ts";
import { findProcessDirectory } from "../../jobs/process/find.ts";
import { listProcessJobs } from "../../jobs/process/status.ts";
import { DATA_TRUST } from "../../jobs/process/view.ts";
import { findLaunch, isLaunchOf } from "../../jobs/workflow/find.ts";
import { launchOfJob, readAllJobs } from "../../jobs/workflow/job.ts";
import { workflowStatus } from "../../jobs/workflow/settle.ts";
import { ownerOf } from "../../relay/mod.ts";
import { loadSettings } from "../../settings/load.ts";
import type { McpCaller } from "./caller.ts";
import { type JobHandle, processJob } from "./job-handle.ts";
import { workflowJob } from "./workflow-job.ts";

const LISTED_JOBS = 20;

/** The job or run with this id or prefix. A caller from whom files are hidden reaches only its own. */
export async function findJob(id: string, { policy, thread }: McpCaller): Promise<JobHandle> {
  const requireOwn = (isOwn: (owner: string | null) => boolean): void => {
    if (policy.readsEverything || isOwn(ownerOf(thread))) return;
    throw invalidInput(
      `${id} belongs to another conversation, and this one's sandbox does not let it read everything.`,
    );
  };
  if (!id.startsWith("job-")) {
    return workflowJob(await findLaunch(id), (launch) => requireOwn((owner) => isLaunchOf(owner, launch)));
  }
  const job = processJob(findProcessDirectory(id));
  requireOwn(job.isOwnedBy);
  return job;
}

/** The conversation's newest jobs of both kinds, in brief. */
export async function listJobs(caller: McpCaller): Promise<object> {
  const processes = (await listProcessJobs(caller.thread)).jobs
    .map(({ id, name, status, exitCode, createdAt }) => ({ id, name: preview(name), status, exitCode, createdAt }));
  const owned = readAllJobs(await loadSettings()).jobs.filter(({ directory }) =>
    isOwnedBy(ownerOf(caller.thread), directory)
  )
    .sort((a, b) => b.metadata.launchedAt.localeCompare(a.metadata.launchedAt)).slice(0, LISTED_JOBS);
  const workflows = (await Promise.all(owned.map((job) => workflowStatus(launchOfJob(job))))).map((job) => {
    const { jobId: id, runId, workflowName, status, partial, launchedAt: createdAt, resumedAs } = job;
    return { id, runId, name: preview(workflowName), status, partial, createdAt, ...resumedAs && { resumedAs } };
  });
  return { processes, workflows, ...DATA_TRUST };
}
