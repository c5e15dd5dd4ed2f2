import { totalTokens } from "../backends/backend.ts";
import { invalidInput, isRetryable, messageOf, WorkflowError } from "../base/errors.ts";
import { type Json, nestingFault } from "../base/json.ts";
import { History } from "../journal/history.ts";
import type { Emit, EventFields } from "../view/events.ts";
import { AgentCalls } from "./agent-calls.ts";
import { Budget } from "./budget.ts";
import type { AttemptSetup, Context, Services } from "./context.ts";
import { Deliveries } from "./deliveries.ts";
import { Invocation, type ScriptEnd } from "./invocation.ts";
import { Scheduler } from "./scheduler.ts";
import { Scope } from "./scope.ts";
import { Tally } from "./tally.ts";
import { Throttle } from "./throttle.ts";
import { Workers } from "./workers.ts";

const AUTO_CONCURRENCY = 16;

/** How an attempt ended, with the fields of the event that says so. */
export type AttemptEnd =
  | { status: "completed"; result: Json; fields: Omit<EventFields["workflow.completed"], "drift"> }
  | { status: "failed"; fields: EventFields["workflow.failed"] };

/** Anything that stops a run, as a failure with a reason. */
export function asFailure(error: unknown): WorkflowError {
  return error instanceof WorkflowError ? error : new WorkflowError("workflow_failed", messageOf(error));
}

function slotsFor({ options: { agentConcurrency } }: AttemptSetup): number {
  if (agentConcurrency === "auto") return AUTO_CONCURRENCY;
  return agentConcurrency === "unbounded" ? Infinity : agentConcurrency;
}

/** One pass through a script, from its first line to its end, on what earlier attempts have paid for. */
export class Attempt {
  readonly tally: Tally;
  readonly #context: Context;
  readonly #workers: Workers;
  readonly #stopper = new AbortController();
  readonly #work = new Set<Promise<void>>();
  readonly #startedAt = Date.now();
  #scriptEnd: ScriptEnd | undefined;

  constructor(setup: AttemptSetup, services: Services, emit: Emit) {
    const { signal } = this.#stopper;
    const history = new History(setup.history);
    const budget = new Budget(setup.budget, setup.history.spent);
    const scheduler = new Scheduler(slotsFor(setup));
    this.tally = new Tally(emit, budget);
    this.#context = {
      ...services,
      setup,
      history,
      budget,
      scheduler,
      throttle: new Throttle(scheduler, setup.options, emit),
      deliveries: new Deliveries(services.store, history, budget, (step) => this.#take(step)),
      tally: this.tally,
      signal,
      stop: (error) => this.stop(error),
      track: (work) => this.#track(work),
    };
    this.#workers = new Workers(this.#context);
  }

  /** Runs to the end, which is in the journal when this resolves. Nothing of the attempt is running by then. */
  async run(): Promise<AttemptEnd> {
    const context = this.#context;
    const { setup, store, signal, deliveries, throttle } = context;
    const hasStopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    store.failure.addEventListener("abort", () => this.stop(store.failure.reason));
    const heartbeat = this.#startHeartbeat();

    const workers = this.#workers;
    const stage = { context, workers, agents: new AgentCalls(context, workers), running: new Set<Invocation>() };
    const main = new Invocation(stage, setup.script, new Scope(""), null, (end) => {
      if (!signal.aborted) this.#scriptEnd = end;
      this.stop("error" in end ? end.error : undefined);
    });
    deliveries.immediate(() => main.start(setup.args));

    if (!signal.aborted) await hasStopped;
    while (this.#work.size) await Promise.all(this.#work);
    clearInterval(heartbeat);
    throttle.close();
    for (const invocation of stage.running) invocation.dispose();
    const end = this.#scriptEnd;
    return end && "json" in end
      ? this.#complete(end.json).catch((error) => this.#fail(error))
      : this.#fail(signal.reason);
  }

  /** Whether only timers are left for the script to wait on. */
  get isIdle(): boolean {
    return this.#work.size === 0;
  }

  /** Ends the attempt with this failure, unless it has ended already. */
  stop(error: unknown): void {
    this.#stopper.abort(error);
  }

  /** Holds back, or lets go, the agents that have not started. */
  setPaused(isPaused: boolean): void {
    const { scheduler, tally } = this.#context;
    const hasChanged = isPaused ? scheduler.hold("paused") : scheduler.lift("paused");
    if (hasChanged) tally.emit(isPaused ? "workflow.paused" : "workflow.unpaused", {});
  }

  /** Fails one agent, and returns its id. */
  skip(agent: string): string {
    return this.#workers.skip(agent);
  }

  #take(step: () => void): void {
    try {
      if (!this.#stopper.signal.aborted) step();
    } catch (error) {
      this.stop(error);
    }
  }

  #track(work: Promise<void>): void {
    const tracked = work.catch((error) => this.stop(error)).finally(() => this.#work.delete(tracked));
    this.#work.add(tracked);
  }

  #startHeartbeat(): ReturnType<typeof setInterval> | undefined {
    const { tally, setup: { options: { heartbeatMs } } } = this.#context;
    let seq = 0;
    const beat = (): void => {
      const elapsedMs = Date.now() - this.#startedAt;
      tally.emit("workflow.heartbeat", { elapsedMs, phase: tally.phase, seq: ++seq, ...tally.counts });
    };
    return heartbeatMs ? setInterval(beat, heartbeatMs) : undefined;
  }

  async #complete(json: string): Promise<AttemptEnd> {
    const { store, tally, budget } = this.#context;
    const { usage, toolCalls, reusedAgentCount, preservedWorktrees, shortfall } = tally;
    const result = JSON.parse(json) as Json;
    const fault = nestingFault(result);
    if (fault) throw invalidInput(`The script's result ${fault}. Return a flatter one, and resume.`);
    const totals = {
      resultPath: store.files.result,
      agentCount: tally.counts.knownAgentCount,
      toolCalls,
      durationMs: Date.now() - this.#startedAt,
    };
    store.writeResult(result);
    store.append("workflow.run.completed", { ...store.hold(json), ...totals, usage });
    await store.sync();
    const spend = { tokens: totalTokens(usage), budget: budget.total, budgetSpent: budget.spent };
    return {
      status: "completed",
      result,
      fields: { ...totals, ...spend, reusedAgentCount, ...shortfall, preservedWorktrees },
    };
  }

  async #fail(error: unknown): Promise<AttemptEnd> {
    const { store, tally } = this.#context;
    const { reason, message } = asFailure(error);
    const durationMs = Date.now() - this.#startedAt;
    store.append("workflow.run.failed", { reason, message, durationMs, byScript: this.#scriptEnd !== undefined });
    // If this is lost too, the run reads as interrupted, and resumes just as well.
    await store.sync().catch(() => {});
    return { status: "failed", fields: { error: message, reason, retryable: isRetryable(reason), ...tally.shortfall } };
  }
}
