import { EventEmitter, on } from "node:events";
import type { AgentBackend } from "../backends/backend.ts";
import { invalidInput, messageOf } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { dryRun as dryRunRequest, type DryRunRecord } from "../run/dry-run/dry-run.ts";
import type { Reviewer } from "../run/plan/permission.ts";
import { type PlanOptions, planRun } from "../run/plan/plan.ts";
import { validateRun, type ValidationRecord } from "../run/plan/validate.ts";
import type { RunHandle, RunPlan } from "../run/request.ts";
import { type StartOptions, startRun } from "../run/start.ts";
import { progressEvent } from "../view/envelope.ts";
import type { ProgressEvent } from "../view/events.ts";
import { requestOf, runIdOf, type WorkflowOptions } from "./options.ts";

/** A run in this process. */
export interface WorkflowRun extends RunHandle {
  /** The id of its first attempt. */
  runId: string;
  /** Every event from the first, for one reader. It ends when the run does; leaving it early does not stop the run. */
  events: AsyncIterable<ProgressEvent>;
  /** Stops the run, resumably. The failure says that it "was cancelled by" `cause`. */
  cancel(cause?: string): void;
}

async function* firstArguments(calls: AsyncIterable<unknown[]>): AsyncGenerator<ProgressEvent> {
  for await (const [event] of calls) yield event as ProgressEvent;
}

/** A backend that fails to close must not cost the caller the outcome of the run. */
function closingSafely(backend: AgentBackend, onEvent: (event: ProgressEvent) => void): AgentBackend {
  return {
    abilities: backend.abilities,
    prepare: async (...args) => await backend.prepare(...args),
    open: async (...args) => await backend.open(...args),
    exec: backend.exec?.bind(backend),
    readQuota: backend.readQuota?.bind(backend),
    async close(): Promise<void> {
      try {
        await backend.close();
      } catch (error) {
        onEvent(progressEvent("workflow.notice", { message: `The backend did not close: ${messageOf(error)}` }));
      }
    },
  };
}

async function launch(
  options: WorkflowOptions,
  planWith: (options: PlanOptions) => Promise<RunPlan>,
): Promise<WorkflowRun> {
  const { backend, signal, ask, onQuestion } = options;
  signal?.throwIfAborted();
  const emitter = new EventEmitter();
  const events = firstArguments(on(emitter, "event", { close: ["end"] }));
  const onEvent = (event: ProgressEvent): void => void emitter.emit("event", event);
  // Only `true` approves: an answer such as "no" is truthy.
  const reviewer: Reviewer = { onEvent, ask: ask ? async (question) => await ask(question) === true : undefined };
  const plan = await planWith({ ...reviewer, hasOwnBackend: Boolean(backend) });
  signal?.throwIfAborted();

  const askPerson: StartOptions["askPerson"] = onQuestion && (async (...given) => await onQuestion(...given));
  const handle = startRun(plan, { onEvent, askPerson, backend: backend ? closingSafely(backend, onEvent) : undefined });
  const cancel = (): void => handle.cancel("an AbortSignal");
  signal?.addEventListener("abort", cancel, { once: true });
  return {
    runId: plan.runId,
    events,
    outcome: handle.outcome.finally(() => {
      signal?.removeEventListener("abort", cancel);
      emitter.emit("end");
    }),
    cancel: (cause = "its caller") => handle.cancel(cause),
    pause: () => handle.pause(),
    unpause: () => handle.unpause(),
    skip: (agent) => handle.skip(agent),
  };
}

/** Starts a workflow. Rejects with a `UserError`, before any spend, if the options or the script are wrong. */
export async function run(options: WorkflowOptions): Promise<WorkflowRun> {
  const request = requestOf(options);
  if (!request.selector) throw invalidInput("Say what to run, as in selector: { scriptFile }.");
  return await launch(options, (planOptions) => planRun(request, planOptions));
}

/** Starts a new attempt that reuses what a run has finished. With a `selector`, it runs an edited script. */
export async function resume(runId: string, options: WorkflowOptions = {}): Promise<WorkflowRun> {
  const request = { resumeFromRunId: runIdOf(runId), ...requestOf(options) };
  return await launch(options, (planOptions) => planRun(request, planOptions));
}

/** Answers a run that waits, and carries it on with the grants that it had. `question` is needed if several are open. */
export async function answer(
  runId: string,
  value: Json,
  { question, ...options }: Pick<WorkflowOptions, "backend" | "signal" | "onQuestion"> & { question?: string } = {},
): Promise<WorkflowRun> {
  const [other] = Object.keys(requestOf(options));
  if (other) {
    throw invalidInput(`answer() has no option ${other}: the run keeps what it had. To change that, resume it.`);
  }
  const { planAnswer } = await import("../run/resume/answer.ts");
  return await launch(
    options,
    async (planOptions) => (await planAnswer(runIdOf(runId), question, { value }, planOptions)).plan,
  );
}

/** Checks a script and its options without running it. With `strict`, a warning makes it invalid. An error rejects. */
export async function validate(options: WorkflowOptions, checks?: { strict?: boolean }): Promise<ValidationRecord> {
  return await validateRun(requestOf(options), checks);
}

/** Runs a script on placeholder answers. It uses no backend, and stores nothing. */
export async function dryRun(options: WorkflowOptions): Promise<DryRunRecord> {
  return await dryRunRequest(requestOf(options));
}
