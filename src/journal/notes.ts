// The journal holds what a resume needs. What only people need, such as a script's log and the items that it dropped,
// is in a run's events. A background job stores all of those; an attached run keeps the few that a report shows here.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE } from "../base/files.ts";
import type { EventName, ProgressEvent } from "../engine/events.ts";

const NOTED: EventName[] = [
  "workflow.started",
  "workflow.notice",
  "workflow.log",
  "workflow.item.dropped",
  "workflow.completed",
  "workflow.failed",
];

/** Where an attached run keeps its notes, in the format of a job's progress log. */
export function notesPath(runDirectory: string): string {
  return join(runDirectory, "notes.jsonl");
}

/** Whether a report needs this event. */
export function isNoted({ event }: ProgressEvent): boolean {
  return NOTED.includes(event);
}

/** A listener that keeps each attempt's notes in that attempt's directory. */
export function noteKeeper(): (event: ProgressEvent) => void {
  let path: string | undefined;
  return (event) => {
    if (event.event === "workflow.started") path = notesPath(event.runDirectory);
    try {
      if (path && isNoted(event)) appendFileSync(path, `${JSON.stringify(event)}\n`, { mode: PRIVATE_FILE });
    } catch { /* The run matters more. A report says when the notes lack their end. */ }
  };
}
