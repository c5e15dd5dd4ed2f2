// Every agent of one attempt, with its times: what `inspect` and `report` are made from.
import type { TokenUsage } from "../backends/backend.ts";
import { groupedBy } from "../base/collections.ts";
import { type Fact, isFailure, isWithdrawn, type StepFailure } from "../journal/entries.ts";
import { type AgentCall, type Call, endStateOf, type RunState, type Step } from "../journal/state.ts";
import type { EndState } from "../journal/terms.ts";

/** Where an agent stands. An `interrupted` one had not ended when its run did; the script ended a `stopped` one. */
export type AgentStatus = "queued" | "running" | "completed" | "failed" | "stopped" | "interrupted";

/** One agent. Times are epoch milliseconds. */
export interface AgentAccount {
  step: Step;
  call: Fact<"workflow.agent.started">;
  end: Step["ending"];
  failure: StepFailure | undefined;
  status: AgentStatus;
  /** Its ending came from an earlier attempt. */
  isReused: boolean;
  calledAt: number;
  queuedMs: number;
  runningMs: number;
  /** What this attempt paid for it. */
  paid: TokenUsage;
}

/** One attempt, whether it has ended or not. */
export interface RunAccount {
  state: RunState;
  status: EndState | "running";
  /** The newest attempt that resumed this one. */
  resumedAs: string | undefined;
  startedAt: number;
  durationMs: number;
  agents: AgentAccount[];
}

/** `isLive` says whether a process still runs the attempt. */
export function accountOf(state: RunState, isLive: boolean, resumedAs?: string): RunAccount {
  const { attempt } = state;
  const isRunning = isLive && !attempt.end;
  const horizon = isRunning ? Date.now() : attempt.updatedAt;
  const agents = attempt.agents.map((call: AgentCall): AgentAccount => {
    const { step, stage, isReplayed: isReused, calledAt, endedAt = horizon, dispatchedAt, paid } = call;
    const end = stage === "open" ? undefined : step.ending;
    const failure = end && isFailure(end) && !isWithdrawn(end) ? end : undefined;
    const unfinished = !isRunning ? "interrupted" : dispatchedAt === undefined ? "queued" : "running";
    const leftQueue = dispatchedAt ?? endedAt;
    const times = {
      calledAt,
      queuedMs: isReused ? 0 : Math.max(0, leftQueue - calledAt),
      runningMs: Math.max(0, endedAt - leftQueue),
    };
    const status = failure ? "failed" : isWithdrawn(end) ? "stopped" : end ? "completed" : unfinished;
    return { step, call: step.agent, end, failure, status, isReused, paid, ...times };
  });
  const times = { startedAt: attempt.start.at, durationMs: Math.max(0, horizon - attempt.start.at) };
  return { state, status: isRunning ? "running" : endStateOf(attempt), resumedAs, agents, ...times };
}

/** The time from an agent's call to its ending, or to the end of the record. */
export function waitedMs({ queuedMs, runningMs }: AgentAccount): number {
  return queuedMs + runningMs;
}

/**
 * The chain of agents that set the run's length, first to last: each was called when the one before it ended. It ends
 * with the step that the script heard from last or, if some agents never ended, with the newest of those that ran.
 * Reused agents took no time, and are left out.
 */
export function criticalPath({ agents, state: { attempt } }: RunAccount): AgentAccount[] {
  const unfinished = agents.findLastIndex(({ end, runningMs }) => !end && runningMs > 0);
  const path: AgentAccount[] = [];
  for (let call: Call | undefined = attempt.agents[unfinished] ?? attempt.delivered.at(-1); call; call = call.follows) {
    if (call.step.agent && !call.isReplayed) path.push(agents[call.step.agent.agentIndex]!);
  }
  return path.reverse();
}

/** A run's agents by phase, in the order of each phase's first call. */
export function phasesOf({ agents }: RunAccount): { title: string; agents: AgentAccount[] }[] {
  const groups = groupedBy(agents, ({ call }) => call.phase);
  const unnamed = groups.size === 1 ? "All agents" : "No phase";
  return [...groups].map(([title, agents]) => ({ title: title ?? unnamed, agents }));
}
