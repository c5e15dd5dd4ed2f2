import type { FailureReason } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { WorkflowSource } from "../journal/entries.ts";
import type { Dialect } from "../script/script.ts";
import type { RunOptions, Tier } from "../settings/types.ts";
import type { EventFields } from "../view/events.ts";

/** Which script to run. */
export type Selector = { name: string } | { script: string } | { scriptFile: string } | { scriptPath: string };

/** A run as a caller asks for it. What it leaves out comes from the resumed run, then from the settings. */
export interface RunRequest extends Partial<RunOptions> {
  /** The project directory. Default: the current one. */
  cwd?: string;
  /** Required unless the run is a resume. */
  selector?: Selector;
  resumeFromRunId?: string;
  args?: Json;
  dialect?: Dialect;
  /** Default: Codex's own choice. */
  model?: string;
  /** In output tokens, over all attempts. */
  budget?: number;
  /** The Codex executable. Default: `codex` on PATH. */
  command?: string;
}

/** A request that has passed every check, its permission review included. Plain JSON, so a worker can be given it. */
export interface RunPlan {
  /** The ids of the first attempt. Each retry gets its own. */
  runId: string;
  taskId: string;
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
  /** The directory of the run that this one resumes. */
  resumeFrom?: string;
  /** The flags that a resume must repeat in order to run as this does. */
  resumeFlags: string[];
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

/** How a run ended, after any retries. */
export type RunOutcome =
  | { status: "completed"; runId: string; result: Json; summary: EventFields["workflow.completed"] }
  | { status: "failed"; record: FailureRecord };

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

type Facts = FailureRecord["failure"];

/** The record of a failed run. What is left out is null: the run never got that far. */
export function failureRecord(
  { reason, error, ...facts }: Pick<Facts, "reason" | "error"> & Partial<Facts>,
): FailureRecord {
  const unknown = {
    workflowName: null,
    taskId: null,
    runId: null,
    phase: null,
    agentsCompleted: 0,
    resumeCommand: null,
  };
  return {
    kind: "ultracode.workflow.failure",
    version: 1,
    status: "failed",
    failure: { reason, error, ...unknown, ...facts },
  };
}
