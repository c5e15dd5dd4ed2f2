import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { AgentBackend } from "../backends/backend.ts";
import { pick } from "../base/collections.ts";
import { isRetryable, UserError, WorkflowError } from "../base/errors.ts";
import { asFailure, Attempt, type Retrying } from "../engine/attempt.ts";
import type { Services } from "../engine/context.ts";
import { backoffMs } from "../engine/throttle.ts";
import { releaseAttempt } from "../journal/attempts.ts";
import type { Fact } from "../journal/entries.ts";
import { attemptFiles, siblingOf } from "../journal/layout.ts";
import { endStateOf } from "../journal/state.ts";
import { type DiskStore, failedFact } from "../journal/store.ts";
import { noShortfall } from "../journal/terms.ts";
import { loadScript } from "../script/load.ts";
import type { Interruptions } from "../script/sandbox/machine.ts";
import type { Script } from "../script/script.ts";
import { commandAfter, progressEvent } from "../view/envelope.ts";
import type { ProgressEvent } from "../view/events.ts";
import { completionOf, Narrator } from "../view/narrator.ts";
import { type Standing, standingOf } from "../view/standing.ts";
import { beginAttempt } from "./begin.ts";
import { type ControlEffect, type ControlRequest, serveControl, STOPPING } from "./control.ts";
import { newAttemptIds } from "./plan/plan.ts";
import { fileNameOf } from "./plan/select.ts";
import { Providers } from "./providers.ts";
import { failureRecord, type RunHandle, type RunOutcome, type RunPlan, waitingRecord } from "./request.ts";
import { SummaryKeeper } from "./summary.ts";

/** How a run is observed, and what it runs on. */
export interface StartOptions {
  onEvent?(event: ProgressEvent): void;
  /** Default: the user's Codex. The run closes it when it ends. */
  backend?: AgentBackend;
  /** Replaces the clock of the script's timers. */
  setTimer?: Services["setTimer"];
  askPerson?: Services["askPerson"];
  /** Ctrl-C cancels the run also while its script computes. Only for a process that is the run's own. */
  ownsSigint?: boolean;
  /** The job that carries the launch, or else the Codex conversation that it came from. */
  origin?: Pick<Fact<"workflow.run.started">, "jobId" | "threadId">;
}

function cancellationBy(signal: string): WorkflowError {
  return new WorkflowError("workflow_aborted", `The run was cancelled by ${signal}.`);
}

/** One launch in this process: an attempt, and its retries. */
export class RunUnderWay implements RunHandle {
  readonly outcome: Promise<RunOutcome>;
  readonly #stopper = new AbortController();
  readonly #ended = new AbortController();
  readonly #narrator = new Narrator();
  readonly #notices = new Set<string>();
  /** Of each attempt that got a journal. */
  readonly #directories: string[] = [];
  /** Of the last of them, which is what a failure tells the user to resume. */
  #store: DiskStore | undefined;
  #lastStanding: Standing | undefined;
  #attempt: Attempt | undefined;
  #summary: SummaryKeeper | undefined;
  #providers: Providers | undefined;
  #isPaused = false;
  readonly #interruptions: Interruptions;

  constructor(private readonly plan: RunPlan, private readonly options: StartOptions) {
    const { signal } = this.#stopper;
    const { timeoutMs } = plan.options;
    const timedOut = new WorkflowError("workflow_timed_out", `The run passed its timeout of ${timeoutMs} ms.`);
    const timer = timeoutMs ? setTimeout(() => this.#stopper.abort(timedOut), timeoutMs) : undefined;
    this.#interruptions = {
      timeout: timeoutMs ? { at: performance.now() + timeoutMs, error: timedOut } : undefined,
      onSigint: options.ownsSigint ? (isTorn) => this.#cancelScript(isTorn) : undefined,
    };
    signal.addEventListener("abort", () => this.#attempt?.stop(signal.reason));
    // A caller gets its handle before its first event.
    this.outcome = Promise.resolve().then(() => this.#runAttempts()).catch((error) => this.#failEarly(error))
      .finally(async () => {
        clearTimeout(timer);
        // A caller may keep the handle for long, and a large run's state is large.
        this.#lastStanding = this.standing();
        this.#store = this.#attempt = this.#summary = undefined;
        await this.#providers?.close();
      });
  }

  /** Undefined until it has a journal. */
  standing(): Standing | undefined {
    const run = this.#store?.run;
    return run ? standingOf(run, this.#narrator.last) : this.#lastStanding;
  }

  cancel(signal: string): void {
    if (this.#ended.signal.aborted) return;
    const isRepeated = this.#stopper.signal.aborted;
    const event = `workflow.cancel.${isRepeated ? "already_requested" : "requested"}` as const;
    if (this.#attempt) this.#attempt.note({ kind: "cancel", signal, isRepeated });
    else this.#emit([progressEvent(event, { workflowName: this.plan.workflowName, signal })]);
    this.#stopper.abort(cancellationBy(signal));
  }

  #cancelScript(isTorn: boolean): WorkflowError {
    if (isTorn) this.#store!.abandon(cancellationBy("SIGINT"));
    this.cancel("SIGINT");
    return this.#stopper.signal.reason;
  }

  pause(isPaused = true): void {
    this.#attempt?.setPaused(isPaused);
    this.#isPaused = isPaused;
  }

  unpause(): void {
    this.pause(false);
  }

  skip(agent: string): string {
    if (!this.#attempt) throw new UserError("The run has no agent now.");
    return this.#attempt.skip(agent);
  }

  async #obey(request: ControlRequest): Promise<ControlEffect> {
    if (request.action === "skip") return { status: "skipped", agentId: this.skip(request.agent) };
    if (request.action === "answer") {
      if (!this.#attempt) throw new UserError("The run has no open question.");
      const attempt = this.#attempt;
      const questionId = await attempt.answer(request.question, request.given).catch((error) => {
        throw attempt.hasStopped ? new UserError(STOPPING) : error;
      });
      // The step journals its ending within this turn of the event loop.
      await setImmediate();
      await this.#store?.sync();
      return { status: "answered", questionId };
    }
    if (request.action === "cancel") return this.cancel(request.signal), { status: "cancelling" };
    const wasPaused = this.#isPaused;
    this[request.action]();
    // So that a status right after the answer agrees with it.
    this.#summary?.flush();
    await this.#store?.sync();
    if (request.action === "pause") return { status: wasPaused ? "already_paused" : "paused" };
    return { status: wasPaused ? "unpaused" : "not_paused" };
  }

  #emit(events: ProgressEvent[]): void {
    for (const event of events) this.options.onEvent?.(event);
  }

  #hear(fact: Fact): void {
    // The end is reported once it is on disk.
    if (fact.kind === "workflow.run.completed" || fact.kind === "workflow.run.failed") return;
    this.#summary!.touch();
    this.#emit(this.#narrator.hear(fact, this.#store!.run));
  }

  #release(): void {
    this.#ended.abort();
    this.#directories.forEach(releaseAttempt);
  }

  async #runAttempts(): Promise<RunOutcome> {
    let { plan } = this;
    const { dialect, options: { retryLimit: limit, retryDelayMs } } = plan;
    const { signal } = this.#stopper;
    const path = plan.workflowSourcePath;
    const script = loadScript(plan.source, { file: fileNameOf({ ...plan, path }), path, dialect });
    this.#providers = new Providers(plan, script, signal, this.options.backend);

    for (let index = 1;; index++) {
      const outcome = await this.#runAttempt(plan, script, {
        // The wait belongs to the next attempt, so that there is always one to show and to cancel.
        delay: () => index > 1 ? sleep(backoffMs(retryDelayMs, index - 1), undefined, { signal }) : undefined,
        after: ({ reason }) => index <= limit && !signal.aborted && isRetryable(reason) ? { index, limit } : undefined,
      });
      if (outcome) return outcome;
      const { directory: resumeFrom, run: { attempt: { start: { runtime } } } } = this.#store!;
      const ids = newAttemptIds();
      const retry = {
        runDirectory: siblingOf(resumeFrom, ids.runId),
        resumeFrom,
        rerun: [],
        notices: [],
        answer: undefined,
      };
      plan = { ...plan, ...ids, ...retry, model: runtime.model ?? undefined };
    }
  }

  /** Gives nothing when a retry is to follow. */
  async #runAttempt(
    plan: RunPlan,
    script: Script,
    retrying: Retrying,
  ): Promise<RunOutcome | undefined> {
    const { signal } = this.#stopper;
    const { origin, setTimer, askPerson } = this.options;
    const launch = { ...origin, launchRunId: this.plan.runId };
    const onFact = (fact: Fact): void => this.#hear(fact);
    const providers = this.#providers!;
    const circumstances = {
      providers,
      signal,
      launch,
      onFact,
      notices: this.#notices,
      interruptions: this.#interruptions,
    };
    const { setup, services, store } = await beginAttempt(plan, script, circumstances);
    const { run } = store;
    this.#store = store;
    if (this.#directories.push(store.directory) === 1) {
      serveControl(attemptFiles(store.directory).control, (request) => this.#obey(request), this.#ended.signal);
    }
    const summary = this.#summary = new SummaryKeeper(run, this.#narrator);
    const own = { store, ...pick(providers, "backendFor", "exec"), askPerson, setTimer: setTimer ?? services.setTimer };
    const attempt = this.#attempt = new Attempt(setup, { ...services, ...own });
    summary.flush();
    this.#hear(run.attempt.start);
    attempt.setPaused(this.#isPaused);
    if (signal.aborted) attempt.stop(signal.reason);
    const end = await attempt.run(retrying).finally(() => store.close());

    const events = this.#narrator.hear("failure" in end ? end.failure : run.attempt.end!, run);
    const isRetried = "failure" in end && end.failure.retry !== undefined;
    summary.close(!store.failure.aborted);
    if (!isRetried) this.#release();
    this.#emit(events);
    if (endStateOf(run.attempt) === "waiting" && !store.failure.aborted) {
      return { status: "waiting", record: waitingRecord(this.standing()!) };
    }
    if ("failure" in end) return isRetried ? undefined : this.#failure(end.failure);
    return { status: "completed", runId: plan.runId, result: end.result, summary: completionOf(run) };
  }

  /** A failure outside any attempt: before the first, or between two. */
  #failEarly(thrown: unknown): RunOutcome {
    const { signal } = this.#stopper;
    const failure = asFailure(signal.aborted ? signal.reason : thrown);
    const [{ reason, message: error }, { workflowName }] = [failure, this.plan];
    const run = this.#store?.run;
    this.#release();
    this.#emit(
      run ? this.#narrator.hear(failedFact(run, failure), run) : [
        progressEvent("workflow.failed", { error, reason, retryable: isRetryable(reason), ...noShortfall() }),
        progressEvent("workflow.terminal_failure", { workflowName, reason, error, resumeCommand: null }),
      ],
    );
    return this.#failure(failure);
  }

  #failure({ reason, message: error }: Pick<WorkflowError, "reason" | "message">): RunOutcome {
    const [start, { workflowName }] = [this.#store?.run.attempt.start, this.plan];
    const resumeCommand = start ? commandAfter(reason, start) : null;
    return { status: "failed", record: failureRecord({ reason, error, workflowName, resumeCommand }, this.standing()) };
  }
}

/** Runs a plan in this process, with its retries. */
export function startRun(plan: RunPlan, options: StartOptions = {}): RunUnderWay {
  return new RunUnderWay(plan, options);
}
