import { basename, dirname, join, resolve } from "node:path";
import { UserError } from "../../base/errors.ts";
import { stateRoot } from "../../base/homes.ts";
import { isText } from "../../base/json.ts";
import type { ProcessIdentity } from "../../base/process-identity.ts";
import { isPid, readRecord, type RecordShape } from "../../base/stored-file.ts";
import type { Settings } from "../../settings/types.ts";

const MAX_METADATA_BYTES = 256 * 1024;

/** The form of a background workflow's id, which is also the name of its directory. */
export const WORKFLOW_JOB_ID = /^job_[0-9a-f-]{36}$/;

/** The four documented files of a job. */
export interface JobPaths {
  resultPath: string;
  progressPath: string;
  metadataPath: string;
  pidPath: string;
}

/** What a background launch prints. */
export interface LaunchRecord extends JobPaths {
  kind: "ultracode.workflow.background";
  version: 1;
  status: "launched";
  jobId: string;
  /** Of the first attempt. */
  runId: string;
  workflowName: string;
  pid: number;
}

/** The content of `metadata.json`, which is written once. */
export interface JobMetadata extends LaunchRecord {
  launchedAt: string;
  cwd: string;
  /** The root of the repository that holds `cwd`, else `cwd`. */
  project: string;
  nodePath: string;
  cliEntryPath: string;
  commandLineHint: string;
  /** With `pid`, the identity of the worker. */
  pidStartedAt: string;
}

/** A background workflow on disk. */
export interface WorkflowJob extends JobPaths {
  jobId: string;
  directory: string;
  worker: ProcessIdentity;
  metadata: JobMetadata;
}

const isFilePath = (path: unknown): boolean => isText(path) && !/^\.*$|\0/.test(basename(path));

const METADATA_SHAPE: RecordShape<JobMetadata> = {
  kind: (kind) => kind === "ultracode.workflow.background",
  version: (version) => version === 1,
  jobId: (id) => isText(id) && WORKFLOW_JOB_ID.test(id),
  runId: isText,
  workflowName: isText,
  launchedAt: (time) => isText(time) && !Number.isNaN(Date.parse(time)),
  cwd: isText,
  project: isText,
  resultPath: isFilePath,
  progressPath: isFilePath,
  pidPath: isFilePath,
  pid: isPid,
  pidStartedAt: isText,
};

/** The directory that holds every background workflow. */
export function backgroundRoot({ background }: Settings): string {
  return resolve(dirname(background.runDir.replace("{stateRoot}", () => stateRoot())));
}

/** Reads the job that a metadata file describes. Its other files are looked for beside it, so a job can be moved. */
export function readWorkflowJob(metadataPath: string): WorkflowJob {
  const metadata = readRecord(metadataPath, METADATA_SHAPE, MAX_METADATA_BYTES);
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
