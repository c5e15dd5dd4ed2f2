// Where a run stands: all that a status, a list or a frame of the live view shows, as plain JSON. Of the agents that are
// not running it holds a sample, so it takes no longer to make or to read for 50,000 than for a few hundred.
import { totalTokens } from "../backends/backend.ts";
import { pick } from "../base/collections.ts";
import type { FailureReason } from "../base/errors.ts";
import { preview } from "../base/text.ts";
import { isFailure, isWithdrawn, type Note, type Runtime, type Start } from "../journal/entries.ts";
import {
  type AgentCall,
  type AttemptState,
  type Census,
  emptyCensus,
  endStateOf,
  isAgentCall,
  type RunState,
} from "../journal/state.ts";
import { ERROR_LENGTH } from "../journal/tally.ts";
import type { Cost, EndState, QuotaUse, Shortfall } from "../journal/terms.ts";
import { commandAfter, recommendation } from "./envelope.ts";
import type { CommandRef, EventFields, OpenQuestion, ProgressEvent } from "./events.ts";
import { commandRefOf, completionOf, keptAgentsOf, previewOf, questionsOf } from "./narrator.ts";

const SAMPLE_SIZE = 100;
const RECENT_LINES = 6;
const IDS = ["runId", "taskId", "firstRunId", "launchRunId"] as const;
const OF_START = [...IDS, "workflowName", "scriptPath", "resumeCommand", "drift"] as const;

/** One agent. A `retrying` one is at work again from `retryAt`. Times are epoch milliseconds. */
export interface AgentSketch {
  number: number;
  label: string;
  phase: string | null;
  state: "queued" | "running" | "retrying" | "completed" | "reused" | "failed" | "stopped";
  /** Its answer, its error, its latest tool call or, before any, its prompt. */
  text: string;
  isPrompt?: true;
  retryAt?: number;
  tokens: number;
  retries: number;
  startedAt?: number;
  endedAt?: number;
}

/** One phase, or with a null title the agents that have none. */
export interface PhaseSketch {
  title: string | null;
  detail?: string;
  plannedAgentCount: number;
  hasStarted: boolean;
  census: Census;
}

/** One attempt, and the launch that it belongs to. */
export interface Standing {
  start: Pick<Start, typeof OF_START[number]> & Pick<Runtime, "cwd" | "budget" | "maxTokens">;
  launch: RunState["launch"];
  updatedAt: number;
  end?: {
    state: EndState;
    isRetried?: boolean;
    failure?: { reason: FailureReason; error: string; resumeCommand: string };
    recommendation?: string;
  };
  last?: Pick<ProgressEvent, "event" | "status" | "summary">;
  phase: string | null;
  census: Census;
  budgetSpent: number;
  cost: Cost;
  quota: QuotaUse[];
  shortfall: Shortfall;
  keptAgents: EventFields["workflow.completed"]["keptAgents"];
  isPaused: boolean;
  isCancelling: boolean;
  waitingUntil: string | null;
  phases: PhaseSketch[];
  /** Those that run, the newest that ended, and the next in the queue. None once the attempt has ended. */
  agents: AgentSketch[];
  commands: { total: number; ended: number; running: CommandRef[] };
  questions: OpenQuestion[];
  recentLines: string[];
  notices: string[];
}

/** What a note says, if it is one for a log. */
export function lineOfNote(note: Note): string {
  if (note.kind !== "dropped") return "message" in note ? note.message : "";
  return `${note.combinator}() dropped item ${note.index}: ${preview(note.message, ERROR_LENGTH)}`;
}

function sketchOf(call: AgentCall): AgentSketch {
  const { step: { agent, ending }, stage, latest, paid, retries, dispatchedAt: startedAt, endedAt } = call;
  const { agentIndex, label, phase } = agent;
  const base = { number: agentIndex + 1, label, phase, tokens: totalTokens(paid), retries, startedAt };
  if (stage === "delivered") {
    return isFailure(ending!)
      ? {
        ...base,
        state: isWithdrawn(ending) ? "stopped" : "failed",
        text: preview(ending.message, ERROR_LENGTH),
        endedAt,
      }
      : { ...base, state: call.isReplayed ? "reused" : "completed", text: previewOf(ending!), endedAt };
  }
  if (startedAt === undefined) return { ...base, state: "queued", text: "" };
  if (!latest) return { ...base, state: "running", text: preview(agent.prompt), isPrompt: true };
  return "until" in latest
    ? { ...base, state: "retrying", text: preview(latest.error, ERROR_LENGTH), retryAt: latest.until }
    : { ...base, state: "running", text: latest.activity };
}

function sampleOf({ active, failed, delivered, queued }: AttemptState): AgentSketch[] {
  const newest = [
    ...failed.slice(-SAMPLE_SIZE).reverse(),
    ...delivered.slice(-SAMPLE_SIZE).reverse().filter(isAgentCall),
  ];
  const sample = new Set([...active, ...newest]);
  const size = sample.size + SAMPLE_SIZE;
  for (const call of queued) if (sample.add(call).size === size) break;
  return [...sample].map(sketchOf);
}

function phasesOf({ start, phases }: AttemptState): PhaseSketch[] {
  const details = new Map<string | null, string | undefined>(start.phases.map(({ title, detail }) => [title, detail]));
  return [...new Set([...details.keys(), ...phases.keys()])].map((title) => {
    const { plan, hasStarted = false, census = emptyCensus() } = phases.get(title) ?? {};
    return { title, detail: details.get(title), plannedAgentCount: plan?.agents.length ?? 0, hasStarted, census };
  });
}

function recentLinesOf({ start, notes }: AttemptState): string[] {
  const texts = [...start.notices, ...notes.slice(-SAMPLE_SIZE).map(({ note }) => lineOfNote(note))];
  return texts.filter(Boolean).slice(-RECENT_LINES).flatMap((text) => text.split("\n")).filter((line) => line.trim())
    .slice(-RECENT_LINES).map((line) => preview(line, ERROR_LENGTH));
}

function endOf(run: RunState): Standing["end"] {
  const { end, start } = run.attempt;
  const state = endStateOf(run.attempt);
  if (end?.kind !== "workflow.run.failed") {
    return end && { state, recommendation: recommendation(completionOf(run), start) };
  }
  const failure = { reason: end.reason, error: end.message, resumeCommand: commandAfter(end.reason, start) };
  return { state, failure, isRetried: end.retry !== undefined };
}

/** Where the newest attempt in `run` stands. `last` is its newest event. */
export function standingOf(run: RunState, last: ProgressEvent | undefined): Standing {
  const { attempt, launch, spent: budgetSpent } = run;
  return {
    start: { ...pick(attempt.start, ...OF_START), ...pick(attempt.start.runtime, "cwd", "budget", "maxTokens") },
    ...pick(attempt, "updatedAt", "phase", "census", "shortfall", "isPaused", "isCancelling", "waitingUntil"),
    launch,
    budgetSpent,
    cost: run.spend.cost,
    quota: [...run.spend.windows.values()],
    end: endOf(run),
    last: last && pick(last, "event", "status", "summary"),
    keptAgents: keptAgentsOf(run),
    phases: phasesOf(attempt),
    agents: attempt.end ? [] : sampleOf(attempt),
    questions: questionsOf(run),
    recentLines: attempt.end ? [] : recentLinesOf(attempt),
    notices: [...run.notices],
    commands: {
      total: attempt.commands.length,
      ended: attempt.endedCommandCount,
      running: attempt.end ? [] : [...attempt.runningCommands].map(commandRefOf),
    },
  };
}
