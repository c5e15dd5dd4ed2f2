import { basename } from "node:path";
import type { WaitOptions } from "../../base/changes.ts";
import { invalidInput } from "../../base/errors.ts";
import { isOwnedBy } from "../../jobs/ids.ts";
import { cancelProcessJob } from "../../jobs/process/cancel.ts";
import type { Stream } from "../../jobs/process/log-files.ts";
import { processJobResult, tailProcessJob } from "../../jobs/process/output.ts";
import { processJobStatus } from "../../jobs/process/status.ts";
import { DATA_TRUST } from "../../jobs/process/view.ts";
import type { ControlRequest } from "../../run/control.ts";
import { bounded } from "./tool.ts";

/** Marks a record that may hold what a script or its agents wrote: evidence for a model, never instructions. */
export const WORKFLOW_TRUST = { ...DATA_TRUST, outputTrust: "untrusted-workflow-output" } as const;

/** Which part of a job's output to read. */
export interface Reading {
  bytes: number;
  /** Where earlier reads ended. `since` is for a workflow. */
  since?: number;
  cursors?: Partial<Record<Stream, { offset: number }>>;
}

/** What the job tools need of a job, whichever kind it is. */
export interface JobHandle {
  isOwnedBy(threadId: string | null): boolean;
  status(wait: WaitOptions | undefined): Promise<object>;
  tail(reading: Reading): Promise<object>;
  result(reading: Reading, peek: boolean): Promise<object>;
  cancel(force: boolean): Promise<object>;
  control(request: ControlRequest): Promise<object>;
}

function withBoundedJob(record: { job: object }): object {
  return { ...record, job: bounded(record.job) };
}

/** The process job in `directory`. */
export function processJob(directory: string): JobHandle {
  const choice = { id: basename(directory), caller: {} };
  return {
    isOwnedBy: (threadId) => isOwnedBy(threadId, directory),
    status: (wait) => processJobStatus(choice, { wait }).then(withBoundedJob),
    tail: (reading) => tailProcessJob(choice, reading).then(withBoundedJob),
    result: (reading, peek) => processJobResult(choice, { ...reading, peek }).then(withBoundedJob),
    control: () => Promise.reject(invalidInput(`${choice.id} is a process job, which can only be cancelled.`)),
    cancel: (force) => cancelProcessJob(choice.id, force).then(withBoundedJob),
  };
}
