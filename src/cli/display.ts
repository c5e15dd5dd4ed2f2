import process from "node:process";
import type { WriteStream } from "node:tty";
import type { ProgressEvent } from "../view/events.ts";
import { plainLines } from "../view/plain.ts";
import type { Standing } from "../view/standing.ts";
import { writeLines } from "./output.ts";

/** Somewhere that people see a run's events. */
export interface Display {
  show(event: ProgressEvent): void;
  /** Lends the terminal to a question, until the returned function is called. */
  suspend?(): () => void;
  /** Gives the terminal back. Call it before printing anything else. */
  close(wasInterrupted?: boolean): void;
}

/** Prints an event on stderr. */
export function printProgress(event: ProgressEvent, form: "jsonl" | "plain"): void {
  writeLines(process.stderr, form === "plain" ? plainLines(event) : [JSON.stringify(event)]);
}

/** Shows each event as plain lines. */
export function lineDisplay(stream: WriteStream): Display {
  return { show: (event) => writeLines(stream, plainLines(event)), close: (): void => {} };
}

/** The live view on a terminal that can show one, and plain lines anywhere else. `hint` says what Ctrl-C does. */
export async function displayForPeople(
  stream: WriteStream,
  hint: string,
  standing: () => Standing | undefined,
): Promise<Display> {
  if (!stream.isTTY || process.env.TERM === "dumb") return lineDisplay(stream);
  return (await import("./live-display.ts")).liveDisplay(stream, hint, standing);
}
