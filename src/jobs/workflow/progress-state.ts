import { preview } from "../../base/text.ts";
import { NO_SHORTFALL } from "../../engine/tally.ts";
import type { AgentRef, ProgressEvent, Shortfall } from "../../view/events.ts";

/** What is known of the newest attempt. */
interface Attempt {
  started: Pick<ProgressEvent<"workflow.started">, "taskId" | "scriptPath" | "resumeCommand"> | null;
  completed: boolean;
  phase: string | null;
  completedAgentCount: number;
  knownAgentCount: number;
  runningAgents: Pick<AgentRef, "agentId" | "label">[];
  tokens: number;
  waitingUntil: string | null;
  drift: string | null;
  shortfall: Shortfall;
}

/** All that a status needs from a job's events. Its size does not depend on how many there were. */
export interface ProgressState {
  eventCount: number;
  malformedLineCount: number;
  /** The newest event, leaving out the guidance that follows `workflow.completed`. */
  last: Pick<ProgressEvent, "event" | "status" | "summary" | "at"> | null;
  /** The run of each attempt, oldest first. */
  runs: { runId: string; runDirectory: string }[];
  earlierAttemptTokens: number;
  budgetSpent: number;
  paused: boolean;
  attempt: Attempt;
}

function newAttempt(): Attempt {
  return {
    started: null,
    completed: false,
    phase: null,
    completedAgentCount: 0,
    knownAgentCount: 0,
    runningAgents: [],
    tokens: 0,
    waitingUntil: null,
    drift: null,
    shortfall: { ...NO_SHORTFALL, failedAgents: [] },
  };
}

/** The state before any event. */
export function noProgress(): ProgressState {
  return {
    eventCount: 0,
    malformedLineCount: 0,
    last: null,
    runs: [],
    earlierAttemptTokens: 0,
    budgetSpent: 0,
    paused: false,
    attempt: newAttempt(),
  };
}

function shortfallOf(event: Shortfall): Shortfall {
  const { partial, failedAgentCount, failedAgents, droppedItemCount, refusedWrites, budgetExhausted } = event;
  return { partial, failedAgentCount, failedAgents, droppedItemCount, refusedWrites, budgetExhausted };
}

function applyToAttempt(attempt: Attempt, event: ProgressEvent): void {
  if ("runTokens" in event) {
    attempt.completedAgentCount = event.completedAgentCount;
    attempt.knownAgentCount = event.knownAgentCount;
    attempt.tokens = event.runTokens;
  }
  if (event.event === "workflow.agent.completed" || event.event === "workflow.agent.failed") {
    attempt.runningAgents = attempt.runningAgents.filter(({ agentId }) => agentId !== event.agentId);
  }
  switch (event.event) {
    case "workflow.started":
      attempt.started = { taskId: event.taskId, scriptPath: event.scriptPath, resumeCommand: event.resumeCommand };
      attempt.drift = event.drift;
      break;
    case "workflow.phase.started":
      attempt.phase = event.title;
      break;
    case "workflow.agent.started":
      attempt.runningAgents.push({ agentId: event.agentId, label: event.label });
      break;
    case "workflow.agent.failed": {
      const { agentId, label, reason, error } = event;
      attempt.shortfall.failedAgentCount = attempt.shortfall.failedAgents.push({
        agentId,
        label,
        reason,
        error: preview(error),
      });
      attempt.shortfall.partial = true;
      break;
    }
    case "workflow.item.dropped":
      attempt.shortfall.droppedItemCount++;
      attempt.shortfall.partial = true;
      break;
    case "workflow.limit.waiting":
      attempt.waitingUntil = event.until;
      break;
    case "workflow.limit.lifted":
      attempt.waitingUntil = null;
      break;
    case "workflow.completed":
      Object.assign(attempt, { completed: true, tokens: event.tokens, drift: event.drift });
      attempt.shortfall = shortfallOf(event);
      break;
    case "workflow.failed":
      attempt.shortfall = shortfallOf(event);
  }
}

/** Folds one event into `state`. */
export function applyEvent(state: ProgressState, event: ProgressEvent): void {
  state.eventCount++;
  if (event.event === "workflow.summary.ready" || event.event === "workflow.review.recommended") return;
  state.last = { event: event.event, status: event.status, summary: event.summary, at: event.at };
  if ("budgetSpent" in event) state.budgetSpent = event.budgetSpent;
  if (event.event === "workflow.paused") state.paused = true;
  if (event.event === "workflow.unpaused") state.paused = false;
  if (event.event === "workflow.started") {
    state.runs.push({ runId: event.runId!, runDirectory: event.runDirectory });
    state.earlierAttemptTokens += state.attempt.tokens;
    state.attempt = newAttempt();
  }
  applyToAttempt(state.attempt, event);
}
