import { type TokenUsage, type ToolResult, totalTokens } from "../../backends/backend.ts";
import { type FailureReason, invalidInput } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { agentsNamed, didYouMean } from "../../base/names.ts";
import { counted } from "../../base/text.ts";
import type { PreservedWorktree } from "../../journal/entries.ts";
import { readTranscripts } from "../../journal/transcripts.ts";
import { resultOf } from "../../journal/values.ts";
import { type AgentAccount, type AgentStatus, promptOf, type RunAccount } from "./account.ts";

const IDS_NAMED = 10;

/** When a step happened, and its place among all of the agent's tool calls, repairs and retries, from 1. */
interface Step {
  step: number;
  at: string;
}

/** What `inspect` prints. */
export interface Inspection {
  kind: "ultracode.workflow.agent";
  version: 1;
  runId: string;
  agentId: string;
  label: string;
  phase: string | null;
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
  toolCalls: (Step & Omit<ToolResult, "id">)[];
  /** Each answer that did not fit the schema. */
  repairs: (Step & { answer: string; problem: string })[];
  retries: (Step & { error: string })[];
  /** Only when `status` is `completed`. */
  answer?: Json;
  reason: FailureReason | null;
  error: string | null;
  preservedWorktrees: PreservedWorktree[];
}

function agentNamed({ runId, agents }: RunAccount, name: string): AgentAccount {
  const matches = agentsNamed(name, agents, ({ call }) => call);
  if (matches.length === 1) return matches[0]!;
  if (matches.length) {
    const ids = matches.slice(0, IDS_NAMED).map(({ call }) => call.agentId).join(", ");
    const more = matches.length > IDS_NAMED ? ", …" : "";
    throw invalidInput(`${matches.length} agents have the label ${JSON.stringify(name)}; give an id: ${ids}${more}.`);
  }
  const hint = /^(agent_)?\d+$/.test(name) ? "" : didYouMean(name, agents.map(({ call }) => call.label));
  const known = `It has called ${counted(agents.length, "agent")}, numbered from 1.`;
  throw invalidInput(`${runId} has no agent ${JSON.stringify(name)}. ${known}${hint}`);
}

function stepsOf(directory: string, transcriptId: string): Pick<Inspection, "toolCalls" | "repairs" | "retries"> {
  const steps: ReturnType<typeof stepsOf> = { toolCalls: [], repairs: [], retries: [] };
  const lines = readTranscripts(directory, [transcriptId]).get(transcriptId)!;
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
  const { call, end } = agent;
  const failure = end?.kind === "workflow.agent.failed" ? end : undefined;
  return {
    kind: "ultracode.workflow.agent",
    version: 1,
    runId: run.runId,
    agentId: call.agentId,
    label: call.label,
    phase: call.phase,
    status: agent.status,
    cached: agent.isReused,
    model: call.semanticOpts.model,
    reasoningEffort: call.semanticOpts.effort,
    calledAt: call.recordedAt,
    queuedMs: agent.queuedMs,
    elapsedMs: agent.runningMs,
    tokens: totalTokens(agent.paid),
    usage: end?.usage ?? agent.paid,
    prompt: promptOf(run, agent),
    ...stepsOf(run.directory, call.transcriptId),
    answer: end?.kind === "workflow.agent.completed" ? resultOf(run.directory, end) : undefined,
    reason: failure?.reason ?? null,
    error: failure?.message ?? null,
    preservedWorktrees: end?.preservedWorktrees ?? [],
  };
}
