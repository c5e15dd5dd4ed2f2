import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { invalidInput, messageOf, UserError } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import type { ProcessIdentity } from "../../base/process-identity.ts";
import { PID, readRecord, TEXT, TIME } from "../../base/stored-file.ts";
import { loadSettings } from "../../settings/load.ts";
import type { Settings } from "../../settings/types.ts";
import { jobNamesIn } from "../ids.ts";

/** The form of a background workflow's id, which is also the name of its directory. */
export const WORKFLOW_JOB_ID = /^job_[0-9a-f-]{36}$/;

const FILE_PATH = v.pipe(TEXT, v.check((path) => !/^\.*$|\0/.test(basename(path))));
const PATHS = v.object({ resultPath: FILE_PATH, progressPath: FILE_PATH, metadataPath: TEXT, pidPath: FILE_PATH });

const LAUNCH_RECORD = v.object({
  kind: v.literal("ultracode.workflow.background"),
  version: v.literal(1),
  status: v.literal("launched"),
  jobId: v.pipe(TEXT, v.regex(WORKFLOW_JOB_ID)),
  /** Of the first attempt. */
  runId: TEXT,
  workflowName: TEXT,
  pid: PID,
  ...PATHS.entries,
});

const METADATA = v.object({
  ...LAUNCH_RECORD.entries,
  launchedAt: TIME,
  cwd: TEXT,
  /** The root of the repository that holds `cwd`, else `cwd`. */
  project: TEXT,
  /** Of the first attempt. A job whose run is of version 1 has none. */
  runDirectory: v.optional(TEXT),
  nodePath: TEXT,
  cliEntryPath: TEXT,
  commandLineHint: TEXT,
  /** With `pid`, the identity of the worker. */
  pidStartedAt: TEXT,
});

/** The four documented files of a job. */
export type JobPaths = v.InferOutput<typeof PATHS>;

/** What a background launch prints. */
export type LaunchRecord = v.InferOutput<typeof LAUNCH_RECORD>;

/** The content of `metadata.json`, which is written once. */
export type JobMetadata = v.InferOutput<typeof METADATA>;

/** A background workflow on disk. */
export interface WorkflowJob extends JobPaths {
  jobId: string;
  directory: string;
  worker: ProcessIdentity;
  metadata: JobMetadata;
}

/** One use of `run`: an attempt and its retries, in a job or attached. `directory` is that of one of those attempts. */
export type Launch = { job: WorkflowJob; directory: string | undefined } | { job?: undefined; directory: string };

/** The launch that a job carries. */
export function launchOfJob(job: WorkflowJob): Launch {
  return { job, directory: job.metadata.runDirectory };
}

/** The directory that holds every background workflow. */
export function backgroundRoot({ background }: Settings): string {
  return resolve(dirname(background.runDir.replace("{stateRoot}", () => stateRoot())));
}

/** Reads the job that a metadata file describes. Its other files are looked for beside it, so a job can be moved. */
export function readWorkflowJob(metadataPath: string): WorkflowJob {
  const metadata = readRecord(metadataPath, METADATA);
  const directory = dirname(metadataPath);
  const beside = (path: string): string => join(directory, basename(path));
  return {
    jobId: metadata.jobId,
    directory,
    worker: { pid: metadata.pid, startedAt: metadata.pidStartedAt },
    metadata,
    metadataPath,
    resultPath: beside(metadata.resultPath),
    progressPath: beside(metadata.progressPath),
    pidPath: beside(metadata.pidPath),
  };
}

/** Reads the job in one of the directories of the background root. */
export function readWorkflowJobIn(directory: string, { background }: Settings): WorkflowJob {
  const job = readWorkflowJob(join(directory, background.metadataFile));
  if (job.jobId !== basename(directory)) throw new UserError(`${job.metadataPath} describes another job.`);
  return job;
}

/** A directory in the background root that holds no readable job. */
export interface InvalidJob {
  jobId: string;
  path: string;
  error: string;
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
