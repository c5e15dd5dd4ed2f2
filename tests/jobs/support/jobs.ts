import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { identify } from "../../../src/base/process-identity.ts";
import { until } from "../../support/scratch.ts";
import { ACCEPT, jsonLines, ultracode, type World } from "../../support/world.ts";

export const THREAD = "thread-aaaaaaaa";

/** An environment in which jobs have an owner, and nothing is ever sent to it. */
export const ownedBy = (thread = THREAD) => ({
  CODEX_THREAD_ID: thread,
  CODEX_PROCESS_JOBS_CODEX_BIN: "/nonexistent/codex",
  CODEX_PROCESS_JOBS_NOTIFY_MAX_ATTEMPTS: "1",
  CODEX_PROCESS_JOBS_NOTIFY_IDLE_WATCH_MS: "0",
});

/** A shell line that waits until the file `go` is in the current directory. */
export const UNTIL_GO = "while [ ! -e go ]; do sleep 0.02; done";

export const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

/** Changes a stored JSON file in place. */
export function editJson(path: string, edit: (value: ReturnType<typeof readJson>) => void) {
  const value = readJson(path);
  edit(value);
  writeFileSync(path, JSON.stringify(value));
}

export const processDirectory = (world: World, id: string) => join(world.stateRoot, "processes", id);

/** Runs `process <args> --json`, which must succeed. */
export async function processCommand(world: World, [name, ...args]: string[], env?: Record<string, string>) {
  const output = await world.start(["process", name, "--json", ...args], { env }).done;
  assert.equal(output.code, 0, output.stderr);
  return output.json;
}

/** Starts a shell line, and gives its job, with a pid, once the command has been spawned. */
export async function startShell(world: World, line: string, flags: string[] = [], env?: Record<string, string>) {
  const { job } = await processCommand(world, ["start", "--posix-sh", ...flags, "--", line], env);
  const record = join(job.logs.stdout, "../../job.json");
  return { ...job, pid: (await until("the command runs", () => readJson(record).started)).group.leader.pid };
}

export async function endOf(world: World, id: string) {
  return (await processCommand(world, ["status", id, "--wait"])).job;
}

export function untilLogged(job: { logs: { stdout: string } }, text: string) {
  const read = () => existsSync(job.logs.stdout) ? readFileSync(job.logs.stdout, "utf8") : "";
  return until(`the job prints ${text}`, () => read().includes(text) && read());
}

export const untilGone = (pid: number) => until(`process ${pid} is gone`, () => !identify(pid));

export async function killHard(pid: number) {
  process.kill(pid, "SIGKILL");
  await untilGone(pid);
}

/** Everything under `root` that someone other than the user could open. */
export function exposedPaths(root: string) {
  return ["", ...readdirSync(root, { recursive: true }) as string[]].filter((name) => {
    const stats = statSync(join(root, name), { throwIfNoEntry: false });
    return stats && (stats.mode & 0o777) !== (stats.isDirectory() ? 0o700 : 0o600);
  });
}

/** Launches an inline script in the background, which must succeed. */
export async function launch(world: World, body: string, flags: string[] = [], env?: Record<string, string>) {
  const output = await world.start(["run", ACCEPT, "--script", ultracode(body), ...flags], { env }).done;
  assert.equal(output.code, 0, output.stderr);
  return output.json;
}

/** A script body that never ends, and needs no Codex. */
export const FOREVER = "await new Promise((resolve) => setTimeout(resolve, 1e9));";

export const eventsOf = (job: { progressPath: string }) => jsonLines(readFileSync(job.progressPath, "utf8"));

export function untilEvents(job: { progressPath: string }, name: string, count = 1) {
  return until(`${count} of ${name}`, () => eventsOf(job).filter(({ event }) => event === name).length >= count);
}

/** Asserts that `actual` has these fields, among others. */
export function assertHas(actual: Record<string, unknown>, expected: Record<string, unknown>) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}
