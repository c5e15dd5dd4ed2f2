import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, constants, openSync, read, readSync, rmSync, write } from "node:fs";
import process from "node:process";
import { promisify } from "node:util";
import { hasCode, messageOf } from "../../base/errors.ts";
import { logPath, LogWriter, STREAMS } from "./log-files.ts";

/** As much as the largest pipe holds, so that one read empties it and never cuts the end mark in two. */
const BUFFER_BYTES = 1024 * 1024;
/** A read this large means that the command writes as fast as we read. */
const BURST_BYTES = 4096;
/** How many reads of a burst go by before signals and timers get a turn. */
const BURST_READS = 256;

/** Copies what is written to one pipe into a log. */
class Capture {
  /** For the command. The caller closes it once the command has its own copy. */
  readonly writeEnd: number;
  readonly #waitingEnd: number;
  readonly #pollingEnd: number;
  readonly #log: LogWriter;
  readonly #copied: Promise<void>;
  #endMark: Buffer | undefined;
  #fault: string | undefined;

  constructor(pipe: string, log: LogWriter) {
    this.#waitingEnd = openSync(pipe, "r+");
    this.#pollingEnd = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writeEnd = openSync(pipe, constants.O_WRONLY);
    rmSync(pipe);
    this.#log = log;
    this.#copied = this.#copy();
  }

  #readReady(buffer: Buffer): number {
    try {
      return readSync(this.#pollingEnd, buffer);
    } catch (error) {
      if (hasCode(error, "EAGAIN")) return 0;
      throw error;
    }
  }

  /** Logs `chunk` up to the end mark, and says whether that came. */
  #keep(chunk: Buffer): boolean {
    const end = this.#endMark ? chunk.indexOf(this.#endMark) : -1;
    try {
      if (!this.#fault) this.#log.append(end < 0 ? chunk : chunk.subarray(0, end));
    } catch (error) {
      // A full disk must not block or kill the command, so reading goes on.
      this.#fault = messageOf(error);
    }
    return end >= 0;
  }

  async #copy(): Promise<void> {
    const buffer = Buffer.allocUnsafe(BUFFER_BYTES);
    while (true) {
      let length = await new Promise<number>((resolve, reject) =>
        read(this.#waitingEnd, buffer, 0, buffer.length, null, (error, count) => error ? reject(error) : resolve(count))
      );
      // A read that waits goes through another thread, which would halve the speed of a burst.
      for (let reads = 1; length > 0; reads++) {
        if (this.#keep(buffer.subarray(0, length))) return;
        length = length >= BURST_BYTES && reads < BURST_READS ? this.#readReady(buffer) : 0;
      }
    }
  }

  /**
   * Logs all that has been written so far, and stops. A descendant may hold the pipe open for ever, so the end is a
   * mark that we send through it ourselves. Resolves with the reason, if output was lost.
   */
  async finish(): Promise<string | undefined> {
    this.#endMark = randomBytes(16);
    await Promise.all([promisify(write)(this.#waitingEnd, this.#endMark), this.#copied]);
    closeSync(this.#waitingEnd);
    closeSync(this.#pollingEnd);
    this.#log.close();
    return this.#fault;
  }
}

/** A job's stdout and stderr on their way to its logs. */
export type Captures = [stdout: Capture, stderr: Capture];

/**
 * Opens a job's logs, each fed by a real pipe. What `spawn` calls a pipe is a socket, on which a command that writes
 * to `/dev/stdout` or `/dev/stderr` fails.
 */
export function captureOutput(directory: string, maxLogBytes: number): Captures {
  const logs = STREAMS.map((stream) => new LogWriter(logPath(directory, stream), maxLogBytes));
  const pipes = logs.map(({ path }) => `${path}.pipe`);
  execFileSync("mkfifo", ["-m", "600", ...pipes], {
    stdio: "ignore",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  return logs.map((log, index) => new Capture(pipes[index]!, log)) as Captures;
}
