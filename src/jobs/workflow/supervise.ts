import { rmSync } from "node:fs";
import process from "node:process";
import { writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { serverEnvironment } from "../../codex/environment.ts";
import { adoptShell } from "../../confinement/variables.ts";
import { deliver, prepareDelivery, recordOutcome } from "../../relay/mod.ts";
import { startRun } from "../../run/start.ts";
import { onStopSignal } from "../signals.ts";
import { answerLauncher, receiveOrder } from "../worker.ts";
import { countEvents, progressWriter } from "./events.ts";
import { launchOfJob, readWorkflowJob } from "./job.ts";
import type { WorkflowAnswer, WorkflowOrder } from "./launch.ts";
import { outcomeOfWorkflow, readStatus } from "./status.ts";

/** The life of a background workflow's worker: run it, save its result, and only then announce it. */
export async function superviseWorkflow(): Promise<void> {
  const order = await receiveOrder<WorkflowOrder>();
  if (!order) return;
  if (order.shell) adoptShell(serverEnvironment(order.shell, []));
  const job = readWorkflowJob(order.metadataPath);
  const writeProgress = progressWriter(job.progressPath);
  let hasStarted = false;
  const run = startRun(order.plan, {
    ownsSigint: true,
    origin: { jobId: job.jobId },
    onEvent(event): void {
      writeProgress(event);
      if (hasStarted || event.event !== "workflow.started") return;
      hasStarted = true;
      answerLauncher<WorkflowAnswer>({ status: "started", pid: process.pid, notices: run.standing()!.notices });
      prepareDelivery(job.directory);
    },
  });
  const releaseSignals = onStopSignal((signal) => run.cancel(signal));
  const outcome = await run.outcome;

  if (outcome.status === "failed" && !hasStarted) {
    rmSync(job.directory, { recursive: true, force: true });
    const { reason, error } = outcome.record.failure;
    answerLauncher<WorkflowAnswer>({ status: "failed", reason, error });
    return releaseSignals();
  }
  countEvents(job.progressPath, 0);
  const result = outcome.status === "completed" ? outcome.result : outcome.record;
  writeAtomically(job.resultPath, prettyJson(result), { flush: true });
  await recordOutcome(job.directory, outcomeOfWorkflow(readStatus(launchOfJob(job)))!);
  releaseSignals();
  await deliver(job.directory);
}
