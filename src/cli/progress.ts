import process from "node:process";
import type { ProgressEvent } from "../engine/events.ts";
import { plainLines } from "../view/plain.ts";

/** Prints an event on stderr. */
export function printProgress(event: ProgressEvent, form: "jsonl" | "plain"): void {
  const lines = form === "plain" ? plainLines(event) : [JSON.stringify(event)];
  if (lines.length) process.stderr.write(`${lines.join("\n")}\n`);
}
