import { setTimeout as sleep } from "node:timers/promises";
import type { AgentBackend } from "../backends/backend.ts";
import { createCodexBackend } from "../backends/codex/backend.ts";
import { sumOf } from "../base/collections.ts";
import { isRetryable, UserError, WorkflowError } from "../base/errors.ts";
import { findCodex } from "../codex/locate.ts";
import { asFailure, Attempt } from "../engine/attempt.ts";
import type { Services } from "../engine/context.ts";
import { NO_SHORTFALL } from "../engine/tally.ts";
import { backoffMs } from "../engine/throttle.ts";
import { noteKeeper } from "../journal/notes.ts";
import { loadScript } from "../script/load.ts";
import type { Script } from "../script/script.ts";
import { progressEvent } from "../view/envelope.ts";
import type { Emit, EventFields, ProgressEvent } from "../view/events.ts";
import { beginAttempt } from "./begin.ts";
import { commandAfter, recommendation } from "./guidance.ts";
import { preparer } from "./models.ts";
import { newAttemptIds } from "./plan/plan.ts";
import { mayStartAgents } from "./plan/resolve.ts";
import { fileNameOf } from "./plan/select.ts";
import { type FailureRecord, failureRecord, type RunHandle, type RunOutcome, type RunPlan } from "./request.ts";

/** How a run is observed, and what it runs on. */
export interface StartOptions {
  onEvent?(event: ProgressEvent): void;
  /** Default: the user's Codex. The run closes it when it ends. */
  backend?: AgentBackend;
  /** Replaces the clock of the script's timers. */
  setTimer?: Services["setTimer"];
}

/** The attempts of one run, from the first to the last retry. */
class Run implements RunHandle {
  readonly outcome: Promise<RunOutcome>;
  readonly #stopper = new AbortController();
  readonly #keepNote = noteKeeper();
  readonly #notices = new Set<string>();
  #attempt: Attempt | undefined;
  #backend: AgentBackend | undefined;
  #isPaused = false;
  #hasEnded = false;
  /** The latest attempt that got a journal: what events belong to, and what a failure tells the user to resume. */
  #latest: { ids: { taskId: string; runId: string }; started: EventFields["workflow.started"] } | undefined;

  constructor(private readonly plan: RunPlan, private readonly options: StartOptions) {
    const { signal } = this.#stopper;
    const { timeoutMs } = plan.options;
    const timedOut = new WorkflowError("workflow_timed_out", `The run passed its timeout of ${timeoutMs} ms.`);
    const timer = timeoutMs ? setTimeout(() => this.#stopper.abort(timedOut), timeoutMs) : undefined;
    signal.addEventListener("abort", () => this.#attempt?.stop(signal.reason));
    // A caller gets its handle before its first event.
    this.outcome = Promise.resolve().then(() => this.#runAttempts()).catch((error) => this.#failEarly(error))
      .finally(async () => {
        this.#hasEnded = true;
        clearTimeout(timer);
        await this.#backend?.close();
      });
  }

  cancel(signal: string): void {
    if (this.#hasEnded) return;
    const event = this.#stopper.signal.aborted ? "workflow.cancel.already_requested" : "workflow.cancel.requested";
    this.#emit(event, { workflowName: this.plan.workflowName, signal });
    this.#stopper.abort(new WorkflowError("workflow_aborted", `The run was cancelled by ${signal}.`));
  }

  pause(): void {
    this.#isPaused = true;
    this.#attempt?.setPaused(true);
  }

  unpause(): void {
    this.#isPaused = false;
    this.#attempt?.setPaused(false);
  }

  skip(agent: string): string {
    if (!this.#attempt) throw new UserError("The run has not started any agent yet.");
    return this.#attempt.skip(agent);
  }

  readonly #emit: Emit = (name, fields) => {
    if (name === "workflow.notice" && !this.#isNews((fields as EventFields["workflow.notice"]).message)) return;
    const event = progressEvent(name, fields, this.#latest?.ids);
    this.#keepNote(event);
    this.options.onEvent?.(event);
  };

  #isNews(notice: string): boolean {
    return this.#notices.size < this.#notices.add(notice).size;
  }

  async #runAttempts(): Promise<RunOutcome> {
    let { plan } = this;
    const { cwd, workflowName, dialect, options: { verbosity, retryLimit, retryDelayMs } } = plan;
    const { signal } = this.#stopper;
    const script = loadScript(plan.source, { file: fileNameOf({ ...plan, path: plan.workflowSourcePath }), dialect });
    for (const message of plan.notices) this.#emit("workflow.notice", { message });
    const command = mayStartAgents(script) && !this.options.backend ? findCodex(plan.command) : "codex";
    const backend = this.#backend = this.options.backend ?? createCodexBackend({ command, cwd, verbosity });
    const prepare = preparer(backend, plan, script, signal);

    for (let retryIndex = 1;; retryIndex++) {
      const outcome = await this.#runAttempt(plan, script, backend, prepare);
      const mayRetry = retryIndex <= retryLimit && !signal.aborted;
      if (outcome.status === "completed" || !mayRetry || !isRetryable(outcome.record.failure.reason)) return outcome;
      this.#emit("workflow.retrying", { workflowName, retryIndex, retryLimit });
      await sleep(backoffMs(retryDelayMs, retryIndex), undefined, { signal });
      const { runDirectory: resumeFrom, model } = this.#latest!.started;
      plan = { ...plan, ...newAttemptIds(), resumeFrom, model: model ?? undefined };
    }
  }

  async #runAttempt(
    plan: RunPlan,
    script: Script,
    backend: AgentBackend,
    prepare: () => Promise<string>,
  ): Promise<RunOutcome> {
    const { signal } = this.#stopper;
    const { runId, taskId, workflowName } = plan;
    const { setup, services, started } = await beginAttempt(plan, script, { prepare, notify: this.#emit, signal });
    this.#latest = { ids: { taskId, runId }, started };
    const setTimer = this.options.setTimer ?? services.setTimer;
    const attempt = this.#attempt = new Attempt(setup, { ...services, backend, ready: prepare, setTimer }, this.#emit);
    this.#emit("workflow.started", started);
    attempt.setPaused(this.#isPaused);
    if (signal.aborted) attempt.stop(signal.reason);
    const end = await attempt.run().finally(() => services.store.close());

    const { phase, phases, counts } = attempt.tally;
    if (end.status === "failed") return this.#fail(end.fields, { phase, agentsCompleted: counts.completedAgentCount });
    const summary = { ...end.fields, drift: started.drift };
    this.#hasEnded = true;
    this.#emit("workflow.completed", summary);
    this.#emit("workflow.summary.ready", {
      workflowName,
      phasesSummary: phases,
      totalPhaseCount: phases.length,
      totalPlannedAgentCount: sumOf(phases, ({ plannedAgentCount }) => plannedAgentCount),
    });
    this.#emit("workflow.review.recommended", {
      workflowName,
      recommendation: recommendation(summary, runId, started.resumeCommand),
    });
    return { status: "completed", runId, result: end.result, summary };
  }

  /** A failure outside any attempt: before the first, or between two. */
  #failEarly(thrown: unknown): RunOutcome {
    const { signal } = this.#stopper;
    const { reason, message } = asFailure(signal.aborted ? signal.reason : thrown);
    return this.#fail({ error: message, reason, retryable: isRetryable(reason), ...NO_SHORTFALL }, {});
  }

  #fail(fields: EventFields["workflow.failed"], progress: Partial<FailureRecord["failure"]>): RunOutcome {
    const { reason, error } = fields;
    const resumeCommand = this.#latest ? commandAfter(reason, this.#latest.started) : null;
    const failure = { workflowName: this.plan.workflowName, reason, error, resumeCommand };
    this.#emit("workflow.failed", fields);
    this.#emit("workflow.terminal_failure", failure);
    return { status: "failed", record: failureRecord({ ...failure, ...this.#latest?.ids, ...progress }) };
  }
}

/** Runs a plan in this process, with its retries. */
export function startRun(plan: RunPlan, options: StartOptions = {}): RunHandle {
  return new Run(plan, options);
}
