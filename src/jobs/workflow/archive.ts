import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { prettyJson } from "../../base/json.ts";
import { storedProgress } from "./follow.ts";
import type { WorkflowJob } from "./job.ts";
import { workflowResult } from "./result.ts";
import type { JobStatus } from "./status.ts";

/** Where an archive goes. Default: `<state-root>/archive/<jobId>.json`. */
export interface ArchiveOptions {
  outDir?: string;
  /** Beats `outDir`. */
  outputPath?: string;
}

/** What `archive` prints. */
export interface ArchiveRecord {
  kind: "ultracode.workflow.background.archive.created";
  version: 1;
  jobId: string;
  archivePath: string;
  status: JobStatus["status"];
  progressEventCount: number;
}

/** Writes a job's status, metadata, events and result into one JSON file. */
export async function archiveWorkflowJob(job: WorkflowJob, options: ArchiveOptions): Promise<ArchiveRecord> {
  const { jobId, metadata } = job;
  const { outDir = join(stateRoot(), "archive"), outputPath = join(outDir, `${jobId}.json`) } = options;
  const archivePath = resolve(outputPath);
  if (dirname(archivePath) === job.directory) throw invalidInput("An archive cannot go among the job's own files.");
  if (unlessMissing(() => statSync(archivePath))?.isFile() === false) {
    throw invalidInput(`${archivePath} is not a regular file. Name a file, or a directory with --out-dir.`);
  }
  const { status, text } = await workflowResult(job, { peek: true });
  const progressEvents = storedProgress(job);
  makePrivateDirectory(dirname(archivePath));
  const archive = {
    kind: "ultracode.workflow.background.archive",
    version: 1,
    archivedAt: new Date().toISOString(),
    status,
    metadata,
    progressEvents,
    malformedProgressLineCount: status.malformedProgressLineCount,
    resultText: text,
  };
  writeAtomically(archivePath, prettyJson(archive), { flush: true });
  const kind = "ultracode.workflow.background.archive.created";
  return { kind, version: 1, jobId, archivePath, status: status.status, progressEventCount: progressEvents.length };
}
