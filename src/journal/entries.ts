import type { Capabilities, TokenUsage } from "../backends/backend.ts";
import type { FailureReason } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { Dialect } from "../script/script.ts";
import type { Worktree } from "../workspace/worktree/record.ts";

/** The version of the journal, of the history that it refers to, and of the transcripts beside it. */
export const JOURNAL_VERSION = 1;

/** Where a script came from. */
export type WorkflowSource = "inline" | "file" | "script_path" | "project" | "user" | "plugin" | "built_in";

/** How an attempt ended. `interrupted` means that its process died. */
export type EndState = "completed" | "failed" | "cancelled" | "interrupted";

/** The power that the user gave a run. */
export interface Grants {
  agentFileWrite: "disabled" | "enabled" | "workspace";
  agentNetwork: "disabled" | "enabled";
  agentWebSearch: "disabled" | "enabled";
  agentMcp: string[];
  agentTypes: "disabled" | "enabled";
  nestedWorkflows: "disabled" | "enabled";
}

/** What an attempt ran with. */
export interface Runtime {
  cwd: string;
  model: string | null;
  reasoningEffort: string;
  dialect: Dialect;
  budget: number | null;
  grants: Grants;
  refPolicy: "strict" | "lenient";
  evidenceScope: "default" | "all";
  /** The built-in that the script is, or is a stored copy of. */
  builtin: string | null;
  workspaceFingerprint: Json;
}

/** Everything beside the prompt that an agent's answer depends on. */
export interface SemanticOptions {
  model: string;
  effort: string;
  capabilities: Capabilities;
  schemaHash?: string;
  isolation?: "worktree";
  agentType?: string;
  agentTypeHash?: string;
  key?: string;
}

/** Which calls a live result makes stale: every later one, or the later ones that have no key and predate an edit. */
export type Invalidation = "all" | "unkeyed";

/** A small result stands in the entry; a large one is stored beside the journal. */
export type Success = { result: Json } | { resultHash: string };

/** A failure that the script gets to see. */
export interface Failure {
  reason: FailureReason;
  message: string;
  overBudget?: true;
}

/** How a call ended. */
export type Ending = Success | Failure;

/** A worktree that was kept. */
export interface PreservedWorktree {
  path: string;
  attemptIndex: number;
  /** `unfinished`: it is clean, but a resume will continue its failed agent there. */
  reason: "changed" | "unfinished" | "preserve_all";
}

/** What an agent did, in the attempt that ended it. */
export interface AgentReport {
  usage: TokenUsage;
  toolCalls: number;
  repairs: number;
  refusedWrites: number;
  preservedWorktrees: PreservedWorktree[];
}

type AgentEnd = AgentReport & { agentCallKey: string; cached: boolean };

/** The fields of each kind of entry, beyond the envelope. */
export interface EntryFields {
  "workflow.run.started": {
    workflowName: string;
    workflowSource: WorkflowSource;
    workflowSourcePath: string | null;
    scriptPath: string;
    scriptHash: string;
    /** The stored text of the script. The file at `scriptPath` is the user's to edit. */
    sourceHash: string;
    args?: Json;
    argsHash?: string;
    runtime: Runtime;
    /** 0 for a new run; one more for each resume or retry. */
    attemptIndex: number;
    resumedFromRunId?: string;
    /** The stored `HistoryData` that this attempt began with. */
    historyHash?: string;
  };
  /** The script made the call. */
  "workflow.agent.started": {
    agentIndex: number;
    agentId: string;
    label: string;
    phase: string | null;
    previousAgentCallKey: string | null;
    agentCallKey: string;
    scope: string;
    occurrence: number;
    /** Only its start when `promptBounded`; the whole is then stored under `promptHash`. */
    prompt: string;
    promptBounded: boolean;
    promptHash: string;
    semanticOpts: SemanticOptions;
    transcriptId: string;
    invalidates?: Invalidation;
  };
  /** It left the queue. */
  "workflow.agent.dispatched": { agentCallKey: string };
  "workflow.agent.worktree": { agentCallKey: string; worktree: Worktree };
  "workflow.agent.spent": { agentCallKey: string; usage: TokenUsage };
  "workflow.agent.completed": AgentEnd & Success;
  "workflow.agent.failed": AgentEnd & Failure;
  /** A timer or a `workspaceContext()`. A timer's result lists the calls that it overtook. */
  "workflow.call.started": { callKey: string; invalidates?: Invalidation };
  "workflow.call.ended": { callKey: string } & Ending;
  /** The script received the ending of a call, and could then read this `budget.spent()`. */
  "workflow.call.delivered": { callKey: string; spent: number; invalidates?: Invalidation };
  "workflow.child.started": { childId: string; scriptHash: string };
  "workflow.run.completed": Success & {
    resultPath: string;
    agentCount: number;
    usage: TokenUsage;
    toolCalls: number;
    durationMs: number;
  };
  /** `byScript`: the script itself threw, rather than being stopped. */
  "workflow.run.failed": { reason: FailureReason; message: string; durationMs: number; byScript: boolean };
}

/** The kind of an entry. */
export type EntryKind = keyof EntryFields;

/** One line of a journal. */
export type Entry<Kind extends EntryKind = EntryKind> = {
  [K in Kind]: {
    version: number;
    seq: number;
    previousEntryHash: string | null;
    recordedAt: string;
    taskId: string;
    runId: string;
    kind: K;
    entryHash: string;
  } & EntryFields[K];
}[Kind];

/** Whether a call ended badly. */
export function isFailure(ending: Ending): ending is Failure {
  return "reason" in ending;
}
