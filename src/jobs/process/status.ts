import { changesIn, type WaitOptions } from "../../base/changes.ts";
import { preview } from "../../base/text.ts";
import type { Caller } from "../../relay/mod.ts";
import { chooseProcessJob, type JobChoice, processDirectory, processJobs } from "./find.ts";
import { type Stream, STREAMS } from "./log-files.ts";
import { type LogRead, measureLog } from "./log-reader.ts";
import { type ReadOptions, readStream } from "./output.ts";
import { DATA_TRUST, OUTPUT_TRUST, type ProcessJob, viewProcessJob } from "./view.ts";

const LISTED_JOBS = 20;
const RECENT = { lines: 4, bytes: 8 * 1024, lineLength: 500 };

/** A wait ends before Codex would give up on the tool call that asked for it. */
const DEFAULT_WAIT = { timeoutMs: 55_000, intervalMs: 500 };

/** A glance at one stream. It has the fields of a read as well when the caller gave a cursor for it. */
export interface StreamProgress extends Partial<LogRead> {
  bytes: number;
  recentLines: string[];
}

/** What `process status` gives for one job. */
export type StatusRecord = typeof OUTPUT_TRUST & {
  job: ProcessJob;
  progress: { lastActivityAt: string } & Record<Stream, StreamProgress>;
  timedOut: boolean;
};

/** The caller's newest 20 jobs, or `all` jobs of everyone. */
export async function listProcessJobs(
  caller: Caller,
  all = false,
): Promise<typeof DATA_TRUST & { jobs: ProcessJob[] }> {
  const jobs: ProcessJob[] = [];
  for await (const job of processJobs({ caller: all ? {} : caller })) {
    if (jobs.push(job) === LISTED_JOBS && !all) break;
  }
  return { jobs, ...DATA_TRUST };
}

function streamProgress(job: ProcessJob, stream: Stream, cursors: ReadOptions["cursors"]): StreamProgress {
  const { text, nextOffset } = readStream(job, stream, { bytes: RECENT.bytes });
  const recentLines = text.split(/[\r\n]+/).filter((line) => line.trim()).slice(-RECENT.lines)
    .map((line) => line.length > RECENT.lineLength ? preview(line, RECENT.lineLength) : line);
  return { bytes: nextOffset, recentLines, ...cursors?.[stream] && readStream(job, stream, { cursors }) };
}

function lastActivityAt(job: ProcessJob): string {
  const writes = STREAMS.flatMap((stream) => measureLog(job.logs[stream])?.modifiedAt.toISOString() ?? []);
  return [job.completedAt ?? job.startedAt ?? job.createdAt, ...writes].sort().at(-1)!;
}

async function waitForEnd(job: ProcessJob, wait: WaitOptions): Promise<ProcessJob> {
  const { timeoutMs = DEFAULT_WAIT.timeoutMs, intervalMs = DEFAULT_WAIT.intervalMs, signal } = wait;
  const directory = processDirectory(job.id);
  for await (const _ of changesIn(directory, { timeoutMs, intervalMs, signal })) {
    job = await viewProcessJob(directory);
    if (job.completedAt) break;
  }
  return job;
}

/** One job's state and a glance at its output. With `wait`, first waits for its end, by default for 55 s at most. */
export async function processJobStatus(
  choice: JobChoice,
  { wait, cursors }: Pick<ReadOptions, "cursors"> & { wait?: WaitOptions } = {},
): Promise<StatusRecord> {
  const chosen = await chooseProcessJob(choice, wait !== undefined);
  const job = wait && !chosen.completedAt ? await waitForEnd(chosen, wait) : chosen;
  const progress = {
    lastActivityAt: lastActivityAt(job),
    stdout: streamProgress(job, "stdout", cursors),
    stderr: streamProgress(job, "stderr", cursors),
  };
  return { job, progress, timedOut: wait !== undefined && !job.completedAt, ...OUTPUT_TRUST };
}
