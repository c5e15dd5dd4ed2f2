import { preview } from "../../base/text.ts";
import type { AgentRef, ProgressEvent } from "../events.ts";

const RECENT_LINES = 6;
const TEXT_LENGTH = 400;

/** Where an agent stands. A `retrying` agent is at work again from `retryAt`. */
export type AgentStanding =
  | { state: "queued" }
  | { state: "running"; text: string; isPrompt: boolean }
  | { state: "completed"; text: string }
  | { state: "reused"; text: string }
  | { state: "failed"; text: string }
  | { state: "retrying"; text: string; retryAt: number };

/** One agent of the newest attempt. Times are epoch milliseconds. */
export interface LiveAgent {
  number: number;
  label: string;
  standing: AgentStanding;
  tokens: number;
  retries: number;
  startedAt?: number;
  endedAt?: number;
}

/** One phase, or with a null title the agents that have none. */
export interface LivePhase {
  title: string | null;
  detail: string | null;
  plannedAgentCount: number;
  hasStarted: boolean;
  agents: LiveAgent[];
}

/** How a run ended. `died` means that its worker did. */
export type RunEnding = "completed" | "partial" | "failed" | "cancelled" | "died";

/** All that the live view shows. */
export interface LiveState {
  /** Of the newest attempt, as are the phases, the agents and `tokens`. */
  started?: ProgressEvent<"workflow.started">;
  phases: Map<string | null, LivePhase>;
  currentPhase?: LivePhase;
  agents: Map<number, LiveAgent>;
  tokens: number;
  droppedItemCount: number;
  limitEndsAt?: number;
  end?: { how: RunEnding; at: number };
  earlierAttemptTokens: number;
  budgetSpent: number;
  firstEventAt?: number;
  lastEventAt: number;
  retry?: { index: number; limit: number };
  isPaused: boolean;
  isCancelling: boolean;
  recentLines: string[];
}

function newAttempt(): Pick<
  LiveState,
  "phases" | "currentPhase" | "agents" | "tokens" | "droppedItemCount" | "limitEndsAt" | "end"
> {
  const nothingYet = { currentPhase: undefined, limitEndsAt: undefined, end: undefined };
  return { phases: new Map(), agents: new Map(), tokens: 0, droppedItemCount: 0, ...nothingYet };
}

/** The state before any event. */
export function emptyState(): LiveState {
  const totals = { earlierAttemptTokens: 0, budgetSpent: 0, lastEventAt: 0 };
  return { ...newAttempt(), ...totals, isPaused: false, isCancelling: false, recentLines: [] };
}

function phaseNamed({ phases }: LiveState, title: string | null): LivePhase {
  if (!phases.has(title)) {
    phases.set(title, { title, detail: null, plannedAgentCount: 0, hasStarted: false, agents: [] });
  }
  return phases.get(title)!;
}

function agentNamed(state: LiveState, { agentIndex, label, phase }: AgentRef): LiveAgent {
  if (!state.agents.has(agentIndex)) {
    const agent: LiveAgent = { number: agentIndex + 1, label, standing: { state: "queued" }, tokens: 0, retries: 0 };
    state.agents.set(agentIndex, agent);
    phaseNamed(state, phase).agents.push(agent);
  }
  return state.agents.get(agentIndex)!;
}

function changeToAgent(event: ProgressEvent, at: number): Partial<LiveAgent> | undefined {
  switch (event.event) {
    case "workflow.agent.started":
      return { standing: { state: "running", text: event.promptPreview, isPrompt: true }, startedAt: at };
    case "workflow.agent.activity":
      return { standing: { state: "running", text: event.activity, isPrompt: false }, tokens: event.tokens };
    case "workflow.agent.retrying": {
      const text = preview(event.error, TEXT_LENGTH);
      return { standing: { state: "retrying", text, retryAt: at + event.delayMs }, retries: event.retryIndex };
    }
    case "workflow.agent.completed": {
      const state = event.cached ? "reused" : "completed";
      return { standing: { state, text: event.resultPreview }, tokens: event.tokens, endedAt: at };
    }
    case "workflow.agent.failed": {
      const text = preview(event.error, TEXT_LENGTH);
      return { standing: { state: "failed", text }, tokens: event.tokens, endedAt: at };
    }
  }
}

function addRecent(state: LiveState, text: string): void {
  const lines = text.split("\n").filter((line) => line.trim()).slice(-RECENT_LINES);
  state.recentLines = [...state.recentLines, ...lines.map((line) => preview(line, TEXT_LENGTH))].slice(-RECENT_LINES);
}

function applyToRun(state: LiveState, event: ProgressEvent, at: number): void {
  switch (event.event) {
    case "workflow.started":
      state.earlierAttemptTokens += state.tokens;
      Object.assign(state, newAttempt(), { started: event });
      for (const { title, detail } of event.phases) phaseNamed(state, title).detail = detail ?? null;
      break;
    case "workflow.plan.ready":
      for (const { title, agents } of event.planPhases) phaseNamed(state, title).plannedAgentCount = agents.length;
      break;
    case "workflow.phase.planned":
      phaseNamed(state, event.title).plannedAgentCount = event.plannedAgentCount;
      break;
    case "workflow.phase.started":
      state.currentPhase = Object.assign(phaseNamed(state, event.title), { hasStarted: true });
      break;
    case "workflow.log":
    case "workflow.notice":
      return addRecent(state, event.message);
    case "workflow.item.dropped":
      state.droppedItemCount++;
      return addRecent(state, event.summary);
    case "workflow.limit.waiting":
      state.limitEndsAt = Date.parse(event.until);
      break;
    case "workflow.limit.lifted":
      state.limitEndsAt = undefined;
      break;
    case "workflow.paused":
    case "workflow.unpaused":
      state.isPaused = event.event === "workflow.paused";
      break;
    case "workflow.cancel.requested":
      state.isCancelling = true;
      break;
    case "workflow.completed":
      state.tokens = event.tokens;
      state.end = { how: event.partial ? "partial" : "completed", at };
      break;
    case "workflow.failed":
      state.end = { how: event.reason === "workflow_aborted" ? "cancelled" : "failed", at };
      return addRecent(state, event.summary);
    case "workflow.retrying":
      state.retry = { index: event.retryIndex, limit: event.retryLimit };
  }
}

/** Folds one event into `state`, in constant time. */
export function applyEvent(state: LiveState, event: ProgressEvent): void {
  const at = state.lastEventAt = Date.parse(event.at);
  state.firstEventAt ??= at;
  if ("runTokens" in event) state.tokens = event.runTokens;
  if ("budgetSpent" in event) state.budgetSpent = event.budgetSpent;
  if ("agentIndex" in event) Object.assign(agentNamed(state, event), changeToAgent(event, at));
  else applyToRun(state, event, at);
}

/** Notes that the worker died, which no event can say. */
export function applyDeath(state: LiveState): void {
  state.end = { how: "died", at: state.lastEventAt };
}
