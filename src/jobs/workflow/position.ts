// Which attempt a launch has got to, where that stands, and whether it is over.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { workerAlive } from "../../base/codex-sandbox.ts";
import { unlessDamaged } from "../../base/stored-file.ts";
import { isRunning, lineageOf } from "../../journal/attempts.ts";
import type { Start } from "../../journal/entries.ts";
import { readStart } from "../../journal/reader.ts";
import { runOfEvents } from "../../journal/version-1/events.ts";
import { readStanding } from "../../run/summary.ts";
import { Narrator } from "../../view/narrator.ts";
import { type Standing, standingOf } from "../../view/standing.ts";
import type { Launch, WorkflowJob } from "./job.ts";

/** The newest attempt of a launch. A job that is only starting has none. */
export interface LaunchPosition {
  directory?: string;
  standing?: Standing;
  /** The run's newest attempt, if that belongs to a later launch. */
  successor?: string;
}

/** The attempt that retried this one, if one has. */
export function retryOf(
  directory: string,
  { firstRunId, launchRunId }: Pick<Start, "firstRunId" | "launchRunId">,
): string | undefined {
  const { attempts } = lineageOf(directory, firstRunId);
  const next = attempts[attempts.indexOf(directory) + 1];
  return next && next !== directory && unlessDamaged(() => readStart(next))?.launchRunId === launchRunId
    ? next
    : undefined;
}

function positionAt(directory: string, standing: Standing): LaunchPosition {
  const { newest } = lineageOf(directory, standing.start.firstRunId);
  return { directory, standing, successor: basename(newest) === basename(directory) ? undefined : newest };
}

function fromJournal(directory: string): LaunchPosition {
  const standing = readStanding(directory);
  const retry = standing.end?.isRetried && retryOf(directory, standing.start);
  return retry ? fromJournal(retry) : positionAt(directory, standing);
}

function fromEvents({ progressPath }: WorkflowJob): LaunchPosition {
  const narrator = new Narrator();
  const run = runOfEvents(progressPath, narrator.hear);
  if (!run) return {};
  const directory = run.directories[0]!;
  const { firstRunId } = unlessDamaged(() => readStart(directory)) ?? run.attempt.start;
  const standing = standingOf(run, narrator.last);
  return positionAt(directory, { ...standing, start: { ...standing.start, firstRunId } });
}

/** Where a launch stands. A job whose journal cannot be read, or that was given another log, stands as its events say. */
export function positionOf({ job, directory }: Launch): LaunchPosition {
  if (!job) return fromJournal(directory);
  const hasOwnLog = dirname(job.progressPath) === job.directory;
  return (directory && hasOwnLog && unlessDamaged(() => fromJournal(directory))) || fromEvents(job);
}

/** The file that says that a job's worker was found dead, for readers who cannot see processes. */
export function deathMarkPath({ directory }: WorkflowJob): string {
  return join(directory, "worker.died");
}

/** Whether a launch has its result, or is known never to get one. */
export function isOver({ job, directory }: Launch): boolean {
  if (!job) return !isRunning(directory);
  return existsSync(job.resultPath) || workerAlive(job.worker) === false || existsSync(deathMarkPath(job));
}
