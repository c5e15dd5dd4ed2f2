import { EventEmitter, on } from "node:events";
import type { Json } from "../base/json.ts";
import type { AgentBackend } from "../engine/backend.ts";
import type { ProgressEvent } from "../engine/events.ts";
import type { Reviewer } from "../run/permission.ts";
import { planRun } from "../run/plan.ts";
import type { RunHandle, RunRequest } from "../run/request.ts";
import { startRun } from "../run/start.ts";

/** What to run, and on what. Each option is the flag of `run` with that name, and has the same default. */
export interface WorkflowOptions extends Omit<RunRequest, "executionMode" | "progress" | "resumeFromRunId"> {
  /** Runs the agents in place of Codex. */
  backend?: AgentBackend;
  /** Cancels the run, resumably. */
  signal?: AbortSignal;
  /** Answers the review of a saved workflow. Without it, one that needs a review is refused. */
  ask?: Reviewer["ask"];
}

/** A run in this process. */
export interface WorkflowRun extends RunHandle {
  /** The id of its first attempt. */
  runId: string;
  /** Every event from the first, for one reader. It ends when the run does; leaving it early does not stop the run. */
  events: AsyncIterable<ProgressEvent>;
}

async function* firstArguments(calls: AsyncIterable<unknown[]>): AsyncGenerator<ProgressEvent> {
  for await (const [event] of calls) yield event as ProgressEvent;
}

async function launch({ backend, signal, ask, ...request }: WorkflowOptions & RunRequest): Promise<WorkflowRun> {
  signal?.throwIfAborted();
  const emitter = new EventEmitter();
  const events = firstArguments(on(emitter, "event", { close: ["end"] }));
  const onEvent = (event: ProgressEvent): void => void emitter.emit("event", event);
  // The script must see the same args now as in a resume, which reads them back from JSON.
  const args = request.args === undefined ? undefined : JSON.parse(JSON.stringify(request.args)) as Json;
  const plan = await planRun({ ...request, args }, { onEvent, ask, hasOwnBackend: backend !== undefined });
  signal?.throwIfAborted();

  const handle = startRun(plan, { onEvent, backend });
  const cancel = (): void => handle.cancel("AbortSignal");
  signal?.addEventListener("abort", cancel, { once: true });
  return {
    runId: plan.runId,
    events,
    outcome: handle.outcome.finally(() => {
      signal?.removeEventListener("abort", cancel);
      emitter.emit("end");
    }),
    cancel: (cause) => handle.cancel(cause),
    pause: () => handle.pause(),
    unpause: () => handle.unpause(),
    skip: (agent) => handle.skip(agent),
  };
}

/** Starts a workflow. Rejects with a `UserError`, before any spend, if the request or the script is wrong. */
export function run(options: WorkflowOptions): Promise<WorkflowRun> {
  return launch(options);
}

/** Starts a new attempt that reuses what a run has finished. With a `selector`, it runs an edited script. */
export function resume(runId: string, options: WorkflowOptions = {}): Promise<WorkflowRun> {
  return launch({ ...options, resumeFromRunId: runId });
}
