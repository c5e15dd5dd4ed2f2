import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { prettyJson } from "../../base/json.ts";
import { eventLogOf } from "./events.ts";
import type { Launch } from "./job.ts";
import { workflowResult } from "./settle.ts";
import type { LaunchStatus } from "./status.ts";

/** Where an archive goes. Default: `<state-root>/archive/<id>.json`. */
export interface ArchiveOptions {
  outDir?: string;
  /** Beats `outDir`. */
  outputPath?: string;
}

/** What `archive` prints. */
export interface ArchiveRecord {
  kind: "ultracode.workflow.background.archive.created";
  version: 1;
  jobId: string | null;
  archivePath: string;
  status: LaunchStatus["status"];
  progressEventCount: number;
}

/** Writes a launch's status, events and result, and its job's metadata, into one JSON file. */
export async function archiveLaunch(launch: Launch, options: ArchiveOptions): Promise<ArchiveRecord> {
  const { status, text } = await workflowResult(launch, { peek: true });
  const { jobId, runId } = status;
  const { outDir = join(stateRoot(), "archive"), outputPath = join(outDir, `${jobId ?? runId}.json`) } = options;
  const archivePath = resolve(outputPath);
  if ([launch.job?.directory, ...status.runs.map(({ runDirectory }) => runDirectory)].includes(dirname(archivePath))) {
    throw invalidInput("An archive cannot go among the job's own files.");
  }
  if (unlessMissing(() => statSync(archivePath))?.isFile() === false) {
    throw invalidInput(`${archivePath} is not a regular file. Name a file, or a directory with --out-dir.`);
  }
  const progressEvents = [...eventLogOf(launch).read(0)].map(({ event }) => event);
  makePrivateDirectory(dirname(archivePath));
  const archive = {
    kind: "ultracode.workflow.background.archive",
    version: 1,
    archivedAt: new Date().toISOString(),
    status,
    metadata: launch.job?.metadata ?? null,
    progressEvents,
    malformedProgressLineCount: status.malformedProgressLineCount,
    resultText: text,
  };
  writeAtomically(archivePath, prettyJson(archive), { flush: true });
  const kind = "ultracode.workflow.background.archive.created";
  return { kind, version: 1, jobId, archivePath, status: status.status, progressEventCount: progressEvents.length };
}
