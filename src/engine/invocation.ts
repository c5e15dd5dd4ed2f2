import { invalidInput, WorkflowError } from "../base/errors.ts";
import { hashJson } from "../base/hash.ts";
import type { Json } from "../base/json.ts";
import {
  type AgentOptions,
  type CallError,
  type CallOutcome,
  type HostCall,
  MAX_AGENT_CALLS,
  type Sandbox,
  type ScriptHost,
  type ScriptNote,
  type ScriptState,
  type WorkflowTarget,
} from "../script/host.ts";
import type { Script } from "../script/script.ts";
import type { AgentCalls } from "./agent-calls.ts";
import type { Agent } from "./agent.ts";
import type { Context } from "./context.ts";
import { callChangeEvidence, callTimer, callWorkspaceContext } from "./host-calls.ts";
import { Scope } from "./scope.ts";
import type { Workers } from "./workers.ts";

const MAX_CHILDREN = 1000;

/** How a script ends: with its result as JSON text, or with a failure. */
export type ScriptEnd = { json: string } | { error: WorkflowError; overLimit?: boolean };

/** What the main script and its nested workflows share. */
export interface Stage {
  context: Context;
  agents: AgentCalls;
  workers: Workers;
  /** Every invocation that has not ended. */
  running: Set<Invocation>;
}

/** One run of one script: the main one, or a nested workflow. */
export class Invocation implements ScriptHost {
  readonly #timers = new Map<number, () => void>();
  readonly #agents = new Set<Agent>();
  #sandbox: Sandbox | undefined;
  #pendingCalls = 0;
  #children = 0;
  /** The latest failure that a portable script got as null. */
  #nulled: WorkflowError | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly script: Script,
    private readonly scope: Scope,
    private phase: string | null,
    private readonly onEnd: (end: ScriptEnd) => void,
  ) {}

  /** Runs the script until it first waits. */
  start(args: Json | undefined): void {
    const { context: { createSandbox, budget, scheduler }, running } = this.stage;
    const input = {
      args: args === undefined ? this.script.defaultArgs : args,
      budgetTotal: budget.total,
      agentConcurrency: Number.isFinite(scheduler.max) ? scheduler.max : null,
    };
    running.add(this);
    this.#sandbox = createSandbox(this.script, input, this);
    this.#proceed(this.#sandbox.start());
  }

  /** Frees the sandbox and clears the timers. */
  dispose(): void {
    for (const clear of this.#timers.values()) clear();
    this.#sandbox?.dispose();
    this.#sandbox = undefined;
    this.stage.running.delete(this);
  }

  call(id: number, call: HostCall): CallError | undefined {
    const { context, agents } = this.stage;
    if (call.kind === "timer") {
      const fire = (outcome: CallOutcome): void => (this.#timers.delete(id), this.#settle(id, outcome));
      return void this.#timers.set(id, callTimer(context, this.scope, call.delayMs, fire));
    }
    const overLimit = call.kind === "agent"
      ? agents.count >= MAX_AGENT_CALLS && `A run may call agent() at most ${MAX_AGENT_CALLS} times.`
      : call.kind === "workflow" && ++this.#children > MAX_CHILDREN &&
        `A run may nest at most ${MAX_CHILDREN} workflows.`;
    if (overLimit) return { code: "workflow_input_invalid", message: `${overLimit} Split the work.`, overLimit: true };

    const settle = (outcome: CallOutcome): void => (this.#pendingCalls--, this.#settle(id, outcome));
    try {
      if (call.kind === "agent") this.#callAgent(call.prompt, call.options, settle);
      else if (call.kind === "workflow") this.#callChild(call.target, call.args, settle);
      else if (call.kind === "changeEvidence") callChangeEvidence(context, call.options, settle);
      else callWorkspaceContext(context, this.scope, call.options, settle);
      this.#pendingCalls++;
    } catch (error) {
      if (error instanceof WorkflowError) return { code: error.reason, message: error.message };
      context.stop(error);
    }
  }

  clearTimer(id: number): void {
    this.#timers.get(id)?.();
    this.#timers.delete(id);
  }

  note(note: ScriptNote): void {
    if (note.kind === "phase") this.phase = note.title;
    this.stage.context.tally.note(note, this.script.meta);
  }

  spent(): number {
    return this.stage.context.deliveries.spent;
  }

  #callAgent(prompt: string, options: AgentOptions, settle: (outcome: CallOutcome) => void): void {
    const { dialect } = this.script;
    const caller = { scope: this.scope, dialect, phase: this.phase };
    const agent = this.stage.agents.call(caller, prompt, options, (outcome) => {
      this.#agents.delete(agent);
      // A mistake in the script, or a spent budget, throws in both dialects.
      if (!("error" in outcome) || dialect === "ultracode" || outcome.error.code === "workflow_input_invalid") {
        return settle(outcome);
      }
      const { code, message } = outcome.error;
      this.#nulled = new WorkflowError(code, `${agent.ref.agentId} (${agent.ref.label}) failed: ${message}`);
      settle({ json: "null" });
    });
    this.#agents.add(agent);
  }

  #callChild(target: WorkflowTarget, args: Json | undefined, settle: (outcome: CallOutcome) => void): void {
    const { setup, loadChild, history, store, deliveries } = this.stage.context;
    if (setup.grants.nestedWorkflows !== "enabled") throw invalidInput("workflow() needs --nested-workflows enabled.");
    if (this.scope.id) throw invalidInput("A nested workflow cannot call workflow(): nesting is one level deep.");
    const script = loadChild(target, args);
    // Not the script's text: an edit to a child must spare the calls that it leaves alone.
    const { callKey } = this.scope.next(hashJson(["workflow", script.meta.name, args]));
    const childId = "script" in target ? callKey : JSON.stringify(target);
    history.noteChild(childId, script.hash);
    store.append("workflow.child.started", { childId, scriptHash: script.hash });
    const child = new Invocation(this.stage, script, new Scope(callKey), this.phase, (end) => {
      const outcome = "json" in end
        ? end
        : { error: { code: end.error.reason, message: end.error.message, overLimit: end.overLimit } };
      deliveries.immediate(() => settle(outcome));
    });
    deliveries.immediate(() => child.start(args));
  }

  #settle(id: number, outcome: CallOutcome): void {
    if (this.#sandbox) this.#proceed(this.#sandbox.settle(id, outcome));
  }

  #proceed(state: ScriptState): void {
    // Agents that the script never awaited are waited for; a timer holds up only a script that is still waiting.
    const isBusy = this.#pendingCalls > 0 || (state.status === "waiting" && this.#timers.size > 0);
    if (state.status !== "failed" && isBusy) return;
    const last = state.status === "failed" ? state : this.#sandbox!.finish();
    this.dispose();
    this.onEnd(this.#endFor(last));
    const orphaned = new WorkflowError("workflow_aborted", "The nested workflow that called this agent failed.");
    this.stage.workers.interrupt((agent) => this.#agents.has(agent), orphaned);
  }

  /** A portable script that trips over a failed agent's null has failed for that agent's reason. */
  #endFor(state: Exclude<ScriptState, { status: "waiting" }>): ScriptEnd {
    const nulled = this.#nulled;
    if (state.status === "returned") {
      if (!nulled || state.json !== "null") return { json: state.json };
      return { error: new WorkflowError(nulled.reason, `The script returned nothing after ${nulled.message}`) };
    }
    if (!nulled || state.errorName !== "TypeError") return state;
    return { error: new WorkflowError(nulled.reason, `${state.error.message}, after ${nulled.message}`) };
  }
}
