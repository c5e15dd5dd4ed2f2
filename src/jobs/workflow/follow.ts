import { existsSync } from "node:fs";
import { changesIn } from "../../base/changes.ts";
import type { ProgressEvent } from "../../view/events.ts";
import type { WorkflowJob } from "./job.ts";
import { type ProgressLine, progressSize, readLines } from "./progress-log.ts";
import { DEFAULT_INTERVAL_MS } from "./settle.ts";
import { isOver } from "./status.ts";

/** Where following starts, and what ends it early. */
export interface FollowOptions {
  /** The offset of a line. Default: 0. */
  from?: number;
  signal?: AbortSignal;
}

/** The lines of a job's progress log, those stored and then each as it is written, until the job is over. */
export async function* followLines(job: WorkflowJob, options: FollowOptions = {}): AsyncGenerator<ProgressLine> {
  let offset = options.from ?? 0;
  for await (const cause of changesIn(job.directory, { intervalMs: DEFAULT_INTERVAL_MS, signal: options.signal })) {
    const wasOver = cause === "tick" ? isOver(job) : existsSync(job.resultPath);
    for (const line of readLines(job.progressPath, offset, progressSize(job.progressPath))) {
      offset = line.end;
      yield line;
    }
    if (wasOver) return;
  }
}

/** A job's events, of every attempt, until it has its result or its worker has died. */
export async function* followProgress(job: WorkflowJob, options: FollowOptions = {}): AsyncGenerator<ProgressEvent> {
  for await (const { event } of followLines(job, options)) if (event) yield event;
}

/** The events that a job has stored so far. */
export function storedProgress({ progressPath }: WorkflowJob): ProgressEvent[] {
  return [...readLines(progressPath, 0, progressSize(progressPath))].flatMap(({ event }) => event ?? []);
}
