import { resolve } from "node:path";
import process from "node:process";
import { invalidInput } from "../../base/errors.ts";
import { readUserFile } from "../../base/files.ts";
import { PRODUCT } from "../../base/product.ts";
import { preview } from "../../base/text.ts";
import { integer, readValue } from "../../base/values.ts";
import { findLaunch, newestLaunchIn } from "../../jobs/workflow/find.ts";
import { findWorkflowJobAt, findWorkflowJobBeside, type Launch, launchOfJob } from "../../jobs/workflow/job.ts";
import { readStart } from "../../journal/reader.ts";
import { callerOf } from "../../relay/register.ts";
import type { Input } from "../command.ts";
import { printError } from "../output.ts";
import type { JOB_FLAGS } from "../table/jobs.ts";

/** What a command about one background workflow is given. It may know formats of its own. */
export interface JobInput {
  flags: Omit<Input<typeof JOB_FLAGS>["flags"], "format"> & { format?: string };
  operands: string[];
}

/** What the first operand or a flag calls the job. */
export function nameOf({ flags, operands }: JobInput): string | undefined {
  const names = new Set([operands[0], flags["job-id"], flags["metadata-path"]]);
  const [name, other] = [...names].filter((name) => name !== undefined);
  if (other === undefined) return name;
  throw invalidInput("Name the job once: as the operand, with --job-id or with --metadata-path.");
}

function fileOf({ flags }: JobInput): string | undefined {
  return flags["result-path"] ?? flags["progress-path"] ?? flags["pid-path"];
}

/** Whether the first operand or a flag names a job. */
export function namesJob(input: JobInput): boolean {
  return (nameOf(input) ?? fileOf(input)) !== undefined;
}

async function namedLaunch(input: JobInput): Promise<Launch> {
  const [name, file] = [nameOf(input), fileOf(input)];
  if (name !== undefined) {
    return input.flags["metadata-path"] ? launchOfJob(findWorkflowJobAt(name)) : await findLaunch(name);
  }
  if (file) return launchOfJob(await findWorkflowJobBeside(file));
  throw invalidInput(`Name a job by its id, a run id or a prefix. ${PRODUCT} jobs lists them.`);
}

/** The launch that the first operand or a flag names, with any of its job's paths that flags replace. */
export async function launchNamed(input: JobInput): Promise<Launch> {
  const { flags } = input;
  const pidPath = flags["pid-path"];
  const launch = await namedLaunch(input);
  const { job } = launch;
  if (!job && fileOf(input)) {
    throw invalidInput("--result-path, --progress-path and --pid-path need a job; this run has none.");
  }
  if (!job) return launch;
  const pid = pidPath && readValue(integer(2), readUserFile(pidPath, "pid file", 64).trim(), `The pid in ${pidPath}`);
  return launchOfJob({
    ...job,
    worker: { ...job.worker, pid: pid || job.worker.pid },
    resultPath: resolve(flags["result-path"] ?? job.resultPath),
    progressPath: resolve(flags["progress-path"] ?? job.progressPath),
    pidPath: resolve(pidPath ?? job.pidPath),
  });
}

/** For commands that only look: the launch that is named, or else the project's newest, which stderr then names. */
export async function launchOrNewest(input: JobInput): Promise<Launch> {
  if (namesJob(input)) return await launchNamed(input);
  const launch = await newestLaunchIn(input.flags.cwd ?? ".", callerOf(process.env));
  const { job } = launch;
  const { workflowName, runId } = job ? job.metadata : readStart(launch.directory);
  const noun = job ? "job" : "run";
  printError(`[${noun}] Taking the newest ${noun}, ${job?.jobId ?? runId} (${preview(workflowName, 60)}).`);
  return launch;
}
