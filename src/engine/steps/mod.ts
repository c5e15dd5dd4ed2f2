import type { WorkflowError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { HostCall, StepKind } from "../../script/host.ts";
import type { Script } from "../../script/script.ts";
import type { Context } from "../context.ts";
import type { PendingStep, Scope, Settle, Steps } from "../lifecycle.ts";
import { callAgent } from "./agent.ts";
import { callAsk } from "./ask.ts";
import { callExec } from "./exec.ts";
import { callTimer } from "./timer.ts";
import { callWorkflow } from "./workflow.ts";
import { callContext, callEvidence } from "./workspace.ts";
import { callWorktree } from "./worktree.ts";

/** How a script ends: with its result as JSON text, or with a failure. */
export type ScriptEnd = { json: string } | { error: WorkflowError; overLimit?: boolean };

/** The running script that makes a call. */
export interface StepCaller {
  readonly context: Context;
  readonly steps: Steps;
  readonly script: Script;
  readonly scope: Scope;
  readonly phase: string | null;
  /** The latest failure that a portable script got as null. */
  nulled?: WorkflowError;
  nest(script: Script, scope: Scope, onEnd: (end: ScriptEnd) => void): { start(args: Json | undefined): void };
}

const HANDLERS: { [Kind in StepKind]: (call: HostCall<Kind>, caller: StepCaller, settle: Settle) => PendingStep } = {
  agent: callAgent,
  exec: callExec,
  ask: callAsk,
  worktree: callWorktree,
  workflow: callWorkflow,
  timer: callTimer,
  workspaceContext: callContext,
  changeEvidence: callEvidence,
};

/** Takes a call of any kind, or throws the `WorkflowError` that refuses it. */
export function callStep<Kind extends StepKind>(call: HostCall<Kind>, caller: StepCaller, settle: Settle): PendingStep {
  return HANDLERS[call.kind](call, caller, settle);
}
