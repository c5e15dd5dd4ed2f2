import { closeSync, linkSync, openSync, renameSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { makePrivateDirectory, PRIVATE_FILE } from "../../base/files.ts";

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

/**
 * Appends to a log of two segments of `limit` bytes each: when the newer is full, the older is deleted. So the newest
 * `limit` bytes are always there, and nothing is ever rewritten. `path` is a second name of the newer segment.
 */
export class LogWriter {
  #fd: number;
  #segmentStart = 0;
  #size = 0;

  constructor(readonly path: string, readonly limit: number) {
    makePrivateDirectory(dirname(path));
    this.#fd = this.#openSegment();
  }

  #openSegment(): number {
    const segment = segmentPath(this.path, this.#segmentStart);
    const fd = openSync(segment, "ax", PRIVATE_FILE);
    linkSync(segment, `${this.path}.next`);
    renameSync(`${this.path}.next`, this.path);
    return fd;
  }

  #rotate(): void {
    const full = this.#fd;
    rmSync(segmentPath(this.path, this.#segmentStart - this.limit), { force: true });
    this.#segmentStart = this.#size;
    this.#fd = this.#openSegment();
    closeSync(full);
  }

  /** Writes all of `bytes`. */
  append(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      if (this.#size === this.#segmentStart + this.limit) this.#rotate();
      const room = this.#segmentStart + this.limit - this.#size;
      const written = writeSync(this.#fd, bytes, done, Math.min(room, bytes.length - done));
      done += written;
      this.#size += written;
    }
  }

  /** Closes the newer segment. */
  close(): void {
    closeSync(this.#fd);
  }
}
