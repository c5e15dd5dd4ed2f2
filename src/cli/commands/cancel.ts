import { type CancelRecord, cancelWorkflowJob } from "../../jobs/workflow/cancel.ts";
import { type WaitedStatus, workflowStatus } from "../../jobs/workflow/settle.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { CANCEL_FLAGS } from "../table/jobs.ts";
import { EXIT_TIMED_OUT, jobOf } from "./shared/job.ts";
import { headline, nextStepLines, statusLines } from "./shared/status-lines.ts";

function cancelLines({ jobId, status, signal, pid, escalated }: CancelRecord): string[] {
  const details = {
    signalled: `sent ${signal} to pid ${pid}${escalated ? ", and killed it when the run did not stop" : ""}`,
    not_running: "there was nothing to stop",
    identity_mismatch: `pid ${pid} now belongs to another process, so nothing was signalled`,
  };
  return [`[cancel] ${jobId} ${status}: ${details[status]}`];
}

/** `cancel` */
export async function main(input: Input<typeof CANCEL_FLAGS>): Promise<number> {
  const { flags } = input;
  const { signal, "timeout-ms": timeoutMs, "interval-ms": intervalMs } = flags;
  const job = await jobOf(input);
  const cancel = await cancelWorkflowJob(job, { signal, timeoutMs, intervalMs });
  const status = await workflowStatus(job);
  const exitCode = cancel.status === "identity_mismatch" ? 1 : 0;
  if (!flags.wait) {
    const steps = nextStepLines(status).map((line) => `[job]   ${line}`);
    printAs(flags, cancel, () => [...cancelLines(cancel), headline(status), ...steps]);
    return exitCode;
  }
  const waitTimedOut = status.status === "running";
  const terminalStatus: WaitedStatus = waitTimedOut ? { ...status, waitTimedOut, waitTimeoutMs: timeoutMs } : status;
  const record = {
    kind: "ultracode.workflow.background.cancel.wait",
    version: 1,
    cancel,
    terminalStatus,
    waitTimedOut,
  };
  printAs(flags, record, () => [...cancelLines(cancel), ...statusLines(terminalStatus)]);
  return waitTimedOut ? EXIT_TIMED_OUT : exitCode;
}
