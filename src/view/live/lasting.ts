import type { EventName, ProgressEvent } from "../../engine/events.ts";
import { plainLines } from "../plain.ts";

/** What is old news once the run has ended, or stands in the summary's table. */
const PASSING: EventName[] = [
  "workflow.plan.ready",
  "workflow.phase.planned",
  "workflow.phase.started",
  "workflow.heartbeat",
  "workflow.agent.queued",
  "workflow.agent.started",
  "workflow.agent.activity",
  "workflow.agent.retrying",
  "workflow.limit.waiting",
  "workflow.limit.lifted",
  "workflow.paused",
  "workflow.unpaused",
  "workflow.summary.ready",
];

/** Those of an event's plain lines that are still worth reading after the live view has closed. */
export function lastingLines(event: ProgressEvent): string[] {
  if (PASSING.includes(event.event)) return [];
  // The lines after the first name the worktrees that it kept.
  return event.event === "workflow.agent.completed" ? plainLines(event).slice(1) : plainLines(event);
}
