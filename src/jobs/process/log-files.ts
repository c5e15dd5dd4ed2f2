import { join } from "node:path";

/** The two streams that a job keeps. */
export const STREAMS = ["stdout", "stderr"] as const;

/** One of a job's streams. */
export type Stream = typeof STREAMS[number];

/** The file with a stream's newest output. Logs have their own directory, so that output wakes no waiter. */
export function logPath(jobDirectory: string, stream: Stream): string {
  return join(jobDirectory, "logs", `${stream}.log`);
}

/** The segment of the log at `path` that starts `offset` bytes into the stream. */
export function segmentPath(path: string, offset: number): string {
  return `${path}.${offset}`;
}
