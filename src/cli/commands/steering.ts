import { invalidInput } from "../../base/errors.ts";
import { type CancelRecord, cancelWorkflowJob } from "../../jobs/workflow/cancel.ts";
import { type ControlRecord, type ControlRequest, controlWorkflow } from "../../jobs/workflow/control.ts";
import { type WaitedStatus, workflowStatus } from "../../jobs/workflow/settle.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { CANCEL_FLAGS } from "../table/jobs.ts";
import { EXIT_TIMED_OUT, type JobInput, jobOf, namesJob } from "./job-input.ts";
import { headline, nextStepLines, statusLines } from "./status-lines.ts";

function cancelLines({ jobId, status, signal, pid, escalated }: CancelRecord): string[] {
  const details = {
    signalled: `sent ${signal} to pid ${pid}${escalated ? ", and killed it when the run did not stop" : ""}`,
    not_running: "there was nothing to stop",
    identity_mismatch: `pid ${pid} now belongs to another process, so nothing was signalled`,
  };
  return [`[cancel] ${jobId} ${status}: ${details[status]}`];
}

/** `cancel` */
export async function cancelCommand(input: Input<typeof CANCEL_FLAGS>): Promise<number> {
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

const PHRASES = {
  paused: "is paused: running agents finish, and no more start",
  already_paused: "was paused already",
  unpaused: "goes on",
  not_paused: "was not paused",
};

function controlLines(record: ControlRecord): string[] {
  return [
    `[job] ${record.jobId} ${record.status === "skipped" ? `skipped ${record.agentId}` : PHRASES[record.status]}`,
  ];
}

/** Sends a request to a job's worker and prints its answer. */
export async function control(input: JobInput, request: ControlRequest): Promise<number> {
  printAs(input.flags, await controlWorkflow(await jobOf(input), request), controlLines);
  return 0;
}

/** `pause` */
export function pauseCommand(input: JobInput): Promise<number> {
  return control(input, { action: "pause" });
}

/** `unpause` */
export function unpauseCommand(input: JobInput): Promise<number> {
  return control(input, { action: "unpause" });
}

/** `skip` */
export function skipCommand({ flags, operands }: JobInput): Promise<number> {
  const agent = operands.at(-1);
  const job = { flags, operands: operands.slice(0, -1) };
  if (agent === undefined || !namesJob(job)) {
    throw invalidInput("skip needs a job and an agent's id, number or label, as in: skip job_1f2e agent_3");
  }
  return control(job, { action: "skip", agent });
}
