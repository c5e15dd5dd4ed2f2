import type { FailureReason, WorkflowError } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";

/** The most items in one `parallel()` or `pipeline()` call, unless `--max-agents` is larger. */
export const MAX_ITEMS = 4096;

/** The largest answer or result, in bytes of JSON. */
export const MAX_VALUE_BYTES = 64 * 1024 * 1024;

/** The reasoning efforts, weakest first. */
export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"] as const;

/** The checked options of an `agent()` call. */
export interface AgentOptions {
  label?: string;
  phase?: string;
  key?: string;
  schema?: Json;
  provider?: string;
  model?: string;
  effort?: string;
  isolation?: "worktree";
  readOnly?: true;
  agentType?: string;
  disallowedTools?: string[];
  stallMs?: number;
  timeoutMs?: number;
  worktree?: string;
  thread?: string;
  /** The names of the options that it was given and does not have. */
  ignored?: string[];
}

/** The checked options of an `exec()` call. */
export type ExecOptions = Pick<AgentOptions, "label" | "phase" | "key" | "worktree" | "readOnly" | "timeoutMs">;

/** What `workflow()` is asked to run. */
export type WorkflowTarget = { name: string } | { scriptPath: string } | { script: string };

/** The checked arguments of each kind of step. An interval is a chain of timers. */
interface StepArguments {
  agent: { prompt: string; options: AgentOptions };
  exec: { command: string | string[]; options: ExecOptions };
  ask: { question: string; options: Pick<AgentOptions, "label" | "key" | "schema"> };
  worktree: { name: string; action: "diff" | "keep" | "discard"; message?: string };
  workflow: { target: WorkflowTarget; args: Json | undefined };
  workspaceContext: { options: JsonObject };
  changeEvidence: { options: JsonObject };
  timer: { delayMs: number; repeats?: true };
}

/** A kind of thing that a script can wait for. */
export type StepKind = keyof StepArguments;

/** A request that the host answers later, through `Sandbox.settle`. */
export type HostCall<Kind extends StepKind = StepKind> = { [K in Kind]: { kind: K } & StepArguments[K] }[Kind];

/** An agent that a plan announces. */
export interface PlannedAgent {
  id?: string;
  title: string;
  focus?: string;
  label?: string;
}

/** A phase that a plan announces. */
export interface PhasePlan {
  id?: string;
  title: string;
  goal?: string;
  agents: PlannedAgent[];
}

/** Something that a script reports, which needs no answer. */
export type ScriptNote =
  /** `mistake` is set when the line is our warning of one, not the script's own words. */
  | { kind: "log"; message: string; mistake?: string }
  | { kind: "phase"; title: string }
  | { kind: "plan"; mode?: string; rationale?: string; phases: PhasePlan[] }
  | { kind: "phasePlan"; plan: PhasePlan }
  | { kind: "dropped"; combinator: "parallel" | "pipeline"; index: number; code?: FailureReason; message: string };

/** An error as a script receives it. */
export interface CallError {
  code: FailureReason;
  message: string;
  /** A cap was passed: `parallel` and `pipeline` throw this on instead of dropping one item. */
  overLimit?: boolean;
}

/** How a call ends. A value travels as JSON text. */
export type CallOutcome = { json: string } | { error: CallError };

/** The world as a script sees it. The sandbox calls these synchronously, and the host never re-enters it from one. */
export interface ScriptHost {
  /** Accepts a call, or returns the error that rejects it at once. */
  call(id: number, call: HostCall): CallError | undefined;
  clearTimer(id: number): void;
  /** Stops a call that the script no longer wants. It is still settled. */
  withdraw(id: number): void;
  note(note: ScriptNote): void;
  /** The value of `budget.spent()`. */
  spent(): number;
}

/** What a script is given when it starts. */
export interface ScriptInput {
  args: Json | undefined;
  budgetTotal: number | null;
  /** Null when unbounded. */
  agentConcurrency: number | null;
  maxAgents: number;
  /** Those that the run grants. */
  providers: string[];
}

/** Where a script stands once it has nothing left to compute. */
export type ScriptState =
  | { status: "waiting" }
  | { status: "returned"; json: string }
  /** `error.message` starts with file, line and column. `errorName` is that of the thrown value, such as `TypeError`. */
  | { status: "failed"; error: WorkflowError; errorName?: string; overLimit?: boolean };

/** One running script. Each method runs it, and every promise job that follows, until it is idle. */
export interface Sandbox {
  start(): ScriptState;
  /** Also allowed after the script has returned, for calls that it never awaited. `mayTakeLong` is a hint. */
  settle(id: number, outcome: CallOutcome, mayTakeLong?: boolean): ScriptState;
  /**
   * Called when no call is pending. A script that still waits fails here, as does one that left a rejection of one of
   * our promises unhandled.
   */
  finish(): Exclude<ScriptState, { status: "waiting" }>;
  dispose(): void;
}
