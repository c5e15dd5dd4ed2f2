import { isObject, isText } from "../../base/json.ts";
import { isTextOrNull } from "../../base/stored-file.ts";
import type { EventName, ProgressEvent } from "../../view/events.ts";

type Shape = Record<string, (value: unknown) => boolean>;

function fits(value: unknown, shape: Shape): boolean {
  if (!isObject(value)) return false;
  for (const name in shape) if (!shape[name]!(value[name])) return false;
  return true;
}

const isCount = Number.isSafeInteger;
const isBoolean = (value: unknown): boolean => typeof value === "boolean";

const ENVELOPE: Shape = { status: isText, summary: isText, at: (at) => isText(at) && !Number.isNaN(Date.parse(at)) };
const COUNTS: Shape = { completedAgentCount: isCount, knownAgentCount: isCount, runTokens: isCount };
const AGENT: Shape = { agentId: isText, label: isText };
const FAILED_AGENT: Shape = { ...AGENT, error: isText };
const REFUSED_WRITES: Shape = { count: isCount, agents: Array.isArray, allowWith: isTextOrNull };
const SHORTFALL: Shape = {
  partial: isBoolean,
  failedAgentCount: isCount,
  failedAgents: (agents) => Array.isArray(agents) && agents.every((agent) => fits(agent, FAILED_AGENT)),
  droppedItemCount: isCount,
  refusedWrites: (writes) => writes === null || fits(writes, REFUSED_WRITES),
  budgetExhausted: isBoolean,
};
const SHAPES = new Map<EventName, Shape>([
  ["workflow.started", { runId: isText, runDirectory: isText, resumeCommand: isText, drift: isTextOrNull }],
  ["workflow.phase.started", { title: isText }],
  ["workflow.agent.started", AGENT],
  ["workflow.agent.failed", FAILED_AGENT],
  ["workflow.limit.waiting", { until: isText }],
  ["workflow.completed", { ...SHORTFALL, tokens: isCount, drift: isTextOrNull }],
  ["workflow.failed", SHORTFALL],
]);

/** Whether a stored event has, with the right types, the fields that a status takes from it. */
export function isSoundEvent(event: ProgressEvent): boolean {
  return fits(event, ENVELOPE) && fits(event, SHAPES.get(event.event) ?? {}) &&
    (!("runTokens" in event) || fits(event, COUNTS)) && (!("budgetSpent" in event) || isCount(event.budgetSpent));
}
