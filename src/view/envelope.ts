import { counted, preview } from "../base/text.ts";
import type { EventFields, EventName, ProgressEvent, Shortfall } from "./events.ts";

const SUMMARY_LENGTH = 300;

/** Each way in which a run fell short, as a phrase. */
export function shortfallPhrases(shortfall: Shortfall): string[] {
  const { failedAgentCount, droppedItemCount, refusedWrites, budgetExhausted } = shortfall;
  const allow = refusedWrites?.allowWith ? ` (${refusedWrites.allowWith} allows them)` : "";
  return [
    budgetExhausted ? "the budget cut it short" : "",
    failedAgentCount ? `${counted(failedAgentCount, "agent")} failed` : "",
    droppedItemCount ? `${counted(droppedItemCount, "item")} dropped` : "",
    refusedWrites ? `${counted(refusedWrites.count, "write")} refused${allow}` : "",
  ].filter(Boolean);
}

function completion(fields: EventFields["workflow.completed"]): string {
  const reused = fields.reusedAgentCount ? ` (${fields.reusedAgentCount} reused)` : "";
  const totals = `${counted(fields.agentCount, "agent")}${reused}, ${counted(fields.tokens, "token")}`;
  return fields.partial
    ? `Completed in part: ${shortfallPhrases(fields).join(", ")}; ${totals}`
    : `Completed: ${totals}`;
}

const EVENTS: { [Name in EventName]: [status: string, summary: (fields: EventFields[Name]) => string] } = {
  "workflow.notice": ["notice", (e) => e.message],
  "workflow.permission.required": ["waiting_for_permission", (e) => `${e.workflowName} needs your permission`],
  "workflow.started": ["running", (e) => `Started ${e.workflowName}`],
  "workflow.plan.ready": ["planned", (e) => `Planned ${counted(e.phaseCount, "phase")}`],
  "workflow.phase.planned": ["planned", (e) => `Planned ${e.title}: ${counted(e.plannedAgentCount, "agent")}`],
  "workflow.phase.started": ["running", (e) => e.detail ? `${e.title}: ${e.detail}` : e.title],
  "workflow.log": ["running", (e) => e.message],
  "workflow.heartbeat": [
    "running",
    (e) =>
      `Running for ${Math.round(e.elapsedMs / 1000)} s; ${e.completedAgentCount} of ${e.knownAgentCount} agents done`,
  ],
  "workflow.agent.queued": ["queued", (e) => `${e.label} is queued`],
  "workflow.agent.started": ["running", (e) => `${e.label} started`],
  "workflow.agent.activity": ["running", (e) => `${e.label}: ${e.activity}`],
  "workflow.agent.retrying": ["running", (e) => `${e.label} retries in ${(e.delayMs / 1000).toFixed(1)} s: ${e.error}`],
  "workflow.agent.completed": ["completed", (e) => `${e.label} ${e.cached ? "reused" : "completed"}`],
  "workflow.agent.failed": ["failed", (e) => `${e.label} failed: ${e.error}`],
  "workflow.item.dropped": ["running", (e) => `${e.combinator}() dropped item ${e.index}: ${e.error}`],
  "workflow.limit.waiting": ["waiting_for_limit", (e) => `At a usage limit; trying again at ${e.until}`],
  "workflow.limit.lifted": ["running", () => "The usage limit has ended"],
  "workflow.paused": ["paused", () => "Paused: running agents finish, and no other starts"],
  "workflow.unpaused": ["running", () => "Unpaused"],
  "workflow.completed": ["completed", completion],
  "workflow.failed": ["failed", (e) => `Failed (${e.reason}): ${e.error}`],
  "workflow.terminal_failure": ["failed", (e) => `${e.workflowName} ended with ${e.reason}`],
  "workflow.retrying": ["retrying", (e) => `Retry ${e.retryIndex} of ${e.retryLimit}`],
  "workflow.summary.ready": ["completed", (e) => `${e.workflowName} ran ${counted(e.totalPhaseCount, "phase")}`],
  "workflow.review.recommended": ["review_recommended", (e) => e.recommendation],
  "workflow.cancel.requested": ["cancelling", (e) => `Cancelling on ${e.signal}`],
  "workflow.cancel.already_requested": ["cancelling", (e) => `Already cancelling; got ${e.signal}`],
};

/** An event as it is printed and stored. */
export function progressEvent<Name extends EventName>(
  event: Name,
  fields: EventFields[Name],
  ids?: { taskId: string; runId: string },
): ProgressEvent {
  const [status, summarize] = EVENTS[event];
  return {
    kind: "ultracode.workflow.progress",
    version: 1,
    event,
    status,
    summary: preview(summarize(fields), SUMMARY_LENGTH),
    at: new Date().toISOString(),
    taskId: ids?.taskId,
    runId: ids?.runId,
    ...fields,
  } as ProgressEvent;
}
