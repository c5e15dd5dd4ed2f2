import type { WriteStream } from "node:tty";
import type { ProgressEvent } from "../engine/events.ts";

/** Somewhere that people see a run's events. */
export interface Display {
  show(event: ProgressEvent): void;
  /** Gives the terminal back. Call it before printing anything else. */
  close(hasWorkerDied?: boolean): void;
}

/** Writes lines that are safe for a terminal already. */
export function writeLines(stream: WriteStream, lines: string[]): void {
  if (lines.length) stream.write(`${lines.join("\n")}\n`);
}
