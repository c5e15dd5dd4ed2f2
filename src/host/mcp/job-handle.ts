import type { Stream } from "../../jobs/process/log-files.ts";
import type { WaitOptions } from "../../jobs/changes.ts";

/** Which part of a job's output to read. */
export interface Reading {
  bytes: number;
  /** Where earlier reads ended. `since` is for a workflow. */
  since?: number;
  cursors?: Partial<Record<Stream, { offset: number }>>;
}

/** What the job tools need of a job, whichever kind it is. */
export interface JobHandle {
  directory: string;
  status(wait: WaitOptions | undefined): Promise<object>;
  tail(reading: Reading): Promise<object>;
  result(reading: Reading, peek: boolean): Promise<object>;
  cancel(force: boolean): Promise<object>;
}
