import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers";
import { invalidInput, messageOf, WorkflowError } from "../base/errors.ts";
import { type Json, nestingFault } from "../base/json.ts";
import { agentsNamed } from "../base/names.ts";
import { counted } from "../base/text.ts";
import type { Fact, Note } from "../journal/entries.ts";
import { attemptFiles } from "../journal/layout.ts";
import { isAgentCall } from "../journal/state.ts";
import { failedFact } from "../journal/store.ts";
import type { GivenAnswer } from "../schema/typed-answer.ts";
import { Blockage } from "./agent/blockage.ts";
import { SpendLimits } from "./agent/budget.ts";
import { Threads } from "./agent/threads.ts";
import type { AttemptSetup, Context, Services } from "./context.ts";
import { Deliveries } from "./deliveries.ts";
import { Invocation } from "./invocation.ts";
import { Lane, slotsFor } from "./lane.ts";
import { Scope, Steps } from "./lifecycle.ts";
import { Questions } from "./questions.ts";
import { Scheduler, SlotPool } from "./scheduler.ts";
import type { ScriptEnd } from "./steps/mod.ts";
import { Turns } from "./turns.ts";
import { Worktrees } from "./worktrees.ts";

const FEWEST_COMMANDS = 2;

/** How an attempt ended. A failure may be missing from a journal that could not be written. */
export type AttemptEnd = { result: Json } | { failure: Fact<"workflow.run.failed"> };

/** What comes before and after an attempt that belongs to a series of retries. */
export interface Retrying {
  /** Resolves when the script may start. */
  delay?(): Promise<unknown> | undefined;
  /** The retry that will follow this failure, if one will. */
  after?(error: WorkflowError): Fact<"workflow.run.failed">["retry"];
}

/** Anything that stops a run, as a failure with a reason. */
export function asFailure(error: unknown): WorkflowError {
  return error instanceof WorkflowError ? error : new WorkflowError("workflow_failed", messageOf(error));
}

/** One pass through a script, from its first line to its end, on what earlier attempts have paid for. */
export class Attempt {
  readonly #context: Context;
  readonly #steps: Steps;
  readonly #lanes = new Map<string | undefined, Lane>();
  readonly #stopper = new AbortController();
  readonly #work = new Set<Promise<void>>();
  #scriptEnd: ScriptEnd | undefined;
  #standstillCheck: ReturnType<typeof setImmediate> | undefined;

  constructor(setup: AttemptSetup, services: Services) {
    const { run } = services.store;
    const note = (note: Note): void => this.note(note);
    const context = (): Context => this.#context;
    this.#context = {
      ...services,
      ...setup,
      // What keeps one command from running would keep all, so the script never sees it.
      exec: (spec, signal, notice) =>
        services.exec(spec, signal, notice).catch((error) => {
          if (!signal.aborted) this.stop(error);
          throw error;
        }),
      run,
      runtime: run.attempt.start.runtime,
      slots: new SlotPool(slotsFor(setup.options)),
      laneFor: (provider) =>
        this.#lanes.get(provider) ?? this.#lanes.set(provider, new Lane(context(), provider)).get(provider)!,
      limits: new SpendLimits(context, (error) => run.attempt.active.forEach((call) => this.#steps.abort(call, error))),
      questions: new Questions(run.attempt, context),
      commands: new Scheduler(new SlotPool(Math.max(FEWEST_COMMANDS, availableParallelism()))),
      turns: new Turns(context, () => this.#context.worktrees.admit()),
      worktrees: new Worktrees(context),
      threads: new Threads(context),
      deliveries: new Deliveries((turn) => this.#take(turn)),
      signal: this.#stopper.signal,
      stop: (error) => this.stop(error),
      track: (work) => this.#track(work),
      checkStandstill: () => void (this.#standstillCheck ??= setImmediate(() => this.#stopAtStandstill())),
      note,
    };
    this.#steps = new Steps(this.#context);
    this.#context.limits.enforce();
  }

  /** Runs to the end, which is in the journal when this resolves. Nothing of the attempt is running by then. */
  async run(retrying: Retrying = {}): Promise<AttemptEnd> {
    const { script, args, run, store, signal, deliveries, options: { heartbeatMs } } = this.#context;
    const hasStopped = new Promise((resolve) =>
      signal.aborted ? resolve(0) : signal.addEventListener("abort", resolve)
    );
    store.failure.addEventListener("abort", () => this.stop(store.failure.reason));
    let seq = 0;
    const heartbeat = heartbeatMs
      ? setInterval(() => this.note({ kind: "heartbeat", seq: ++seq }), heartbeatMs)
      : undefined;

    const main = new Invocation(this.#context, this.#steps, script, new Scope(""), (end) => {
      if (!signal.aborted) this.#scriptEnd = end;
      this.stop("error" in end ? end.error : undefined);
    });
    const settled = [...run.unsettled].map((step) => this.#steps.settle(step));
    this.#track(Promise.all([...settled, retrying.delay?.()]).then(() => deliveries.immediate(() => main.start(args))));

    await hasStopped;
    while (this.#work.size) await Promise.all(this.#work);
    await this.#context.threads.closeIn();
    // What stays only takes space, and `prune` removes it.
    if (this.#scriptEnd && "json" in this.#scriptEnd) await this.#context.worktrees.removeUnchanged().catch(() => {});
    clearInterval(heartbeat);
    for (const lane of this.#lanes.values()) lane.throttle.close();
    main.dispose();
    const end = this.#scriptEnd;
    const fail = (error: unknown): Promise<AttemptEnd> => this.#fail(asFailure(error), retrying);
    return await (end && "json" in end ? this.#complete(end.json).catch(fail) : fail(signal.reason));
  }

  /** Whether only timers are left for the script to wait on. */
  get isIdle(): boolean {
    return this.#steps.busy === 0 && this.#context.deliveries.isIdle;
  }

  /** Whether it has ended, or is about to. */
  get hasStopped(): boolean {
    return this.#stopper.signal.aborted;
  }

  /** Ends the attempt with this failure, unless it has ended already. */
  stop(error: unknown): void {
    this.#stopper.abort(error);
  }

  /** Journals something for people, unless the attempt has ended or it is a notice that they have had. */
  note(note: Note): void {
    const { run, store, notices } = this.#context;
    if (run.attempt.end || (note.kind === "notice" && notices.size === notices.add(note.message).size)) return;
    store.append({ kind: "workflow.note", note });
  }

  /** Holds back, or lets go, the agents that have not started. */
  setPaused(isPaused: boolean): void {
    const { slots, commands } = this.#context;
    commands.pool.setHold("paused", isPaused);
    if (slots.setHold("paused", isPaused)) {
      this.note({ kind: isPaused ? "paused" : "unpaused" });
    }
  }

  /** Fails the queued or running agent with this id, number or label, and returns its id. */
  skip(name: string): string {
    const [call] = agentsNamed(name, [...this.#steps.live.keys()].filter(isAgentCall), ({ step }) => step.agent, true);
    if (!call) throw invalidInput(`No queued or running agent is called ${JSON.stringify(name)}.`);
    this.#steps.abort(call, new WorkflowError("workflow_agent_skipped", "The user skipped this agent."));
    return call.step.agent.agentId;
  }

  /** Answers the open question with this name, or the only one, and returns its id. */
  answer(name: string | undefined, given: GivenAnswer): Promise<string> {
    return this.#context.questions.answer(name, given);
  }

  /** Stops a run that cannot go on by itself: only questions are left, or agents that a limit on spend holds back. */
  #stopAtStandstill(): void {
    const { limits, slots, commands, deliveries, questions, signal, checkStandstill } = this.#context;
    const { live, busy } = this.#steps;
    this.#standstillCheck = undefined;
    if (signal.aborted || !(limits.reached || questions.count)) return;
    if (!deliveries.isIdle) return checkStandstill();
    if (limits.reached && !slots.running && !commands.running && [...live.keys()].some(isAgentCall)) {
      return this.stop(limits.reached);
    }
    questions.useReserves();
    if (!busy || busy > questions.count || questions.putAll()) return;
    if ([...live.values()].some(({ spec }) => spec.isPassive && !spec.repeats)) return;
    this.stop(new WorkflowError("workflow_waiting", `The run waits for ${counted(busy, "answer")}.`));
  }

  #take(turn: () => void): void {
    try {
      if (!this.#stopper.signal.aborted) turn();
    } catch (error) {
      this.stop(error);
    }
  }

  #track(work: Promise<void>): void {
    const forget = (): void => void this.#work.delete(tracked);
    const tracked: Promise<void> = work.then(forget, (error) => (this.stop(error), forget()));
    this.#work.add(tracked);
  }

  async #complete(json: string): Promise<AttemptEnd> {
    const { store, unfinishedIn, run: { attempt, directories } } = this.#context;
    const { start, agents, usage, toolCalls } = attempt;
    const result = JSON.parse(json) as Json;
    const fault = nestingFault(result);
    if (fault) throw invalidInput(`The script's result ${fault}. Return a flatter one, and resume.`);
    const held = store.hold(json);
    store.writeResult(result);
    store.failure.throwIfAborted();
    const unfinished = unfinishedIn?.(result);
    const shortfall = { ...attempt.shortfall, ...unfinished && { partial: true, unfinished } };
    const totals = { agentCount: agents.length, usage, toolCalls, durationMs: Date.now() - start.at, shortfall };
    const resultPath = attemptFiles(directories[0] ?? "").result;
    store.append({ kind: "workflow.run.completed", ...held, resultPath, ...totals });
    await store.sync();
    return { result };
  }

  async #fail(error: WorkflowError, { after }: Retrying): Promise<AttemptEnd> {
    const { store, run, hashParts } = this.#context;
    const parts = error.reason === "workflow_waiting" ? hashParts(run) : undefined;
    const need = error instanceof Blockage ? error.need : undefined;
    const failure = {
      ...failedFact(run, error),
      need,
      parts,
      byScript: this.#scriptEnd !== undefined,
      retry: after?.(error),
    };
    if (!run.attempt.end) store.append(failure);
    // If this is lost too, the run reads as interrupted, and resumes just as well.
    await store.sync().catch(() => {});
    return { failure };
  }
}
