import { appendFileSync, rmSync } from "node:fs";
import process from "node:process";
import { messageOf } from "../../base/errors.ts";
import { PRIVATE_FILE, writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { deliver, prepareDelivery, recordOutcome } from "../../relay/mod.ts";
import { startRun } from "../../run/start.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { onStopSignal } from "../signals.ts";
import { answerLauncher, receiveOrder } from "../worker.ts";
import { CHECKPOINT_BYTES, readProgress } from "./checkpoint.ts";
import { serveControl } from "./control.ts";
import { readWorkflowJob, type WorkflowJob } from "./job.ts";
import type { WorkflowAnswer, WorkflowOrder } from "./launch.ts";
import { outcomeOfWorkflow, readStatus } from "./status.ts";

/** Appends events to a job's progress log, and keeps its checkpoint close behind. */
function progressWriter({ progressPath }: WorkflowJob): (event: ProgressEvent) => void {
  let sinceCheckpoint = 0;
  return (event) => {
    const line = `${JSON.stringify(event)}\n`;
    try {
      appendFileSync(progressPath, line, { mode: PRIVATE_FILE });
      sinceCheckpoint += line.length;
      if (sinceCheckpoint < CHECKPOINT_BYTES) return;
      sinceCheckpoint = 0;
      readProgress(progressPath, 0);
    } catch (error) {
      // The journal holds the paid work, so a run goes on without its progress log.
      process.stderr.write(`An event was not logged: ${messageOf(error)}\n`);
    }
  };
}

/** The life of a background workflow's worker: run it, save its result, and only then announce it. */
export async function superviseWorkflow(): Promise<void> {
  const order = await receiveOrder<WorkflowOrder>();
  if (!order) return;
  const job = readWorkflowJob(order.metadataPath);
  const writeProgress = progressWriter(job);
  let hasStarted = false;
  const run = startRun(order.plan, {
    onEvent(event): void {
      writeProgress(event);
      if (hasStarted || event.event !== "workflow.started") return;
      hasStarted = true;
      answerLauncher<WorkflowAnswer>({ status: "started", pid: process.pid });
      prepareDelivery(job.directory);
    },
  });
  const releaseSignals = onStopSignal((signal) => run.cancel(signal));
  const outcome = await serveControl(job, run);

  if (outcome.status === "failed" && !hasStarted) {
    rmSync(job.directory, { recursive: true, force: true });
    const { reason, error } = outcome.record.failure;
    answerLauncher<WorkflowAnswer>({ status: "failed", reason, error });
    return releaseSignals();
  }
  readProgress(job.progressPath, 0);
  const result = outcome.status === "completed" ? outcome.result : outcome.record;
  writeAtomically(job.resultPath, prettyJson(result), { flush: true });
  await recordOutcome(job.directory, outcomeOfWorkflow(readStatus(job))!);
  releaseSignals();
  await deliver(job.directory);
}
