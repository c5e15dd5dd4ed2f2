import { Buffer } from "node:buffer";
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import process from "node:process";
import { UserError } from "../base/errors.ts";
import { makePrivateDirectory, PRIVATE_FILE } from "../base/files.ts";
import { codexHome, stateRoot } from "../base/homes.ts";
import { LineSplitter } from "../base/lines.ts";
import { identify, type ProcessIdentity } from "../base/process-identity.ts";
import { type Caller, type LaunchFlags, registerJob, type Registration } from "../relay/register.ts";
import type { Environment } from "../relay/variables.ts";
import { programCommand } from "./program.ts";

/** Where a worker's own crash is written, in its job's directory. */
const WORKER_LOG = "worker.log";

/** Who starts a job, and how its end is to be announced. */
export interface Launcher {
  /** The job's environment. It is never stored. */
  env: Environment;
  /** The Codex thread that asks for the job. */
  caller: Caller;
  flags: LaunchFlags;
  /** The Codex executable to announce with, when the launcher knows better than `PATH`. */
  codexCommand?: string;
}

/** How to start a job's worker. */
export interface WorkerLaunch {
  /** The internal command that the worker runs. */
  command: string;
  /** Its directory must not exist yet. */
  job: Registration;
  /** Default: the root directory, which nobody deletes. */
  cwd?: string;
  /** The worker's own environment. */
  env: Environment;
  /** Writes the job's first files into `staging`, which then becomes `directory` in one step. */
  prepare(staging: string, worker: ProcessIdentity, command: string[]): void;
  /** Sent over a pipe, so it may hold what must never be stored. */
  order: unknown;
}

function detachedOptions(cwd = parse(stateRoot()).root, env: Environment = process.env): SpawnOptions {
  const homes = { ULTRACODE_FOR_CODEX_HOME: stateRoot(), CODEX_HOME: codexHome() };
  return { cwd, env: { ...env, ...homes }, detached: true, windowsHide: true };
}

/** Starts an internal command in a session of its own, and forgets it. */
export function startDetached(...words: string[]): void {
  const [executable, ...args] = programCommand();
  spawn(executable, [...args, ...words], { ...detachedOptions(), stdio: "ignore" }).on("error", () => {}).unref();
}

/** Creates a job, starts its detached worker and sends it its order. */
async function createJob(launch: WorkerLaunch, stdout: "pipe" | "ignore"): Promise<ChildProcess> {
  const { directory } = launch.job;
  const [executable, ...args] = [...programCommand(), launch.command, directory];
  const staging = join(dirname(directory), `.${basename(directory)}`);
  makePrivateDirectory(staging);
  const log = openSync(join(staging, WORKER_LOG), "ax", PRIVATE_FILE);
  // Windows cannot rename a directory while a file in it is open.
  const stderr = process.platform === "win32" ? "ignore" : log;
  const child = spawn(executable, args, {
    ...detachedOptions(launch.cwd, launch.env),
    stdio: ["pipe", stdout, stderr],
  });
  closeSync(log);
  child.stdin?.on("error", () => {});
  try {
    if (child.pid === undefined) await once(child, "spawn");
    launch.prepare(staging, identify(child.pid!) ?? { pid: child.pid!, startedAt: "" }, [executable, ...args]);
    renameSync(staging, directory);
    registerJob(launch.job);
  } catch (error) {
    child.stdin?.end();
    for (const path of [staging, directory]) rmSync(path, { recursive: true, force: true });
    throw error;
  }
  child.stdin!.end(JSON.stringify(launch.order));
  child.unref();
  return child;
}

/** Launches a job, and does not wait for its worker to come up. */
export async function launchWorker(launch: WorkerLaunch): Promise<void> {
  await createJob(launch, "ignore");
}

/** Launches a job, and resolves with its worker's answer to the order. */
export async function launchWorkerAndWait<Answer>(launch: WorkerLaunch): Promise<Answer> {
  const lines = new LineSplitter();
  for await (const chunk of (await createJob(launch, "pipe")).stdout!) {
    const [answer] = lines.push(chunk);
    if (answer) return JSON.parse(answer.text);
  }
  throw new UserError(`The job's worker ended before it began; see ${join(launch.job.directory, WORKER_LOG)}.`);
}

/** In a worker: the launcher's order. Undefined when the launcher gave up before it sent one. */
export async function receiveOrder<Order>(): Promise<Order | undefined> {
  const chunks: Buffer[] = [];
  await new Promise((resolve) => process.stdin.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", resolve));
  return chunks.length ? JSON.parse(Buffer.concat(chunks).toString()) : undefined;
}

/** In a worker: lets the launcher return. */
export function answerLauncher<Answer>(answer: Answer): void {
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
