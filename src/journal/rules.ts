import { isObject } from "../base/json.ts";
import type { Entry, EntryKind } from "./entries.ts";
import { agentIdentity, callKeyOf } from "./identity.ts";

/** The `typeof` of each field, or `any`. With `?` the field may be absent or null. */
type Fields = Record<string, `${"string" | "number" | "boolean" | "object" | "any"}${"" | "?"}`>;

const ENVELOPE: Fields = {
  version: "number",
  seq: "number",
  previousEntryHash: "string?",
  recordedAt: "string",
  taskId: "string",
  runId: "string",
  kind: "string",
  entryHash: "string?",
};
const SUCCESS: Fields = { result: "any?", resultHash: "string?" };
const AGENT_END: Fields = {
  agentCallKey: "string",
  cached: "boolean",
  usage: "object",
  toolCalls: "number",
  repairs: "number",
  refusedWrites: "number",
  preservedWorktrees: "object",
};
const OWN_FIELDS: Record<EntryKind, Fields> = {
  "workflow.run.started": {
    workflowName: "string",
    workflowSource: "string",
    workflowSourcePath: "string?",
    scriptPath: "string",
    scriptHash: "string",
    sourceHash: "string",
    args: "any?",
    argsHash: "string?",
    runtime: "object",
    attemptIndex: "number",
    resumedFromRunId: "string?",
    historyHash: "string?",
  },
  "workflow.agent.started": {
    agentIndex: "number",
    agentId: "string",
    label: "string",
    phase: "string?",
    previousAgentCallKey: "string?",
    agentCallKey: "string",
    scope: "string",
    occurrence: "number",
    prompt: "string",
    promptBounded: "boolean",
    promptHash: "string",
    semanticOpts: "object",
    transcriptId: "string",
    invalidates: "string?",
  },
  "workflow.agent.dispatched": { agentCallKey: "string" },
  "workflow.agent.worktree": { agentCallKey: "string", worktree: "object" },
  "workflow.agent.spent": { agentCallKey: "string", usage: "object" },
  "workflow.agent.completed": { ...AGENT_END, ...SUCCESS },
  "workflow.agent.failed": { ...AGENT_END, reason: "string", message: "string", overBudget: "boolean?" },
  "workflow.call.started": { callKey: "string", invalidates: "string?" },
  "workflow.call.ended": { callKey: "string", ...SUCCESS, reason: "string?", message: "string?" },
  "workflow.call.delivered": { callKey: "string", spent: "number", invalidates: "string?" },
  "workflow.child.started": { childId: "string", scriptHash: "string" },
  "workflow.run.completed": {
    ...SUCCESS,
    resultPath: "string",
    agentCount: "number",
    usage: "object",
    toolCalls: "number",
    durationMs: "number",
  },
  "workflow.run.failed": { reason: "string", message: "string", durationMs: "number", byScript: "boolean" },
};

/** For each kind, the type of each field and the names of those that it must have. */
const SHAPES = new Map(
  Object.entries(OWN_FIELDS).map(([kind, own]) => {
    const fields = Object.entries({ ...ENVELOPE, ...own });
    const types = new Map(fields.map(([name, type]) => [name, type.replace("?", "")]));
    return [kind, { types, required: fields.filter(([, type]) => !type.endsWith("?")).map(([name]) => name) }];
  }),
);

function shapeFault(entry: Record<string, unknown>): string | undefined {
  const shape = SHAPES.get(entry.kind as string);
  if (!shape) return `its kind ${JSON.stringify(entry.kind)} is unknown`;
  for (const name in entry) {
    const type = shape.types.get(name);
    const actual: string = typeof entry[name];
    if (actual === "undefined") continue;
    if (!type) return `its field ${JSON.stringify(name)} is unknown`;
    if (actual !== type && type !== "any" && (entry[name] ?? null) !== null) return `its field "${name}" is no ${type}`;
  }
  for (const name of shape.required) if ((entry[name] ?? null) === null) return `its field "${name}" is missing`;
}

/** What every journal obeys, checked entry by entry as it is written and as it is read. */
export class JournalRules {
  #count = 0;
  #agentCount = 0;
  #runId: string | undefined;
  #hasEnded = false;
  readonly #calls = new Map<string, "started" | "ended" | "delivered">();

  /** Takes the next entry, and says what is wrong with it, if anything. An entry that is wrong is not taken. */
  fault(value: unknown): string | undefined {
    if (!isObject(value)) return "it is not an object";
    const entry = value as unknown as Entry;
    const fault = shapeFault(value) ?? this.#orderFault(entry) ?? this.#callFault(entry);
    if (fault) return fault;
    this.#count++;
    this.#runId = entry.runId;
    if (entry.kind === "workflow.agent.started") this.#agentCount++;
    this.#hasEnded = entry.kind === "workflow.run.completed" || entry.kind === "workflow.run.failed";
  }

  #orderFault({ seq, kind, runId }: Entry): string | undefined {
    if (seq !== this.#count + 1) return `its seq is ${seq}, not ${this.#count + 1}`;
    if (this.#hasEnded) return "it follows the end of the run";
    if ((kind === "workflow.run.started") !== (seq === 1)) return "workflow.run.started must come first, and once";
    if (runId !== (this.#runId ?? runId)) return "it belongs to another run";
  }

  #callFault(entry: Entry): string | undefined {
    switch (entry.kind) {
      case "workflow.agent.started": {
        const { agentIndex, agentId, scope, promptHash, semanticOpts, occurrence, agentCallKey } = entry;
        if (agentIndex !== this.#agentCount || agentId !== `agent_${agentIndex + 1}`) {
          return "its agent id is not next";
        }
        const derived = callKeyOf(scope, agentIdentity(promptHash, semanticOpts), semanticOpts.key ?? occurrence);
        if (derived !== agentCallKey) return "its prompt and options do not give its call key";
        return this.#advance(agentCallKey, undefined, "started");
      }
      case "workflow.agent.dispatched":
      case "workflow.agent.worktree":
      case "workflow.agent.spent":
        return this.#advance(entry.agentCallKey, "started", "started");
      case "workflow.agent.completed":
      case "workflow.agent.failed":
        return this.#advance(entry.agentCallKey, "started", "ended");
      case "workflow.call.started":
        return this.#advance(entry.callKey, undefined, "started");
      case "workflow.call.ended":
        return this.#advance(entry.callKey, "started", "ended");
      case "workflow.call.delivered":
        return this.#advance(entry.callKey, "ended", "delivered");
    }
  }

  #advance(callKey: string, from: string | undefined, to: "started" | "ended" | "delivered"): string | undefined {
    const state = this.#calls.get(callKey);
    if (state !== from) return state ? `its call has already been ${state}` : "its call was never started";
    this.#calls.set(callKey, to);
  }
}
