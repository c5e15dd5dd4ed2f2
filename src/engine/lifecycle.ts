// Every step goes called, dispatched, ended, settled, delivered. Its kind, in `steps/`, supplies only a `StepSpec`.
import { invalidInput, WorkflowError } from "../base/errors.ts";
import { type Ending, type Fact, type Invalidation, isFailure, isWithdrawn } from "../journal/entries.ts";
import { callKeyOf } from "../journal/identity.ts";
import type { Call, Step } from "../journal/state.ts";
import { resultText } from "../journal/values.ts";
import type { CallOutcome } from "../script/host.ts";
import { BudgetError } from "./agent/budget.ts";
import type { Context } from "./context.ts";

/** A step that has to run. */
export interface LiveStep {
  call: Call;
  /** Aborts when the step is skipped or cancelled, or the run stops. */
  signal: AbortSignal;
  /** Says that it has left any queue and begins. */
  dispatch(): Promise<void>;
}

/** One call of one kind of step. */
export interface StepSpec {
  kind: string;
  /** The same for calls that ask the same thing. */
  identity: string;
  key?: string;
  /** Timers race work, a new piece of work makes later ones stale after an edit, and its ending is synced. */
  isWork: boolean;
  /** It only waits: a script that has returned does not wait for it, and cancelling it leaves no ending. */
  isPassive?: boolean;
  /** It is one round of an interval, which never ends, and so keeps no run from stopping to wait. */
  repeats?: boolean;
  canChangeProject?: boolean;
  /** Whether its recorded ending can be replayed, now that its turn has come. Default: yes. */
  holds?(step: Step): boolean;
  /** Puts it in a queue, which calls `start` at its turn. That gives false if it has left meanwhile. */
  enqueue?(start: () => boolean): void;
  /** Resolves with its result as JSON text. A `WorkflowError` goes to the script; anything else stops the run. */
  run(live: LiveStep): Promise<string>;
  /** Ends whatever it still runs. */
  close?(): Promise<void>;
  /** Called once the script has its ending. */
  finish?(): void;
  /** Its own entries, in place of `workflow.call.started` and of `.completed` or `.failed`. */
  started?(callKey: string, occurrence: number): Fact;
  ended?(call: Call, ending: Ending): Fact;
}

/** A call that the script waits for. */
export interface PendingStep {
  isPassive?: boolean;
  cancel(reason: unknown): void;
}

/** Gives a script the outcome of its call. */
export type Settle = (outcome: CallOutcome) => void;

/** What a script gets for a step that it has stopped. */
export const NOTHING: CallOutcome = { json: "null" };

/** The reason with which a script stops a step, through its `signal`. */
export const WITHDRAWAL = new WorkflowError("workflow_step_withdrawn", "The script no longer wanted it.");

/** Gives the calls of one script invocation their keys. */
export class Scope {
  readonly #occurrences = new Map<string, number>();
  readonly #keys = new Set<string>();

  /** @param id Empty for the main script. */
  constructor(readonly id: string) {}

  /** Names the next call with this identity. Throws when the script repeats a `key`. */
  next(identity: string, key?: string): { callKey: string; occurrence: number } {
    if (key !== undefined) {
      if (this.#keys.has(key)) throw invalidInput(`The agent key "${key}" is used twice; each call needs its own.`);
      this.#keys.add(key);
      return { callKey: callKeyOf(this.id, identity, key), occurrence: 0 };
    }
    const occurrence = this.#occurrences.get(identity) ?? 0;
    this.#occurrences.set(identity, occurrence + 1);
    return { callKey: callKeyOf(this.id, identity, occurrence), occurrence };
  }
}

function plainEnd({ step: { key: callKey } }: Call, ending: Ending): Fact {
  return isFailure(ending)
    ? { kind: "workflow.call.failed", callKey, ...ending }
    : { kind: "workflow.call.completed", callKey, ...ending };
}

/** It holds little until it leaves its queue, since there may be 100,000 in that. */
class TakenStep implements PendingStep {
  controller: AbortController | undefined;
  isCleared = false;
  /** Why the script no longer wants it, if it does not. */
  cancellation: unknown;

  constructor(private readonly steps: Steps, readonly call: Call, readonly spec: StepSpec, readonly settle: Settle) {}

  get isPassive(): boolean {
    return this.spec.isPassive ?? false;
  }

  cancel(reason: unknown): void {
    this.isCleared = this.isPassive;
    this.cancellation = reason;
    this.steps.abort(this.call, reason);
  }
}

/** Takes the steps of one attempt through their lives. */
export class Steps {
  /** Those that run, or wait to. */
  readonly live = new Map<Call, TakenStep>();
  /** How many steps, timers aside, have been started and are not over. */
  busy = 0;

  constructor(private readonly context: Context) {
    const { signal } = context;
    signal.addEventListener("abort", () => this.live.forEach(({ call }) => this.abort(call, signal.reason)));
  }

  /** Journals a call, and answers it from an earlier attempt or runs it. `settle` gets its outcome at its turn. */
  take(scope: Scope, spec: StepSpec, settle: Settle): PendingStep {
    const { run, store, deliveries } = this.context;
    const { kind: stepKind, isWork } = spec;
    const { callKey, occurrence } = scope.next(spec.identity, spec.key);
    store.append(spec.started?.(callKey, occurrence) ?? { kind: "workflow.call.started", callKey, stepKind, isWork });
    const call = run.attempt.calls.get(callKey)!;
    const taken = new TakenStep(this, call, spec, settle);
    // One that the script stopped last time, and has not stopped by its turn now, is wanted after all.
    const holds = (): boolean =>
      isWithdrawn(call.step.ending) ? Boolean(taken.cancellation) : spec.holds?.(call.step) ?? true;
    const replay = (): void => holds() ? this.#deliver(taken) : this.#start(taken);
    if (call.step.ending) deliveries.recorded(call.step.position, replay);
    else this.#start(taken);
    return taken;
  }

  /** Ends a step that is queued or runs, for this reason. */
  abort(call: Call, reason: unknown): void {
    const taken = this.live.get(call);
    if (taken?.controller) taken.controller.abort(reason);
    else if (taken && !this.context.signal.aborted) this.#launch(taken, reason);
  }

  /** Finds out what a step has left behind. A crash leaves that to the next attempt. */
  async settle(step: Step, toolCalls = 1): Promise<void> {
    const { stampProject, store, worktrees } = this.context;
    const { key: callKey, projectStamp: before } = step;
    const left = await worktrees.inspect(step);
    const hasChanged = before === null ? toolCalls > 0 : before !== (before && await stampProject());
    store.append({ kind: "workflow.call.settled", callKey, changedProject: hasChanged || undefined, ...left });
  }

  async #endingOf(call: Call, spec: StepSpec, signal: AbortSignal): Promise<Ending | undefined> {
    const { store, stampProject, signal: stopped, stop } = this.context;
    const dispatch = async (): Promise<void> => {
      const projectStamp = await (spec.canChangeProject ? stampProject() : undefined);
      signal.throwIfAborted();
      store.append({ kind: "workflow.call.dispatched", callKey: call.step.key, projectStamp });
    };
    try {
      signal.throwIfAborted();
      return store.hold(await spec.run({ call, signal, dispatch }));
    } catch (thrown) {
      const error: unknown = signal.aborted ? signal.reason : thrown;
      if (stopped.aborted || (spec.isPassive && signal.aborted)) return undefined;
      if (!(error instanceof WorkflowError)) return void stop(error);
      return { reason: error.reason, message: error.message, overBudget: error instanceof BudgetError || undefined };
    } finally {
      this.live.delete(call);
    }
  }

  #start(taken: TakenStep): void {
    if (taken.isCleared) return;
    this.busy += taken.isPassive ? 0 : 1;
    this.live.set(taken.call, taken);
    if (!taken.spec.enqueue || taken.cancellation) return void this.#launch(taken, taken.cancellation);
    this.context.checkStandstill();
    taken.spec.enqueue(() => this.live.has(taken.call) && !this.context.signal.aborted && this.#launch(taken));
  }

  #launch(taken: TakenStep, abortReason?: unknown): boolean {
    if (taken.controller) return false;
    const controller = taken.controller = new AbortController();
    if (abortReason) controller.abort(abortReason);
    this.context.track(this.#run(taken, controller.signal));
    return true;
  }

  async #run(taken: TakenStep, signal: AbortSignal): Promise<void> {
    const { call, spec } = taken;
    const { run, store, deliveries, worktrees } = this.context;
    const { step } = call;
    const ending = await this.#endingOf(call, spec, signal);
    taken.controller = undefined;
    // Before all else: ending its commands can take long, and an answer must not be lost meanwhile.
    if (ending) store.append(spec.ended?.(call, ending) ?? plainEnd(call, ending));
    await spec.close?.();
    if (run.unsettled.has(step)) await this.settle(step, step.agent && call.toolCalls);
    if (ending && spec.isWork) await store.sync();
    if (ending) deliveries.live(() => this.#deliver(taken));
    spec.finish?.();
    this.busy -= spec.isPassive ? 0 : 1;
    this.context.checkStandstill();
    if (step.worktree) await worktrees.release(step);
  }

  /** Journals that the script gets an ending now, and gives it that. */
  #deliver({ call: { step, stage, dispatchedAt }, isCleared, settle }: TakenStep): void {
    if (isCleared) return;
    const { run, store, deliveries } = this.context;
    const isReplay = stage === "open";
    // A retry stands in for its failure: were it to show all that was spent since, a loop on the budget would end
    // before it had replayed its later results.
    const spent = deliveries.spent = (isReplay || run.unclaimed.size ? step.spent : undefined) ?? run.spent;
    const stale: Invalidation[] = step.voidsChecks ? ["checks"] : [];
    // A step that never left the queue has changed nothing.
    if (step.voidsUnkeyed && (isReplay || dispatchedAt !== undefined)) stale.push("unkeyed");
    const ending = step.ending!;
    const outcome = isWithdrawn(ending)
      ? NOTHING
      : isFailure(ending)
      ? { error: { code: ending.reason, message: ending.message } }
      : { json: resultText(run, ending) };
    store.append({ kind: "workflow.call.delivered", callKey: step.key, spent, invalidates: stale[0] && stale });
    settle(outcome);
  }
}
