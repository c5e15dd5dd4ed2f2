// The journal holds what a resume needs. What only people need, such as a script's log and the items that it dropped,
// is in a run's events. The few that a report shows are kept beside the journal, in the format of a job's progress log.
import { appendFileSync } from "node:fs";
import { PRIVATE_FILE } from "../base/files.ts";
import type { EventName, ProgressEvent } from "../view/events.ts";
import { runFiles } from "./layout.ts";

const NOTED: EventName[] = [
  "workflow.started",
  "workflow.notice",
  "workflow.log",
  "workflow.item.dropped",
  "workflow.completed",
  "workflow.failed",
];

/** A listener that keeps each attempt's notes in that attempt's directory. */
export function noteKeeper(): (event: ProgressEvent) => void {
  let path: string | undefined;
  return (event) => {
    if (event.event === "workflow.started") path = runFiles(event.runDirectory).notes;
    try {
      if (path && NOTED.includes(event.event)) {
        appendFileSync(path, `${JSON.stringify(event)}\n`, { mode: PRIVATE_FILE });
      }
    } catch { /* The run matters more. A report says when the notes lack their end. */ }
  };
}
