import { basename } from "node:path";
import { addUsage, NO_USAGE, type TokenUsage } from "../../backends/backend.ts";
import type { EndState, Entry } from "../../journal/entries.ts";
import { endStateOf } from "../../journal/inherit.ts";
import { latestAttempt } from "../../journal/locate.ts";
import { readJournal, readStart } from "../../journal/reader.ts";
import { readValue } from "../../journal/values.ts";

/** Where an agent stands. An `interrupted` one had not ended when its run did. */
export type AgentStatus = "queued" | "running" | "completed" | "failed" | "interrupted";

/** What a journal tells of one agent. Times are epoch milliseconds. */
export interface AgentAccount {
  call: Entry<"workflow.agent.started">;
  end?: Entry<"workflow.agent.completed" | "workflow.agent.failed">;
  status: AgentStatus;
  /** Its ending came from an earlier attempt. */
  isReused: boolean;
  calledAt: number;
  queuedMs: number;
  runningMs: number;
  /** What this attempt paid for it. */
  paid: TokenUsage;
  /** The agent whose ending let the script make this call. */
  follows?: AgentAccount;
}

/** What a journal tells of one attempt, whether it has ended or not. */
export interface RunAccount {
  runId: string;
  directory: string;
  start: Entry<"workflow.run.started">;
  end?: Entry<"workflow.run.completed" | "workflow.run.failed">;
  status: EndState | "running";
  /** The newest attempt that resumed this one. */
  resumedAs?: string;
  startedAt: number;
  durationMs: number;
  agents: AgentAccount[];
  /** The agent whose ending the script got last. */
  lastHeard?: AgentAccount;
}

/** Reads an attempt's journal. `isLive`, found out beforehand, says whether a process still runs it. */
export function readAccount(directory: string, isLive: boolean): RunAccount {
  const start = readStart(directory);
  const agents = new Map<string, AgentAccount>();
  const dispatchedAt = new Map<string, number>();
  // A script computes only when it gets an ending, so each call follows from the ending that it got last.
  const causeOfOtherCall = new Map<string, AgentAccount | undefined>();
  let lastHeard: AgentAccount | undefined;
  let last = start as Entry;
  for (last of readJournal(directory)) {
    const at = Date.parse(last.recordedAt);
    switch (last.kind) {
      case "workflow.agent.started": {
        const nothingYet = { status: "queued", isReused: false, queuedMs: 0, runningMs: 0, paid: NO_USAGE } as const;
        agents.set(last.agentCallKey, { call: last, calledAt: at, follows: lastHeard, ...nothingYet });
        break;
      }
      case "workflow.agent.dispatched":
        dispatchedAt.set(last.agentCallKey, at);
        break;
      case "workflow.agent.spent": {
        const agent = agents.get(last.agentCallKey)!;
        agent.paid = addUsage(agent.paid, last.usage);
        break;
      }
      case "workflow.agent.completed":
      case "workflow.agent.failed":
        Object.assign(agents.get(last.agentCallKey)!, { end: last, isReused: last.cached });
        break;
      case "workflow.call.started":
        causeOfOtherCall.set(last.callKey, lastHeard);
        break;
      case "workflow.call.delivered":
        lastHeard = agents.get(last.callKey) ?? causeOfOtherCall.get(last.callKey);
    }
  }

  const end = last.kind === "workflow.run.completed" || last.kind === "workflow.run.failed" ? last : undefined;
  const isRunning = isLive && !end;
  const horizon = isRunning ? Date.now() : Date.parse(last.recordedAt);
  for (const [key, agent] of agents) {
    const until = agent.end ? Date.parse(agent.end.recordedAt) : horizon;
    const leftQueue = dispatchedAt.get(key) ?? until;
    if (!agent.isReused) agent.queuedMs = Math.max(0, leftQueue - agent.calledAt);
    agent.runningMs = Math.max(0, until - leftQueue);
    if (agent.end) agent.status = agent.end.kind === "workflow.agent.failed" ? "failed" : "completed";
    else agent.status = !isRunning ? "interrupted" : dispatchedAt.has(key) ? "running" : "queued";
  }
  const startedAt = Date.parse(start.recordedAt);
  const newest = latestAttempt(directory);
  return {
    runId: start.runId,
    directory,
    start,
    end,
    status: isRunning ? "running" : endStateOf(last),
    resumedAs: newest === directory ? undefined : basename(newest),
    startedAt,
    durationMs: Math.max(0, horizon - startedAt),
    agents: [...agents.values()],
    lastHeard,
  };
}

/** An agent's whole prompt. */
export function promptOf({ directory }: RunAccount, { call }: AgentAccount): string {
  return call.promptBounded ? readValue<string>(directory, call.promptHash) : call.prompt;
}
