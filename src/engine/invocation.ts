import { WorkflowError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { CallError, CallOutcome, HostCall, Sandbox, ScriptHost, ScriptNote, ScriptState } from "../script/host.ts";
import type { Script } from "../script/script.ts";
import type { Context } from "./context.ts";
import { type PendingStep, type Scope, type Steps, WITHDRAWAL } from "./lifecycle.ts";
import { callStep, type ScriptEnd, type StepCaller } from "./steps/mod.ts";

const MAX_CHILDREN = 1000;

/** One run of one script: the main one, or a nested workflow. */
export class Invocation implements ScriptHost, StepCaller {
  phase: string | null = null;
  nulled: WorkflowError | undefined;
  readonly #pending = new Map<number, PendingStep>();
  readonly #children: Invocation[] = [];
  #passiveCount = 0;
  #sandbox: Sandbox | undefined;

  constructor(
    readonly context: Context,
    readonly steps: Steps,
    readonly script: Script,
    readonly scope: Scope,
    private readonly onEnd: (end: ScriptEnd) => void,
  ) {}

  /** Runs the script until it first waits. */
  start(args: Json | undefined): void {
    const { createSandbox, runtime: { budget: budgetTotal, agentConcurrency = null, maxAgents, grants } } =
      this.context;
    const input = {
      args: args === undefined ? this.script.defaultArgs : args,
      budgetTotal,
      agentConcurrency,
      maxAgents,
      providers: grants.agentProviders ?? [],
    };
    this.#sandbox = createSandbox(this.script, input, this);
    this.#proceed(this.#sandbox.start());
  }

  nest(script: Script, scope: Scope, onEnd: (end: ScriptEnd) => void): Invocation {
    const child = new Invocation(this.context, this.steps, script, scope, onEnd);
    child.phase = this.phase;
    this.#children.push(child);
    return child;
  }

  /** Frees its sandbox, and those of its nested workflows. */
  dispose(): void {
    for (const child of this.#children) child.dispose();
    this.#sandbox?.dispose();
    this.#sandbox = undefined;
  }

  call(id: number, call: HostCall): CallError | undefined {
    const { signal, stop } = this.context;
    if (call.kind === "workflow" && this.#children.length >= MAX_CHILDREN) {
      const message = `A run may nest at most ${MAX_CHILDREN} workflows. Split the work.`;
      return { code: "workflow_input_invalid", message, overLimit: true };
    }
    try {
      if (signal.aborted) return undefined;
      const pending = callStep(call, this, (outcome) => this.#settle(id, outcome));
      this.#pending.set(id, pending);
      if (pending.isPassive) this.#passiveCount++;
    } catch (error) {
      if (error instanceof WorkflowError && !signal.aborted) return { code: error.reason, message: error.message };
      stop(error);
    }
  }

  clearTimer(id: number): void {
    if (this.#pending.get(id)?.isPassive) this.#forget(id).cancel(undefined);
  }

  withdraw(id: number): void {
    this.#pending.get(id)?.cancel(WITHDRAWAL);
  }

  note(note: ScriptNote): void {
    if (note.kind !== "phase") return this.context.note(note);
    this.phase = note.title;
    this.context.note({ ...note, detail: this.script.meta.phases.find(({ title }) => title === note.title)?.detail });
  }

  spent(): number {
    return this.context.deliveries.spent;
  }

  #forget(id: number): PendingStep {
    const pending = this.#pending.get(id)!;
    this.#pending.delete(id);
    if (pending.isPassive) this.#passiveCount--;
    return pending;
  }

  #settle(id: number, outcome: CallOutcome): void {
    this.#forget(id);
    if (this.#sandbox) this.#proceed(this.#sandbox.settle(id, outcome, this.context.deliveries.isEndOfReplay));
  }

  #proceed(state: ScriptState): void {
    // Agents that the script never awaited are waited for; a timer holds up only a script that is still waiting.
    const isBusy = this.#pending.size > (state.status === "waiting" ? 0 : this.#passiveCount);
    if (state.status !== "failed" && isBusy) return;
    // What has stopped every script is no failure of a nested one, for its parent to catch.
    if (state.status === "failed" && state.error.reason === "workflow_timed_out") this.context.stop(state.error);
    const last = state.status === "failed" ? state : this.#sandbox!.finish();
    this.dispose();
    this.onEnd(this.#endFor(last));
    const orphaned = new WorkflowError("workflow_aborted", "The nested workflow that called this agent failed.");
    for (const pending of this.#pending.values()) pending.cancel(orphaned);
  }

  /** A portable script that trips over a failed agent's null has failed for that agent's reason. */
  #endFor(state: Exclude<ScriptState, { status: "waiting" }>): ScriptEnd {
    const { nulled } = this;
    if (state.status === "returned") {
      if (!nulled || state.json !== "null") return { json: state.json };
      return { error: new WorkflowError(nulled.reason, `The script returned nothing after ${nulled.message}`) };
    }
    if (!nulled || state.errorName !== "TypeError") return state;
    return { error: new WorkflowError(nulled.reason, `${state.error.message}, after ${nulled.message}`) };
  }
}
