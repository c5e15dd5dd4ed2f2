import { basename, resolve } from "node:path";
import { pick } from "../../base/collections.ts";
import { messageOf } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { projectRoot } from "../../git/project.ts";
import { lineageOf } from "../../journal/attempts.ts";
import type { Start } from "../../journal/entries.ts";
import { everyAttempt } from "../../journal/layout.ts";
import { readStart } from "../../journal/reader.ts";
import { loadSettings } from "../../settings/load.ts";
import { backgroundRoot, type InvalidJob, launchOfJob, readAllJobs } from "./job.ts";
import { workflowStatus } from "./settle.ts";
import { type LaunchStatus, readStatus } from "./status.ts";

const OF_STATUS = [
  "runId",
  "workflowName",
  "cwd",
  "partial",
  "reason",
  "resumedAs",
  "resumeCommand",
  "recommendation",
  "cost",
  "questions",
] as const;

/** Where a run stands, as of its newest attempt. */
export interface RunSummary extends Pick<LaunchStatus, typeof OF_STATUS[number] | "error" | "resultPath"> {
  startedAt: string;
  attemptCount: number;
  status: LaunchStatus["state"];
  runDirectory: string;
}

/** What `runs` prints. */
export interface RunList {
  kind: "ultracode.workflow.runs";
  version: 1;
  cwd: string;
  count: number;
  /** The newest attempt of each run, newest first. */
  runs: RunSummary[];
  invalidRuns: { runId: string; path: string; error: string }[];
}

function summarize(directory: string, start: Start): RunSummary {
  const status = readStatus({ directory });
  return {
    ...pick(status, ...OF_STATUS),
    startedAt: new Date(start.at).toISOString(),
    attemptCount: start.attemptIndex + 1,
    status: status.state,
    error: status.reason && status.error,
    resultPath: status.resultReady ? status.resultPath : null,
    runDirectory: directory,
  };
}

/** The runs, attached or not, of the project that holds `directory`, or `all` runs. */
export function listRuns(directory: string, all = false): RunList {
  const cwd = resolve(directory);
  const project = projectRoot(cwd);
  const answers = new Map([[cwd, true]]);
  // Git is asked once for each directory, and only of those that could be in the project.
  const isOurs = (start: string): boolean =>
    answers.get(start) ?? answers.set(start, isWithin(start, project) && projectRoot(start) === project).get(start)!;
  const runs: RunSummary[] = [];
  const invalidRuns: RunList["invalidRuns"] = [];
  const newest = new Map<string, string>();
  for (const path of everyAttempt()) {
    try {
      const start = readStart(path);
      if (!newest.has(start.firstRunId)) newest.set(start.firstRunId, lineageOf(path, start.firstRunId).newest);
      if (newest.get(start.firstRunId) === path && (all || isOurs(start.runtime.cwd))) {
        runs.push(summarize(path, start));
      }
    } catch (error) {
      invalidRuns.push({ runId: basename(path), path, error: messageOf(error) });
    }
  }
  runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  return { kind: "ultracode.workflow.runs", version: 1, cwd, count: runs.length, runs, invalidRuns };
}

/** What `jobs` prints. */
export interface JobList {
  kind: "ultracode.workflow.background.jobs";
  version: 1;
  cwd: string;
  backgroundRoot: string;
  count: number;
  /** Newest first. */
  jobs: LaunchStatus[];
  invalidJobs: InvalidJob[];
}

/** The jobs of the project that holds `directory`, or `all` jobs. */
export async function listWorkflowJobs(directory: string, all = false): Promise<JobList> {
  const settings = await loadSettings();
  const cwd = resolve(directory);
  const project = projectRoot(cwd);
  const { jobs: stored, invalidJobs } = readAllJobs(settings);
  const jobs: LaunchStatus[] = [];
  for (const job of stored.filter(({ metadata }) => all || metadata.project === project)) {
    try {
      jobs.push(await workflowStatus(launchOfJob(job), { tidies: false }));
    } catch (error) {
      invalidJobs.push({ jobId: job.jobId, path: job.directory, error: messageOf(error) });
    }
  }
  jobs.sort((a, b) => Date.parse(b.launchedAt) - Date.parse(a.launchedAt));
  const kind = "ultracode.workflow.background.jobs";
  return { kind, version: 1, cwd, backgroundRoot: backgroundRoot(settings), count: jobs.length, jobs, invalidJobs };
}
