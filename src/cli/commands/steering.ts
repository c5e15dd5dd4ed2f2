import { invalidInput } from "../../base/errors.ts";
import { newestLaunchOf } from "../../jobs/workflow/find.ts";
import { type WaitedStatus, workflowStatus } from "../../jobs/workflow/settle.ts";
import type { LaunchStatus } from "../../jobs/workflow/status.ts";
import { cancelLaunch, type CancelRecord, controlLaunch, type ControlRecord } from "../../jobs/workflow/steering.ts";
import type { ControlRequest } from "../../run/control.ts";
import type { Input } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { printAs } from "../output.ts";
import type { CANCEL_FLAGS } from "../table/jobs.ts";
import { type JobInput, launchNamed, namesJob } from "./job-input.ts";
import { headline, nextStepLines, statusLines, tagOf } from "./status-lines.ts";

function cancelLines({ status, signal, pid, escalated }: CancelRecord, { jobId, runId }: LaunchStatus): string[] {
  const details = {
    signalled: `sent ${signal} to pid ${pid}${escalated ? ", and killed it when the run did not stop" : ""}`,
    not_running: "there was nothing to stop",
    identity_mismatch: `pid ${pid} now belongs to another process, so nothing was signalled`,
  };
  return [`[cancel] ${jobId ?? runId} ${status}: ${details[status]}`];
}

/** `cancel` */
export async function cancelCommand(input: Input<typeof CANCEL_FLAGS>): Promise<number> {
  const { flags } = input;
  const { signal, "timeout-ms": timeoutMs, "interval-ms": intervalMs } = flags;
  const launch = await newestLaunchOf(await launchNamed(input));
  const cancel = await cancelLaunch(launch, { signal, timeoutMs, intervalMs });
  const status = await workflowStatus(launch);
  const exitCode = cancel.status === "identity_mismatch" ? 1 : 0;
  if (!flags.wait) {
    const steps = nextStepLines(status).map((line) => `${tagOf(status)}   ${line}`);
    printAs(flags, cancel, () => [...cancelLines(cancel, status), headline(status), ...steps]);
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
  printAs(flags, record, () => [...cancelLines(cancel, status), ...statusLines(terminalStatus)]);
  return waitTimedOut ? EXIT.timedOut : exitCode;
}

const PHRASES = {
  paused: "is paused: running agents finish, and no more start",
  already_paused: "was paused already",
  unpaused: "goes on",
  not_paused: "was not paused",
  cancelling: "is stopping",
};

/** What a run did on being asked, in words. */
export function controlLines(record: ControlRecord): string[] {
  return [
    `${tagOf(record)} ${record.jobId ?? record.runId} ${
      record.status === "skipped"
        ? `skipped ${record.agentId}`
        : record.status === "answered"
        ? `has its answer to ${record.questionId}`
        : PHRASES[record.status]
    }`,
  ];
}

/** Sends a request to a run and prints its answer. */
async function control(input: JobInput, request: ControlRequest): Promise<number> {
  printAs(input.flags, await controlLaunch(await newestLaunchOf(await launchNamed(input)), request), controlLines);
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
