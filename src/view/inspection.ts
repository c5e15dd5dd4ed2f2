import { type TokenUsage, type ToolResult, totalTokens } from "../backends/backend.ts";
import { pick } from "../base/collections.ts";
import { type FailureReason, invalidInput } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { agentsNamed, didYouMean } from "../base/names.ts";
import { counted } from "../base/text.ts";
import { isFailure } from "../journal/entries.ts";
import { preservedWorktreesOf, type RunState } from "../journal/state.ts";
import type { PreservedWorktree } from "../journal/terms.ts";
import { readTranscripts } from "../journal/transcripts.ts";
import { storedPrompt, storedResult } from "../journal/values.ts";
import type { AgentAccount, AgentStatus, RunAccount } from "./account.ts";
import type { AgentRef } from "./events.ts";

/** When a step happened, and its place among all of the agent's tool calls, repairs and retries, from 1. */
interface Moment {
  step: number;
  at: string;
}

/** What `inspect` prints. */
export interface Inspection extends Omit<AgentRef, "agentIndex"> {
  kind: "ultracode.workflow.agent";
  version: 1;
  runId: string;
  status: AgentStatus;
  /** Its ending, `usage` and steps come from an earlier attempt. */
  cached: boolean;
  model: string;
  reasoningEffort: string;
  calledAt: string;
  queuedMs: number;
  elapsedMs: number;
  /** Input and output tokens that this attempt paid for; 0 when `cached`. */
  tokens: number;
  usage: TokenUsage;
  prompt: string;
  toolCalls: (Moment & Omit<ToolResult, "id">)[];
  /** Each answer that did not fit the schema. */
  repairs: (Moment & { answer: string; problem: string })[];
  retries: (Moment & { error: string })[];
  /** Only when `status` is `completed`. */
  answer?: Json;
  reason: FailureReason | null;
  error: string | null;
  preservedWorktrees: PreservedWorktree[];
}

function agentNamed({ state, agents }: RunAccount, name: string): AgentAccount {
  const [agent] = agentsNamed(name, agents, ({ call }) => call, true);
  if (agent) return agent;
  const hint = /^(agent_)?\d+$/.test(name) ? "" : didYouMean(name, agents.map(({ call }) => call.label));
  const known = `It has called ${counted(agents.length, "agent")}, numbered from 1.`;
  throw invalidInput(`${state.attempt.start.runId} has no agent ${JSON.stringify(name)}. ${known}${hint}`);
}

function stepsOf(state: RunState, transcriptId: string): Pick<Inspection, "toolCalls" | "repairs" | "retries"> {
  const steps: ReturnType<typeof stepsOf> = { toolCalls: [], repairs: [], retries: [] };
  const lines = readTranscripts(state, [transcriptId]).get(transcriptId)!;
  lines.filter((line) => line.type !== "item").forEach((line, index) => {
    const when = { step: index + 1, at: line.at };
    if (line.type === "repair") steps.repairs.push({ ...when, answer: line.answer, problem: line.problem });
    else if (line.type === "retry") steps.retries.push({ ...when, error: line.error });
    else {
      const { id: _id, ...tool } = line.tool;
      steps.toolCalls.push({ ...when, ...tool });
    }
  });
  return steps;
}

/** All that is stored of the agent with this id, number or label. */
export function inspectAgent(run: RunAccount, name: string): Inspection {
  const agent = agentNamed(run, name);
  const [{ call, end, failure }, { state }] = [agent, run];
  return {
    kind: "ultracode.workflow.agent",
    version: 1,
    runId: state.attempt.start.runId,
    ...pick(call, "agentId", "label", "phase"),
    status: agent.status,
    cached: agent.isReused,
    model: call.semanticOpts.model,
    reasoningEffort: call.semanticOpts.effort,
    calledAt: new Date(agent.calledAt).toISOString(),
    queuedMs: agent.queuedMs,
    elapsedMs: agent.runningMs,
    tokens: totalTokens(agent.paid),
    usage: end?.usage ?? agent.paid,
    prompt: storedPrompt(state, call),
    ...stepsOf(state, call.transcriptId),
    answer: end && !isFailure(end) ? storedResult(state, end) : undefined,
    reason: failure?.reason ?? null,
    error: failure?.message ?? null,
    preservedWorktrees: end ? preservedWorktreesOf(agent.step) : [],
  };
}
