import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import process from "node:process";
import { refuseLaunchInSandbox } from "../../base/codex-sandbox.ts";
import { invalidInput } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { MAX_RECORD_BYTES } from "../../base/stored-file.ts";
import type { Environment } from "../../relay/variables.ts";
import { type Launcher, launchWorker, launchWorkerAndWait } from "../worker.ts";
import { findProcessDirectory, processDirectory } from "./find.ts";
import { hasEnded, type ProcessSpec, readProcessRecord, settleProcessRecord, writeProcessRecord } from "./record.ts";
import type { CallerSandbox } from "./spawn.ts";
import type { ProcessOrder } from "./supervise.ts";
import { DATA_TRUST, type JobRecord, viewProcessJob } from "./view.ts";

/** What a record leaves free for the fields that are added while the job runs. */
const RECORD_HEADROOM_BYTES = 16 * 1024;

/** A command to run as a job. Only `argv` is required; `cwd` defaults to the current directory. */
export type ProcessRequest = Pick<ProcessSpec, "argv"> & Partial<ProcessSpec>;

/** Who starts a process job, and with how much power. */
export interface ProcessLaunch extends Launcher {
  /** Runs the command in the caller's Codex sandbox. Default: it runs with the rights of this process. */
  confinement?: CallerSandbox;
  /**
   * Resolves with a `queued` job instead of waiting for its worker to come up, which takes as long again. A command
   * that is sure to fail is waited for all the same. Default: false.
   */
  returnsEarly?: boolean;
}

function checkedSpec(request: ProcessRequest): ProcessSpec {
  const { argv, execution = "argv", cwd = ".", name = null, critical = false, timeoutMs = null } = request;
  const spec = { argv, execution, cwd: resolve(cwd), name, critical, timeoutMs };
  if (process.platform === "win32") throw invalidInput("Process jobs need macOS or Linux.");
  if (!argv[0]?.trim()) throw invalidInput("Give the command after --, as in: process start -- make test");
  if (execution !== "argv" && argv.length > 1) {
    throw invalidInput(`A shell takes its line as one argument, but got ${argv.length}. Quote the whole line.`);
  }
  if (argv.some((word) => word.includes("\0"))) throw invalidInput("A command cannot hold a NUL character.");
  const limit = MAX_RECORD_BYTES - RECORD_HEADROOM_BYTES;
  if (Buffer.byteLength(prettyJson(spec)) > limit) {
    throw invalidInput(`The command and its name have more than ${limit} bytes. Put the command in a script.`);
  }
  if (!unlessMissing(() => statSync(spec.cwd))?.isDirectory()) {
    throw invalidInput(`The working directory ${spec.cwd} does not exist or is not a directory.`);
  }
  return spec;
}

function isRunnable({ argv: [program], execution, cwd }: ProcessSpec, { PATH = "" }: Environment): boolean {
  const directories = program!.includes("/") ? [""] : PATH.split(delimiter);
  return execution !== "argv" || directories.some((directory) => {
    const path = resolve(cwd, directory, program!);
    return existsSync(path) && statSync(path).isFile() && (statSync(path).mode & 0o111) !== 0;
  });
}

async function launchSpec(spec: ProcessSpec, launch: ProcessLaunch, rerunOf: string | null): Promise<JobRecord> {
  const { env, confinement, caller, flags, codexCommand } = launch;
  const now = new Date();
  const id = `job-${now.getTime().toString(36)}-${randomBytes(4).toString("hex")}`;
  const directory = processDirectory(id);
  const isWaitedFor = !launch.returnsEarly || !isRunnable(spec, env);
  await (isWaitedFor ? launchWorkerAndWait : launchWorker)({
    command: "process-worker",
    job: { id, directory, cwd: spec.cwd, explicitName: spec.name ?? undefined, env, caller, flags, codexCommand },
    // Each stream's reader holds a thread of the pool, which a small machine or the user may have made too small.
    env: { ...process.env, UV_THREADPOOL_SIZE: "6" },
    order: { env, confinement } satisfies ProcessOrder,
    prepare: (staging, worker) =>
      writeProcessRecord(staging, {
        version: 1,
        id,
        ...spec,
        createdAt: now.toISOString(),
        rerunOf,
        confined: confinement !== undefined,
        worker,
        started: null,
        state: { status: "queued" },
      }),
  });
  return { job: await viewProcessJob(directory), ...DATA_TRUST };
}

/** Starts a detached job. Resolves once its command runs, or with a `failed` job when it could not be started. */
export async function startProcessJob(request: ProcessRequest, launch: ProcessLaunch): Promise<JobRecord> {
  refuseLaunchInSandbox("process_start");
  return await launchSpec(checkedSpec(request), launch, null);
}

/** Starts an ended job's command again, as a new job. A critical one needs `force`. */
export async function rerunProcessJob(typedId: string, launch: ProcessLaunch, force = false): Promise<JobRecord> {
  refuseLaunchInSandbox("process_rerun");
  const directory = findProcessDirectory(typedId);
  const record = await settleProcessRecord(directory, readProcessRecord(directory));
  const { id, state, started } = record;
  if (!hasEnded(state)) throw invalidInput(`${id} is still ${state.status}. Wait for it, or cancel it first.`);
  const survivors = started ? (await import("./group.ts")).membersOf(started.group) : [];
  if (survivors.length) {
    throw invalidInput(
      `Processes of ${id} still run (${survivors.map(({ pid }) => pid).join(", ")}). Cancel the job first.`,
    );
  }
  if (record.critical && !force) throw invalidInput(`${id} is critical, so running it again needs --force.`);
  if (record.confined && !launch.confinement) {
    throw invalidInput(
      `${id} ran in a Codex sandbox, and a rerun from here would run outside it. ` +
        "Ask Codex to rerun it through the MCP server, or start the command as a new job.",
    );
  }
  return await launchSpec(checkedSpec(record), launch, id);
}
