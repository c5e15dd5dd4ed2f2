import { isSandboxed } from "../../base/codex-sandbox.ts";
import { suppressForResult } from "../../relay/mod.ts";
import { chooseProcessJob, type JobChoice, processDirectory } from "./find.ts";
import type { Stream } from "./log-files.ts";
import { type Cursor, type LogRead, readLog } from "./log-reader.ts";
import { OUTPUT_TRUST, type ProcessJob, viewProcessJob } from "./view.ts";

const DEFAULT_READ_BYTES = 64 * 1024;

/** The most that one read gives of one stream. */
export const MAX_READ_BYTES = 1024 * 1024;

/** How much of a job's output to read. */
export interface ReadOptions {
  /** For each stream. Default: 64 KiB. More than 1 MiB counts as 1 MiB. */
  bytes?: number;
  cursors?: Partial<Record<Stream, Cursor>>;
}

/** What `process tail` gives. A stream that was not asked for is null. */
export type TailRecord = typeof OUTPUT_TRUST & { job: ProcessJob } & Record<Stream, LogRead | null>;

/** What `process result` gives. */
export type ResultRecord = typeof OUTPUT_TRUST & Record<Stream, string> & {
  job: ProcessJob;
  cursors: Record<Stream, Omit<LogRead, "text">>;
};

/** The newest output of one stream. */
export function readStream(job: ProcessJob, stream: Stream, { bytes, cursors }: ReadOptions): LogRead {
  const maxBytes = Math.min(bytes ?? DEFAULT_READ_BYTES, MAX_READ_BYTES);
  return readLog(job.logs[stream], maxBytes, job.completedAt === null, cursors?.[stream]);
}

/** A job's newest output, of both streams or `only` one. */
export async function tailProcessJob(choice: JobChoice, options: ReadOptions & { only?: Stream }): Promise<TailRecord> {
  const job = await chooseProcessJob(choice);
  const read = (stream: Stream): LogRead | null => {
    return (options.only ?? stream) === stream ? readStream(job, stream, options) : null;
  };
  return { job, stdout: read("stdout"), stderr: read("stderr"), ...OUTPUT_TRUST };
}

/** A job's state and output. Unless it is a `peek`, reading an ended job's result ends all announcing of it. */
export async function processJobResult(
  choice: JobChoice,
  options: ReadOptions & { peek?: boolean },
): Promise<ResultRecord> {
  let job = await chooseProcessJob(choice);
  const { text: stdout, ...stdoutCursor } = readStream(job, "stdout", options);
  const { text: stderr, ...stderrCursor } = readStream(job, "stderr", options);
  if (job.completedAt && !options.peek && !isSandboxed()) {
    await suppressForResult(processDirectory(job.id));
    job = await viewProcessJob(processDirectory(job.id));
  }
  return { job, stdout, stderr, cursors: { stdout: stdoutCursor, stderr: stderrCursor }, ...OUTPUT_TRUST };
}
