import { resolve } from "node:path";
import { invalidInput } from "../../../base/errors.ts";
import { readUserFile } from "../../../base/files.ts";
import { PRODUCT } from "../../../base/product.ts";
import { integer, readValue } from "../../../base/values.ts";
import { findWorkflowJob, findWorkflowJobAt, findWorkflowJobBeside } from "../../../jobs/workflow/find.ts";
import type { WorkflowJob } from "../../../jobs/workflow/job.ts";
import type { Input } from "../../command.ts";
import { printLines, printRecord, wantsPlain } from "../../output.ts";
import type { JOB_FLAGS } from "../../table/jobs.ts";

/** The exit code of a wait that ran out. */
export const EXIT_TIMED_OUT = 124;

/** What a command about one background workflow is given. It may know formats of its own. */
export interface JobInput {
  flags: Omit<Input<typeof JOB_FLAGS>["flags"], "format"> & { format?: string };
  operands: string[];
}

async function namedJob({ flags, operands }: JobInput): Promise<WorkflowJob> {
  const { "job-id": id, "metadata-path": metadataPath } = flags;
  const [name, other] = [...new Set([operands[0], id, metadataPath])].filter((name) => name !== undefined);
  if (other !== undefined) {
    throw invalidInput("Name the job once: as the operand, with --job-id or with --metadata-path.");
  }
  if (name !== undefined) return metadataPath ? findWorkflowJobAt(metadataPath) : await findWorkflowJob(name);
  const file = flags["result-path"] ?? flags["progress-path"] ?? flags["pid-path"];
  if (file) return await findWorkflowJobBeside(file);
  throw invalidInput(`Name a job by its id, a run id or a prefix. ${PRODUCT} jobs lists them.`);
}

/** The job that the first operand or a flag names, with any of its paths that flags replace. */
export async function jobOf(input: JobInput): Promise<WorkflowJob> {
  const { flags } = input;
  const pidPath = flags["pid-path"];
  const job = await namedJob(input);
  const pid = pidPath && readValue(integer(2), readUserFile(pidPath, "pid file", 64).trim(), `The pid in ${pidPath}`);
  return {
    ...job,
    worker: { ...job.worker, pid: pid || job.worker.pid },
    resultPath: resolve(flags["result-path"] ?? job.resultPath),
    progressPath: resolve(flags["progress-path"] ?? job.progressPath),
    pidPath: resolve(pidPath ?? job.pidPath),
  };
}

/** Prints a record, or its lines if the flags ask for them. */
export function printAs<T>(flags: Parameters<typeof wantsPlain>[0], record: T, lines: (record: T) => string[]): void {
  if (wantsPlain(flags)) printLines(lines(record));
  else printRecord(record);
}
