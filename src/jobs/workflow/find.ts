import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { invalidInput, messageOf } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { PRODUCT } from "../../base/product.ts";
import { projectRoot } from "../../git/project.ts";
import { type Caller, ownerOf } from "../../relay/mod.ts";
import { loadSettings } from "../../settings/load.ts";
import type { Settings } from "../../settings/types.ts";
import { abbreviates, isOwnedBy, jobNamesIn, onlyMatch } from "../ids.ts";
import { readProgress } from "./checkpoint.ts";
import { backgroundRoot, readWorkflowJob, readWorkflowJobIn, WORKFLOW_JOB_ID, type WorkflowJob } from "./job.ts";
import { workflowStatus } from "./settle.ts";
import type { JobStatus } from "./status.ts";

/** A directory in the background root that holds no readable job. */
export interface InvalidJob {
  jobId: string;
  path: string;
  error: string;
}

/** What `jobs` prints. */
export interface JobList {
  kind: "ultracode.workflow.background.jobs";
  version: 1;
  cwd: string;
  backgroundRoot: string;
  count: number;
  /** Newest first. */
  jobs: JobStatus[];
  invalidJobs: InvalidJob[];
}

/** Every background workflow, in no order. */
export function readAllJobs(settings: Settings): { jobs: WorkflowJob[]; invalidJobs: InvalidJob[] } {
  const root = backgroundRoot(settings);
  const jobs: WorkflowJob[] = [];
  const invalidJobs: InvalidJob[] = [];
  for (const jobId of jobNamesIn(root)) {
    const path = join(root, jobId);
    try {
      jobs.push(readWorkflowJobIn(path, settings));
    } catch (error) {
      invalidJobs.push({ jobId, path, error: messageOf(error) });
    }
  }
  return { jobs, invalidJobs };
}

/** The runs of all a job's attempts. */
export function runIdsOf(job: WorkflowJob): string[] {
  try {
    return [job.metadata.runId, ...readProgress(job.progressPath).runs.map(({ runId }) => runId)];
  } catch {
    return [job.metadata.runId];
  }
}

/** The job that a metadata file describes. */
export function findWorkflowJobAt(metadataPath: string): WorkflowJob {
  const job = unlessMissing(() => readWorkflowJob(resolve(metadataPath)));
  if (!job) throw invalidInput(`There is no metadata file at ${resolve(metadataPath)}.`);
  return job;
}

/** The job whose directory holds this file. */
export async function findWorkflowJobBeside(file: string): Promise<WorkflowJob> {
  return findWorkflowJobAt(join(dirname(file), (await loadSettings()).background.metadataFile));
}

/** The jobs whose id, or the id of one of whose runs, starts with `typed`. */
export function jobIdsMatching(typed: string, settings: Settings): string[] {
  const byId = jobNamesIn(backgroundRoot(settings)).filter((id) => abbreviates(typed, id));
  const byRun = typed.startsWith("job")
    ? []
    : readAllJobs(settings).jobs.filter((job) => runIdsOf(job).some((id) => abbreviates(typed, id)));
  return [...new Set([...byId, ...byRun.map(({ jobId }) => jobId)])];
}

/** The job with this id, with this run among its attempts, with a unique prefix of either, or at this metadata path. */
export async function findWorkflowJob(typed: string): Promise<WorkflowJob> {
  if (/[\\/]|\.json$/.test(typed)) return findWorkflowJobAt(typed);
  const settings = await loadSettings();
  const root = backgroundRoot(settings);
  if (WORKFLOW_JOB_ID.test(typed) && existsSync(join(root, typed))) {
    return readWorkflowJobIn(join(root, typed), settings);
  }
  const advice = typed.startsWith("job-")
    ? `That is the id of a process job: put the word "process" before the command.`
    : typed.startsWith("run_")
    ? `An attached run has no job: ${PRODUCT} runs lists those, and result prints how one ended.`
    : `List them with ${PRODUCT} jobs --all.`;
  return readWorkflowJobIn(join(root, onlyMatch(typed, jobIdsMatching(typed, settings), advice)), settings);
}

/** The newest job of the project that holds `directory`. In a Codex thread, only that thread's jobs count. */
export async function newestWorkflowJob(directory: string, caller: Caller): Promise<WorkflowJob> {
  const project = projectRoot(resolve(directory));
  const owner = ownerOf(caller);
  const newest = readAllJobs(await loadSettings()).jobs
    .filter(({ metadata }) => metadata.project === project)
    .sort((a, b) => b.metadata.launchedAt.localeCompare(a.metadata.launchedAt))
    .find((job) => !owner || isOwnedBy(owner, job.directory));
  if (newest) return newest;
  throw invalidInput(
    `There is no job${owner ? " of this Codex thread" : ""} in ${project}. ` +
      `${PRODUCT} jobs --all lists every job, and ${PRODUCT} runs lists attached runs too.`,
  );
}

/** The jobs of the project that holds `directory`, or `all` jobs. */
export async function listWorkflowJobs(directory: string, all = false): Promise<JobList> {
  const settings = await loadSettings();
  const cwd = resolve(directory);
  const project = projectRoot(cwd);
  const { jobs: stored, invalidJobs } = readAllJobs(settings);
  const jobs: JobStatus[] = [];
  for (const job of stored.filter(({ metadata }) => all || metadata.project === project)) {
    try {
      jobs.push(await workflowStatus(job));
    } catch (error) {
      invalidJobs.push({ jobId: job.jobId, path: job.directory, error: messageOf(error) });
    }
  }
  jobs.sort((a, b) => Date.parse(b.launchedAt) - Date.parse(a.launchedAt));
  const kind = "ultracode.workflow.background.jobs";
  return { kind, version: 1, cwd, backgroundRoot: backgroundRoot(settings), count: jobs.length, jobs, invalidJobs };
}
