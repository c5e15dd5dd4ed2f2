import type { FailureReason } from "../base/errors.ts";
import type {
  Cost,
  EndState,
  PreservedWorktree,
  Question,
  QuotaUse,
  Shortfall,
  WorkflowSource,
} from "../journal/terms.ts";
import type { PhasePlan, PlannedAgent } from "../script/host.ts";
import type { Dialect, ScriptMeta } from "../script/script.ts";
import type { Grants } from "../settings/grants.ts";

/** Names one agent call. */
export interface AgentRef {
  /** From 0, in the order of the calls. */
  agentIndex: number;
  /** `agent_1` for index 0. */
  agentId: string;
  label: string;
  phase: string | null;
}

/** The run's totals so far. The latest event that has them is enough for a status. */
export interface Counts {
  completedAgentCount: number;
  failedAgentCount: number;
  knownAgentCount: number;
  /** Input and output tokens that this attempt has paid for. */
  runTokens: number;
  /** Output tokens over all attempts: what the budget counts. */
  budgetSpent: number;
}

interface AgentEnd extends AgentRef, Counts {
  /** Input and output tokens that this attempt paid for; 0 when `cached`. */
  tokens: number;
  toolCalls: number;
  /** The outcome was replayed from an earlier attempt. */
  cached: boolean;
  /** Since it left the queue. */
  elapsedMs: number;
  worktreePreserved: boolean;
  preservedWorktrees: PreservedWorktree[];
}

/** Names one call of `exec()`. */
export interface CommandRef {
  /** From 1, in the order of the calls. */
  commandNumber: number;
  label: string;
  phase: string | null;
  command: string;
  worktree: string | null;
}

/** A question that has no answer yet. */
export interface OpenQuestion extends Question {
  /** The shell command that answers it, once the value is added. */
  answerCommand: string;
}

/** The agents of one phase. */
export interface PhaseSummary {
  title: string;
  plannedAgentCount: number;
  agentCount: number;
  completedAgentCount: number;
  failedAgentCount: number;
  tokens: number;
}

/** The fields of each event, beyond the envelope. */
export interface EventFields {
  "workflow.notice": { message: string };
  "workflow.permission.required": {
    permissionRequestId: string;
    workflowName: string;
    workflowSource: WorkflowSource;
    scriptHash: string;
    riskSummary: string;
    phases: string[];
    requestedIsolationModes: string[];
  };
  "workflow.started": {
    workflowName: string;
    workflowSource: WorkflowSource;
    workflowSourcePath: string | null;
    scriptHash: string;
    /** The stored copy of the script, for `--script-path`. */
    scriptPath: string;
    runDirectory: string;
    cwd: string;
    dialect: Dialect;
    phases: ScriptMeta["phases"];
    model: string | null;
    reasoningEffort: string;
    grants: Grants;
    budget: number | null;
    /** The shell command that resumes this attempt. */
    resumeCommand: string;
    /** Its count is an upper bound: an edit, or a change to the project, can make finished agents stale. */
    resumedFrom: { runId: string; endState: EndState; reusableAgentCount: number } | null;
    /** How the workspace differs from when the resumed run started. */
    drift: string | null;
  };
  "workflow.plan.ready": { mode: string | null; rationale: string | null; phaseCount: number; planPhases: PhasePlan[] };
  "workflow.phase.planned": PhaseFields;
  "workflow.phase.started": PhaseFields & { detail: string | null };
  "workflow.log": { message: string };
  "workflow.heartbeat": Counts & { elapsedMs: number; phase: string | null; seq: number };
  /** Only for an agent that cannot start at once. */
  "workflow.agent.queued": AgentRef & Counts;
  "workflow.agent.started": AgentRef & Counts & { promptPreview: string };
  /** The agent began a tool call or a repair turn. */
  "workflow.agent.activity": AgentRef & Counts & { activity: string; tokens: number; toolCalls: number };
  "workflow.agent.retrying": AgentRef & Counts & { retryIndex: number; delayMs: number; error: string };
  "workflow.agent.completed": AgentEnd & {
    resultPreview: string;
    repairs: number;
    phaseCompletedAgentCount: number;
    phaseKnownAgentCount: number;
  };
  "workflow.agent.failed": AgentEnd & { reason: FailureReason; error: string };
  /** The script stopped it, through its `signal`. */
  "workflow.agent.stopped": AgentEnd;
  "workflow.command.started": CommandRef;
  /** `exitCode` is null for one that timed out or never ran. */
  "workflow.command.completed": CommandRef & {
    ok: boolean;
    exitCode: number | null;
    cached: boolean;
    elapsedMs: number;
  };
  "workflow.question.asked": OpenQuestion;
  "workflow.question.answered": Pick<Question, "questionId" | "label"> & { answerPreview: string; cached: boolean };
  /** The run has stopped, with only these questions left. */
  "workflow.waiting": { workflowName: string; questions: OpenQuestion[] };
  "workflow.worktree.kept": { worktree: string };
  "workflow.worktree.discarded": { worktree: string };
  "workflow.item.dropped": { combinator: "parallel" | "pipeline"; index: number; error: string };
  /** No agent of that provider starts until `workflow.limit.lifted`. `until` is when the run tries again. */
  "workflow.limit.waiting": { until: string; error: string; provider: string | null };
  "workflow.limit.lifted": { provider: string | null };
  "workflow.paused": Record<never, never>;
  "workflow.unpaused": Record<never, never>;
  "workflow.completed": Shortfall & {
    resultPath: string;
    agentCount: number;
    reusedAgentCount: number;
    tokens: number;
    toolCalls: number;
    durationMs: number;
    budget: number | null;
    budgetSpent: number;
    cost: Cost;
    quota: QuotaUse[];
    drift: string | null;
    /** Agents that had acted, and so were reused though an earlier step changed the project again. */
    keptAgents: Pick<AgentRef, "agentId" | "label">[];
    preservedWorktrees: PreservedWorktree[];
    commandCount: number;
    /** The named worktrees that hold changes, by what the script decided. */
    namedWorktrees: Record<"kept" | "discarded" | "undecided", string[]>;
  };
  "workflow.failed": Shortfall & { error: string; reason: FailureReason; retryable: boolean; cost?: Cost };
  "workflow.terminal_failure": {
    workflowName: string;
    reason: FailureReason;
    error: string;
    resumeCommand: string | null;
  };
  "workflow.retrying": { workflowName: string; retryIndex: number; retryLimit: number };
  "workflow.summary.ready": {
    workflowName: string;
    phasesSummary: PhaseSummary[];
    totalPhaseCount: number;
    totalPlannedAgentCount: number;
  };
  "workflow.review.recommended": { workflowName: string; recommendation: string };
  "workflow.cancel.requested": { workflowName: string; signal: string };
  "workflow.cancel.already_requested": { workflowName: string; signal: string };
}

interface PhaseFields {
  phaseIndex: number;
  title: string;
  goal: string | null;
  plannedAgentCount: number;
  plannedAgents: PlannedAgent[];
}

/** The name of an event. */
export type EventName = keyof EventFields;

/** One line of progress. Only what precedes the run has no ids. */
export type ProgressEvent<Name extends EventName = EventName> = {
  [N in Name]: {
    kind: "ultracode.workflow.progress";
    version: 1;
    event: N;
    status: string;
    /** One line for people. */
    summary: string;
    /** ISO 8601. */
    at: string;
    taskId?: string;
    runId?: string;
  } & EventFields[N];
}[Name];
