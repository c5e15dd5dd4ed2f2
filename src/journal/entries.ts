// Every kind of journal entry, declared once: these schemas check what is written and read, and give the types.
import * as v from "valibot";
import { NEEDS } from "../backends/backend.ts";
import { type FailureReason, isFailureReason } from "../base/errors.ts";
import { isObject, type Json } from "../base/json.ts";
import { shapeFault, TEXT, TEXT_OR_NULL, TIME } from "../base/stored-file.ts";
import type { PhasePlan } from "../script/host.ts";
import { DIALECTS } from "../script/script.ts";
import type { Grants } from "../settings/grants.ts";
import type { RunOptions } from "../settings/types.ts";
import { END_STATES, WORKFLOW_SOURCES } from "./terms.ts";

/** The version of the journal, and of the transcripts beside it. */
export const JOURNAL_VERSION = 2;

const NUMBER = v.number();
const MAYBE_TEXT = v.optional(TEXT);
const TEXTS = v.array(TEXT);
const FLAG = v.optional(v.literal(true));
const ANY_JSON = v.optional(v.custom<Json>(() => true));
const REASON = v.custom<FailureReason>(isFailureReason);
const USAGE = v.object({
  inputTokens: NUMBER,
  cachedInputTokens: NUMBER,
  cacheWriteInputTokens: v.optional(NUMBER),
  outputTokens: NUMBER,
  reasoningOutputTokens: NUMBER,
});

/** A small result stands in the entry; a large one is stored beside the journal. */
const SUCCESS = v.object({ result: ANY_JSON, resultHash: MAYBE_TEXT, resultPreview: MAYBE_TEXT });
const FAILURE = v.object({ reason: REASON, message: TEXT, overBudget: FLAG });
const AGENT_END = { agentCallKey: TEXT, usage: USAGE, toolCalls: NUMBER, repairs: NUMBER, refusedWrites: NUMBER };

const NEED = v.picklist([...NEEDS, "other"]);
const CAPABILITIES = v.strictObject({
  write: v.picklist(["none", "worktree", "workspace"]),
  network: v.boolean(),
  hosts: v.optional(TEXTS),
  read: v.optional(TEXTS),
  webSearch: v.boolean(),
  mcpServers: TEXTS,
  mcpTools: v.optional(v.array(v.object({ server: TEXT, only: v.optional(TEXTS), except: v.optional(TEXTS) }))),
});

/** What an attempt left undone. */
export const SHORTFALL = v.object({
  partial: v.boolean(),
  failedAgentCount: NUMBER,
  failedAgents: v.array(v.object({ agentId: TEXT, label: TEXT, reason: REASON, error: TEXT })),
  droppedItemCount: NUMBER,
  refusedWrites: v.nullable(v.object({ count: NUMBER, agents: TEXTS, allowWith: TEXT_OR_NULL })),
  blockedAgents: v.optional(
    v.array(v.object({ agentId: TEXT, label: TEXT, need: NEED, reason: TEXT, allowWith: TEXT_OR_NULL })),
  ),
  budgetExhausted: v.boolean(),
  unfinished: v.nullish(TEXT),
});

/** Only a run of version 1 that has lost its notes has no shortfall. */
const RUN_END = { durationMs: NUMBER, shortfall: v.optional(SHORTFALL) };

const RUNTIME = v.strictObject({
  cwd: TEXT,
  /** The top of the repository that holds `cwd`, else `cwd`. */
  project: MAYBE_TEXT,
  model: TEXT_OR_NULL,
  reasoningEffort: TEXT,
  dialect: v.picklist(DIALECTS),
  budget: v.nullable(NUMBER),
  maxAgents: NUMBER,
  maxTokens: v.optional(NUMBER),
  maxQuota: v.optional(NUMBER),
  /** What the script reads as `budget.agentConcurrency`. */
  agentConcurrency: v.nullish(NUMBER),
  grants: v.custom<Grants>(isObject),
  /** The grants that call keys are made with, once they differ, so that a change of grants leaves keys as they were. */
  keyGrants: v.optional(v.custom<Grants>(isObject)),
  refPolicy: v.picklist(["strict", "lenient"]),
  evidenceScope: v.picklist(["default", "all"]),
  /** The built-in that the script is, or is a stored copy of. */
  builtin: TEXT_OR_NULL,
  /** From when the first attempt started, since results from then may still be reused. */
  workspaceFingerprint: v.custom<Json>(() => true),
});

const RESUMPTION = v.strictObject({
  runId: TEXT,
  endState: v.picklist(END_STATES),
  reusableAgentCount: NUMBER,
  isEdit: v.boolean(),
  /** Steps that lose their ending, and carry on where they were. */
  retried: TEXTS,
  /** Steps that lose their transcript too, since they now have what they lacked. */
  regranted: v.optional(TEXTS),
  /** Steps that lose their transcript and their worktree too. */
  restarted: TEXTS,
  /** Questions that get their ending. */
  answers: v.optional(v.array(v.object({ callKey: TEXT, result: ANY_JSON, basis: NUMBER }))),
  /** Where the project was, if it has moved. */
  movedFrom: MAYBE_TEXT,
});

const SEMANTIC_OPTIONS = v.strictObject({
  /** Absent for the default provider of the user's Codex. */
  provider: MAYBE_TEXT,
  model: TEXT,
  effort: TEXT,
  capabilities: CAPABILITIES,
  schemaHash: MAYBE_TEXT,
  isolation: v.optional(v.literal("worktree")),
  readOnly: FLAG,
  /** The named worktree, and the tree that it starts from there; null for the base. */
  worktree: v.optional(v.strictObject({ name: TEXT, tree: TEXT_OR_NULL })),
  /** The thread, and a hash of the call before it. */
  thread: v.optional(v.strictObject({ name: TEXT, after: TEXT_OR_NULL })),
  agentType: MAYBE_TEXT,
  agentTypeHash: MAYBE_TEXT,
  key: MAYBE_TEXT,
});

const CHECKPOINT = v.strictObject({ tree: TEXT, refs: TEXT });
const WORKTREE = v.strictObject({
  ...{ path: TEXT, agentCwd: TEXT, repository: TEXT, gitDirectory: TEXT, base: TEXT },
  store: MAYBE_TEXT,
  start: v.optional(CHECKPOINT),
});

/** What a step does in a named worktree. */
const PLACE = v.strictObject({
  name: TEXT,
  action: v.picklist(["write", "read", "diff", "keep", "discard"]),
  message: MAYBE_TEXT,
});
const COMMAND = v.strictObject({
  label: TEXT,
  phase: TEXT_OR_NULL,
  text: TEXT,
  key: MAYBE_TEXT,
  readOnly: FLAG,
  capabilities: CAPABILITIES,
});

const PHASE_PLAN = v.custom<PhasePlan>((plan) => isObject(plan) && Array.isArray(plan.agents));
const NOTE = v.variant("kind", [
  v.object({ kind: v.picklist(["log", "notice"]), message: TEXT, mistake: MAYBE_TEXT }),
  v.object({ kind: v.literal("phase"), title: TEXT, detail: v.nullish(TEXT) }),
  v.object({ kind: v.literal("plan"), mode: MAYBE_TEXT, rationale: MAYBE_TEXT, phases: v.array(PHASE_PLAN) }),
  v.object({ kind: v.literal("phasePlan"), plan: PHASE_PLAN }),
  v.object({
    kind: v.literal("dropped"),
    combinator: v.picklist(["parallel", "pipeline"]),
    index: NUMBER,
    message: TEXT,
  }),
  v.object({ kind: v.literal("heartbeat"), seq: NUMBER }),
  v.object({ kind: v.literal("limited"), until: TIME, error: TEXT, provider: MAYBE_TEXT }),
  v.object({ kind: v.literal("lifted"), provider: MAYBE_TEXT }),
  v.object({ kind: v.picklist(["paused", "unpaused"]) }),
  v.object({ kind: v.literal("cancel"), signal: TEXT, isRepeated: v.boolean() }),
]);

/** Which of the steps that the script has yet to call again a result makes stale. Only version 1 says `all`. */
const INVALIDATION = v.picklist(["checks", "unkeyed", "all"]);

/** The fields of each kind of entry, beyond the envelope. */
const FIELDS = {
  "workflow.run.started": {
    /** The run's identity: the attempt under which all later ones are listed. */
    firstRunId: TEXT,
    /** The attempt that the user launched, of which this may be a retry. */
    launchRunId: TEXT,
    jobId: MAYBE_TEXT,
    /** The Codex conversation that an attached launch came from. */
    threadId: MAYBE_TEXT,
    /** 0 for a new run; one more for each resume or retry. */
    attemptIndex: NUMBER,
    workflowName: TEXT,
    workflowSource: v.picklist(WORKFLOW_SOURCES),
    workflowSourcePath: TEXT_OR_NULL,
    scriptPath: TEXT,
    scriptHash: TEXT,
    /** The stored text of the script. The file at `scriptPath` is the user's to edit. */
    sourceHash: TEXT,
    args: ANY_JSON,
    argsHash: MAYBE_TEXT,
    phases: v.array(v.object({ title: TEXT, detail: MAYBE_TEXT })),
    runtime: RUNTIME,
    resumes: v.optional(RESUMPTION),
    resumeCommand: TEXT,
    /** All that the launch chose, for `resume` and `answer`. */
    options: v.optional(v.custom<RunOptions & { command?: string }>(isObject)),
    drift: TEXT_OR_NULL,
    notices: TEXTS,
  },
  "workflow.agent.started": {
    agentIndex: NUMBER,
    agentId: TEXT,
    label: TEXT,
    phase: TEXT_OR_NULL,
    previousAgentCallKey: TEXT_OR_NULL,
    agentCallKey: TEXT,
    scope: TEXT,
    occurrence: NUMBER,
    /** Only its start when `promptBounded`; the whole is then stored under `promptHash`. */
    prompt: TEXT,
    promptBounded: v.boolean(),
    promptHash: TEXT,
    semanticOpts: SEMANTIC_OPTIONS,
    /** What stands for its capabilities in its key; see `keyGrants`. */
    keyCapabilities: v.optional(CAPABILITIES),
    transcriptId: TEXT,
    /** Its type or its `disallowedTools` forbid writing, or the web, so no flag would allow that. */
    hasReadOnlyType: FLAG,
    isSearchBarred: FLAG,
    isQueued: FLAG,
  },
  /** A step of any other kind. What `isWork` means is said at `StepSpec`. */
  "workflow.call.started": {
    callKey: TEXT,
    stepKind: TEXT,
    isWork: v.boolean(),
    command: v.optional(COMMAND),
    question: v.optional(v.strictObject({ label: TEXT, text: TEXT, key: MAYBE_TEXT, schema: ANY_JSON })),
    place: v.optional(PLACE),
  },
  /** A step that can change the project has a `projectStamp`, which is null where none can be taken. */
  "workflow.call.dispatched": { callKey: TEXT, projectStamp: v.nullish(TEXT) },
  "workflow.agent.worktree": {
    agentCallKey: TEXT,
    worktree: WORKTREE,
  },
  /** A named worktree has got its base. */
  "workflow.worktree.made": { name: TEXT, worktree: WORKTREE },
  /** Its directory is about to be restored or removed. `saved` is what that held, if no entry has it. */
  "workflow.worktree.left": { name: TEXT, saved: v.optional(CHECKPOINT) },
  /** `isUnknown`: a response was cut off, or came without its cost. */
  "workflow.agent.spent": { agentCallKey: TEXT, usage: USAGE, isUnknown: FLAG },
  /** Windows of the plan that have changed. */
  "workflow.quota": {
    windows: v.array(
      v.object({ name: TEXT, usedPercent: NUMBER, minutes: v.nullable(NUMBER), resetsAt: v.nullable(NUMBER) }),
    ),
  },
  /** `source` is `repair`, or the kind of a tool call. */
  "workflow.agent.activity": { agentCallKey: TEXT, source: TEXT, activity: TEXT },
  /** It has a `reason` if the agent itself says that it is blocked. */
  "workflow.agent.lacked": { agentCallKey: TEXT, need: NEED, target: MAYBE_TEXT, reason: MAYBE_TEXT },
  "workflow.agent.retrying": { agentCallKey: TEXT, delayMs: NUMBER, error: TEXT },
  "workflow.agent.completed": { ...AGENT_END, ...SUCCESS.entries },
  "workflow.agent.failed": { ...AGENT_END, ...FAILURE.entries },
  /** An answer has a `basis`; see `questions.ts`. */
  "workflow.call.completed": {
    callKey: TEXT,
    ...SUCCESS.entries,
    exitCode: v.nullish(NUMBER),
    basis: v.optional(NUMBER),
  },
  "workflow.call.failed": { callKey: TEXT, ...FAILURE.entries },
  /** What a step left behind, once nothing of it runs. After a crash, the next attempt finds that out. */
  "workflow.call.settled": {
    callKey: TEXT,
    changedProject: FLAG,
    worktreeFate: v.optional(v.picklist(["changed", "unfinished", "preserve_all", "removed", "ignored_only"])),
    /** The state in which it left a named worktree. */
    checkpoint: v.optional(CHECKPOINT),
  },
  /** The script received the ending of a step, and could then read this `budget.spent()`. */
  "workflow.call.delivered": { callKey: TEXT, spent: NUMBER, invalidates: v.optional(v.array(INVALIDATION)) },
  "workflow.child.started": { childId: TEXT, scriptHash: TEXT },
  "workflow.note": { note: NOTE },
  /** Facts that only repeat earlier ones; see `repeats.ts`. */
  "workflow.replayed": { repeats: TEXT },
  "workflow.run.completed": {
    ...SUCCESS.entries,
    resultPath: TEXT,
    agentCount: NUMBER,
    usage: USAGE,
    toolCalls: NUMBER,
    ...RUN_END,
  },
  "workflow.run.failed": {
    reason: REASON,
    message: TEXT,
    /** The script itself threw, rather than being stopped. */
    byScript: v.boolean(),
    /** The need that so many agents reported that the run stopped. */
    need: v.optional(NEED),
    /** Of a run that waits: a hash of each file or setting, beside the script, that decides what it does. */
    parts: v.optional(v.record(TEXT, TEXT)),
    /** The retry that follows. */
    retry: v.optional(v.object({ index: NUMBER, limit: NUMBER })),
    ...RUN_END,
  },
};

const ENVELOPE = v.object({
  version: NUMBER,
  seq: NUMBER,
  previousEntryHash: TEXT_OR_NULL,
  recordedAt: TIME,
  taskId: TEXT,
  runId: TEXT,
  entryHash: MAYBE_TEXT,
});

const SCHEMAS = new Map<unknown, v.GenericSchema>(
  Object.entries(FIELDS).map(([kind, fields]) => [kind, v.strictObject({ kind: TEXT, ...fields })]),
);

type Kind = keyof typeof FIELDS;
type Checked<Fields extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Fields, undefined>>;

/** What one entry says. */
export type Fact<K extends Kind = Kind> = { [Each in Kind]: { kind: Each } & Checked<typeof FIELDS[Each]> }[K];

/** What every line has around its fact. */
export type Envelope = v.InferOutput<typeof ENVELOPE>;

/** The first fact of an attempt, with its envelope and its time in epoch milliseconds. */
export type Start = Fact<"workflow.run.started"> & Pick<Envelope, "version" | "runId" | "taskId"> & { at: number };

/** What an attempt ran with. */
export type Runtime = v.InferOutput<typeof RUNTIME>;

/** Everything beside the prompt that an agent's answer depends on. */
export type SemanticOptions = v.InferOutput<typeof SEMANTIC_OPTIONS>;

/** Something that the script or the run said, which no step waits for. */
export type Note = v.InferOutput<typeof NOTE>;

/** One way in which a result makes later steps stale. */
export type Invalidation = v.InferOutput<typeof INVALIDATION>;

/** The result of a step or of a run. */
export type Success = v.InferOutput<typeof SUCCESS>;

/** A failure that the script gets to see. */
export type StepFailure = v.InferOutput<typeof FAILURE>;

/** How a step ended. */
export type Ending = Success | StepFailure;

/** Whether a step ended badly. */
export function isFailure(ending: Ending): ending is StepFailure {
  return "reason" in ending;
}

/** Whether the script itself stopped a step, through its `signal`. */
export function isWithdrawn(ending: Ending | undefined): boolean {
  return ending !== undefined && isFailure(ending) && ending.reason === "workflow_step_withdrawn";
}

/** Why `fact` is not one that a journal can hold, if it is not. */
export function factFault(fact: { kind?: unknown }): string | undefined {
  const schema = SCHEMAS.get(fact.kind);
  return schema ? shapeFault(schema, fact) : `its kind ${JSON.stringify(fact.kind)} is unknown`;
}

/** The same for an envelope. */
export function envelopeFault(envelope: unknown): string | undefined {
  return shapeFault(ENVELOPE, envelope);
}
