import type { FailureReason } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { WorkflowSource } from "../journal/terms.ts";
import type { Dialect } from "../script/script.ts";
import type { RunOptions, Tier } from "../settings/types.ts";
import type { EventFields } from "../view/events.ts";

/** Which script to run. */
export type Selector = { name: string } | { script: string } | { scriptFile: string } | { scriptPath: string } | {
  builtin: string;
};

/** A run as a caller asks for it. What it leaves out comes from the resumed run, then from the settings. */
export interface RunRequest extends Partial<RunOptions> {
  /** The project directory. Default: the current one. */
  cwd?: string;
  /** Required unless the run is a resume. */
  selector?: Selector;
  resumeFromRunId?: string;
  /** For a resume: agents, by id, number or label, or phases, that run again though they finished. */
  rerun?: string | string[];
  args?: Json;
  /** Fields to set in the args, whether those are given or inherited. Each value is JSON, or else text. */
  argFields?: [name: string, value: string][];
  dialect?: Dialect;
  /** Default: Codex's own choice. */
  model?: string;
  /** In output tokens, over all attempts. */
  budget?: number | "none";
  /** The Codex executable. Default: `codex` on PATH. */
  command?: string;
  /** Takes the place of the settings. Unlike an option, this is no decision of the user's to go without a grant. */
  defaults?: Partial<RunOptions>;
  /** Makes the command that resumes the run `resume`, with these flags as well, in place of `run`. */
  resumeWith?: string[];
}

/** A grant that a script counts on. */
export interface Need {
  /** As `meta.needs` names it, such as `search` or `mcp:docs`. */
  need: string;
  /** `unmet` refuses a launch. `declined`: the user chose to go without. `possible`: lacking, but only guessed at. */
  status: "granted" | "unmet" | "declined" | "possible";
  flag: string;
  why: string;
  /** File, line and column. */
  at: string;
}

/** A request that has passed every check, its permission review included. Plain JSON, so a worker can be given it. */
export interface RunPlan {
  /** The ids of the first attempt. Each retry gets its own. */
  runId: string;
  taskId: string;
  runDirectory: string;
  cwd: string;
  workflowName: string;
  workflowSource: WorkflowSource;
  workflowSourcePath: string | null;
  source: string;
  dialect: Dialect;
  args?: Json;
  model?: string;
  budget: number | null;
  options: RunOptions;
  tiers: Record<string, Tier>;
  /** The built-in that the script is, or is a stored copy of. */
  builtin: string | null;
  /** The Codex executable, as the request gave it. */
  command?: string;
  /** The directory of the attempt that this one resumes. */
  resumeFrom?: string;
  rerun: string[];
  /** The answer that the run waited for. */
  answer?: { callKey: string; result: Json; basis: number };
  /** The words of the command that resumes it, before the run's id and after. */
  resumeWords: [before: string[], after: string[]];
  /** The providers that the script is known to need, and has. */
  providers: string[];
  /** What the user has chosen to go without: whole options, and single needs. */
  declined: string[];
  /** What the user is told at the launch. */
  notices: string[];
}

/** What a failed run prints in place of a result. */
export interface FailureRecord {
  kind: "ultracode.workflow.failure";
  version: 1;
  status: "failed";
  failure: {
    reason: FailureReason;
    error: string;
    workflowName: string | null;
    taskId: string | null;
    runId: string | null;
    phase: string | null;
    agentsCompleted: number;
    /** Null when the run failed before it had a journal. */
    resumeCommand: string | null;
  };
}

/** What a run that waits for answers prints in place of a result. */
export type WaitingRecord =
  & { kind: "ultracode.workflow.waiting"; version: 1; status: "waiting"; runId: string }
  & EventFields["workflow.waiting"];

/** How a run ended, after any retries. */
export type RunOutcome =
  | { status: "completed"; runId: string; result: Json; summary: EventFields["workflow.completed"] }
  | { status: "failed"; record: FailureRecord }
  | { status: "waiting"; record: WaitingRecord };

/** A run under way. */
export interface RunHandle {
  /** Never rejects. It settles once nothing that the run started is alive. */
  outcome: Promise<RunOutcome>;
  /** Stops the run, resumably. `signal` says what asked for it, such as `SIGINT`. */
  cancel(signal: string): void;
  /** Lets running agents finish and starts no more. */
  pause(): void;
  unpause(): void;
  /** Fails one queued or running agent, given by id, number or label, and returns its id. Throws a `UserError`. */
  skip(agent: string): string;
}

/** The record of a failed run. What `progress` would give is null without it: the run never got that far. */
export function failureRecord(
  failure: Pick<FailureRecord["failure"], "reason" | "error"> & Partial<FailureRecord["failure"]>,
  progress?: {
    start: Record<"workflowName" | "taskId" | "runId", string>;
    phase: string | null;
    census: { done: number };
  },
): FailureRecord {
  const { start: { workflowName = null, taskId = null, runId = null } = {}, phase = null, census } = progress ?? {};
  const { reason, error, resumeCommand = null, ...more } = failure;
  const known = { workflowName, taskId, runId, phase, agentsCompleted: census?.done ?? 0, resumeCommand, ...more };
  return { kind: "ultracode.workflow.failure", version: 1, status: "failed", failure: { reason, error, ...known } };
}

/** The record of a run that has stopped with only these questions left. */
export function waitingRecord({ start: { workflowName, runId }, questions }: {
  start: Record<"workflowName" | "runId", string>;
  questions: WaitingRecord["questions"];
}): WaitingRecord {
  return { kind: "ultracode.workflow.waiting", version: 1, status: "waiting", workflowName, runId, questions };
}
