import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { hasCode, messageOf } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { identify, type ProcessIdentity } from "../../base/process-identity.ts";
import { shellCommand } from "../../base/text.ts";
import type { Variables } from "../../confinement/variables.ts";
import type { Environment } from "../../relay/variables.ts";
import { currentBoot, ownPidOf, processTable, treeOf } from "../process-tree.ts";
import type { ProcessGroup, ProcessRecord } from "./record.ts";

const SHELLS = { "bash": "/bin/bash", "posix-sh": "/bin/sh" };

/**
 * Runs inside the sandbox: takes its variables from stdin, enters the directory, finds the program, reports its own pid
 * on fd 3 and becomes it.
 */
const CONFINED_START = 'eval "$(cat)"; cd "$0" || exit; command -v "$1" >/dev/null && echo $$ >&3; ' +
  'exec "$@" 3>&- </dev/null';

/** The sandbox of the Codex thread that asks for a job, as an MCP call carries it. */
export interface CallerSandbox {
  /** From `codex/sandbox-launcher`. It runs unconfined, with the launcher's environment. */
  codexExecutable: string;
  /** The value of `codex/sandbox-state`. It is good only while its session lasts, and is never stored. */
  sandboxState: Json;
  /** What the command gets in place of the launcher's environment. They are set only inside, and never stored. */
  variables?: Variables;
}

/** The words that run a command, which follows them, in that sandbox. */
export function sandboxWords({ codexExecutable, sandboxState }: CallerSandbox): string[] {
  return [codexExecutable, "sandbox", "--sandbox-state-json", JSON.stringify(sandboxState), "--"];
}

/** Shell lines that turn the environment `from` into `to`. The sandbox may have set up a proxy, which must stay. */
function changeOfVariables(from: Environment, to: Environment): string {
  const names = Object.keys({ ...from, ...to }).filter((name) => /^[a-z_]\w*$/i.test(name))
    .filter((name) => !/_proxy$/i.test(name) || (to[name] ?? from[name]) !== from[name]);
  // With `command`, a name that this shell keeps for itself is no fatal error.
  return names.map((name) => to[name] === undefined ? ["unset", name] : ["export", `${name}=${to[name]}`])
    .map((words) => `command ${shellCommand(words)} 2>/dev/null\n`).join("");
}

/** How a command ended. */
export interface Exit {
  exitCode: number | null;
  signal: string | null;
}

/** A command that the system has started. */
export interface SpawnedCommand {
  group: ProcessGroup;
  /** The group once the command itself runs. Undefined when the sandbox ended without running it. */
  running: Promise<ProcessGroup | undefined>;
  exit: Promise<Exit>;
}

function explainSpawnFault(error: unknown, executable: string, cwd: string): string {
  if (!existsSync(cwd)) return `The working directory ${cwd} no longer exists.`;
  if (hasCode(error, "ENOENT")) return `${JSON.stringify(executable)} was not found. A shell line needs --shell.`;
  if (hasCode(error, "EACCES")) return `${JSON.stringify(executable)} is not executable.`;
  return `${JSON.stringify(executable)} could not be started: ${messageOf(error)}.`;
}

/** The confined command, found by the pid that it reports. Null when it has ended already. */
function findInner(sandboxPid: number, reportedPid: number): ProcessIdentity | null {
  const row = treeOf(processTable(), ({ pid }) => pid === sandboxPid).findLast(({ pid }) => {
    return ownPidOf(pid) === reportedPid;
  });
  return (row && identify(row.pid)) ?? null;
}

function confinedStart(child: ChildProcess, group: ProcessGroup): Promise<ProcessGroup | undefined> {
  const report = child.stdio[3] as Readable;
  return new Promise<ProcessGroup | undefined>((resolve) => {
    report.once("data", (pid) => resolve({ ...group, inner: findInner(group.leader.pid, Number(String(pid))) }));
    report.on("close", () => resolve(undefined)).on("error", () => resolve(undefined));
  }).finally(() => report.destroy());
}

/** Starts a job's command in a process group of its own, with no stdin. Rejects with a message for the user. */
export async function spawnCommand(
  { argv, execution, cwd }: ProcessRecord,
  environment: Environment,
  confinement: CallerSandbox | undefined,
  output: number[],
): Promise<SpawnedCommand> {
  const words = execution === "argv" ? argv : [SHELLS[execution], "-c", ...argv];
  const withheld = execution === "argv" ? {} : { BASH_ENV: undefined, ENV: undefined };
  const env = { ...environment, ...withheld };
  const sandbox = confinement && sandboxWords(confinement);
  const [executable, ...args] = sandbox ? [...sandbox, "/bin/sh", "-c", CONFINED_START, cwd, ...words] : words;
  const stdio: StdioOptions = sandbox ? ["pipe", ...output, "pipe"] : ["ignore", ...output];
  try {
    const child = spawn(executable!, args, { cwd, env: { ...env, PWD: cwd }, stdio, detached: true });
    const exit = new Promise<Exit>((resolve) => child.on("exit", (exitCode, signal) => resolve({ exitCode, signal })));
    await once(child, "spawn");
    const variables = confinement?.variables;
    child.stdin?.on("error", () => {}).end(variables && changeOfVariables(env, { ...variables, ...withheld }));
    // A quick command has ended by now, and then has no start time that any process could match.
    const leader = identify(child.pid!) ?? { pid: child.pid!, startedAt: "" };
    const group = { leader, inner: null, boot: currentBoot() };
    return { group, exit, running: sandbox ? confinedStart(child, group) : Promise.resolve(group) };
  } catch (error) {
    throw new Error(explainSpawnFault(error, executable!, cwd));
  }
}
