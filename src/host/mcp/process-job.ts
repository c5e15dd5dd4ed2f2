import { basename } from "node:path";
import { cancelProcessJob } from "../../jobs/process/cancel.ts";
import { processJobResult, tailProcessJob } from "../../jobs/process/output.ts";
import { processJobStatus } from "../../jobs/process/status.ts";
import { bounded } from "./bounded.ts";
import type { JobHandle } from "./job-handle.ts";

function withBoundedJob(record: { job: object }): object {
  return { ...record, job: bounded(record.job) };
}

/** The process job in `directory`. */
export function processJob(directory: string): JobHandle {
  const choice = { id: basename(directory), caller: {} };
  return {
    directory,
    status: (wait) => processJobStatus(choice, { wait }).then(withBoundedJob),
    tail: (reading) => tailProcessJob(choice, reading).then(withBoundedJob),
    result: (reading, peek) => processJobResult(choice, { ...reading, peek }).then(withBoundedJob),
    cancel: (force) => cancelProcessJob(choice.id, force).then(withBoundedJob),
  };
}
