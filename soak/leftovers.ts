import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "../tests/support/scratch.ts";
import { commandOf } from "./processes.ts";
import type { Scene } from "./scene.ts";

const PATIENCE_MS = 30_000;

/** A half-written file, a lock, a job's staging directory. */
const TEMPORARY = /(\.tmp|\.lock|\/\.job[^/]*)$/;

/** Codex's sandbox and Claude Code each keep one such folder for a user, for good, however a run ends. */
const LASTING = /^(codex-bwrap-synthetic-mount-targets-\d+|cc-socks)$/;

/** It also leaves these empty mount points when it is killed: https://github.com/openai/codex/issues/31599 */
const MOUNT_POINT = /^\.(git|codex|agents|aws)$/;

/** Waits for `list` to give no process, and counts those that stay. */
export async function checkProcesses({ tally }: Scene, list: () => number[]): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; list().length && Date.now() < deadline;) await sleep(100);
  for (const pid of list()) tally.fault("processes left", commandOf(pid));
}

function pathsUnder(directory: string): string[] {
  return readdirSync(directory, { recursive: true, encoding: "utf8" }).map((name) => join(directory, name));
}

/** Looks through the temporary folder, the state root and the project, once nothing runs any more. */
export function checkFiles({ world, tally, keptWorktrees }: Scene): void {
  const lines = (...args: string[]): string[] => git(world.project, ...args).split("\n").filter(Boolean);
  const stored = [world.stateRoot, world.project].flatMap(pathsUnder);
  const worktrees = new Set([
    ...lines("worktree", "list").slice(1).map((line) => line.split(" ")[0]!),
    ...stored.filter((path) => /\/worktrees\/run_[^/]+\/agent_\d+$/.test(path)),
  ]);
  const temporary = readdirSync(world.env.TMPDIR!).filter((name) => !LASTING.test(name));
  if (temporary.some((name) => MOUNT_POINT.test(name))) tally.did("rounds in which Codex's sandbox left mount points");
  const left = [
    ...temporary.filter((name) => !MOUNT_POINT.test(name)).map((name) => `$TMPDIR/${name}`),
    ...stored.filter((path) => TEMPORARY.test(path)),
    ...lines("status", "--porcelain", "--ignored"),
    ...[...worktrees].filter((path) => !keptWorktrees.includes(path)),
  ];
  for (const path of left) tally.fault("temporary files left", path);
}
