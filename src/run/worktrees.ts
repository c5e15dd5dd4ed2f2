// The worktrees of a stored run: which there are, which are left over, and removing a run with them.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { agentsNamed } from "../base/names.ts";
import { pathsIn } from "../base/paths.ts";
import { unlessDamaged } from "../base/stored-file.ts";
import { isRunning } from "../journal/attempts.ts";
import { worktreeFolders } from "../journal/layout.ts";
import { readRun, readStart } from "../journal/reader.ts";
import type { RunState, RunWorktree } from "../journal/state.ts";
import { accountOf, type AgentStatus } from "../view/account.ts";
import {
  hasChanges,
  removeUnknownWorktrees,
  removeWorktree,
  type Worktree,
  worktreeExists,
} from "../workspace/worktree/worktree.ts";

/** A worktree of a run, and what became of its agent. */
export interface AgentWorktree extends RunWorktree {
  /** Null when it is superseded: the newest attempt has no such agent. */
  agentId: string | null;
  state: Exclude<AgentStatus, "queued"> | "superseded";
}

/** The worktrees of a run that are still there. */
export function existingWorktrees({ worktrees }: RunState): RunWorktree[] {
  return worktrees.filter(({ worktree }) => worktreeExists(worktree));
}

/** The same, as the attempt in `directory` sees them, in the order of its agents. */
export function worktreesOf(directory: string): AgentWorktree[] {
  const isLive = isRunning(directory);
  const run = readRun(directory);
  const unowned = new Set(existingWorktrees(run));
  const owned = accountOf(run, isLive).agents.flatMap(({ step: { worktree }, call: { agentId }, status }) =>
    unowned.delete(worktree!) ? { ...worktree!, agentId, state: status === "queued" ? "running" as const : status } : []
  );
  return [...owned, ...[...unowned].map((one) => ({ ...one, agentId: null, state: "superseded" as const }))];
}

/** The worktrees of the agent with this id, number or label, or at this path. */
export function worktreesNamed(directory: string, name: string): AgentWorktree[] {
  const all = worktreesOf(directory);
  const named = agentsNamed(name, all, (one) => one);
  const current = named.filter(({ state }) => state !== "superseded");
  const matches = [all.filter(({ worktree }) => worktree.path === name), current, named].find((list) => list.length);
  if (matches) return matches;
  throw invalidInput(`${basename(directory)} has no worktree of ${JSON.stringify(name)}; see worktrees list.`);
}

/** Removes the worktrees that a killed attempt was making, and the clean ones that it had yet to remove. */
export async function tidyWorktrees(run: RunState, cwd: string): Promise<void> {
  const own = run.worktrees.filter(({ attemptIndex }) => attemptIndex === run.attempt.start.attemptIndex);
  for (const folder of worktreeFolders(run.directories[0]!)) {
    await removeUnknownWorktrees(cwd, folder, own.map(({ worktree }) => worktree.path));
  }
  for (const { worktree, fate } of run.worktrees) {
    if (fate === "removed" && !await hasChanges(worktree)) await removeWorktree(worktree);
  }
}

/** The worktrees in an attempt's folders. Undefined when there are some, and `newest` cannot say what they are. */
function worktreesIn(directory: string, newest: string): Worktree[] | undefined {
  const paths = worktreeFolders(directory).flatMap((folder) => pathsIn(folder)).map((path) => realpathSync(path));
  const recorded = paths.length ? unlessDamaged(() => readRun(newest))?.worktrees : [];
  // By name, so that a state root that has been moved still knows its own. One that a sound journal lacks was being
  // made when the run died, and no agent ever had it.
  const own = recorded?.map(({ worktree }) => worktree).filter(({ path }) => path.includes(basename(directory)));
  return own?.flatMap((worktree) =>
    paths.filter((path) => basename(path) === basename(worktree.path)).map((path) => ({ ...worktree, path }))
  );
}

/** Why the run with these attempts, oldest first, must not be removed, if it must not. */
export async function whyRunIsKept(attempts: string[]): Promise<string | undefined> {
  if (attempts.some(isRunning)) return "it is running";
  for (const attempt of attempts) {
    const worktrees = worktreesIn(attempt, attempts.at(-1)!);
    if (!worktrees) return "its journal is damaged, so its worktrees cannot be checked";
    for (const worktree of worktrees) {
      if (await hasChanges(worktree)) return `the worktree ${worktree.path} has changes`;
    }
  }
}

/** Deletes the newest attempt of a run, and git's records of its worktrees. */
export async function removeAttempt(directory: string): Promise<void> {
  for (const worktree of worktreesIn(directory, directory) ?? []) await removeWorktree(worktree);
  for (const folder of worktreeFolders(directory).filter(existsSync)) {
    if (pathsIn(folder).length) await removeUnknownWorktrees(readStart(directory).runtime.cwd, folder, []);
    rmSync(folder, { recursive: true, force: true });
  }
  rmSync(directory, { recursive: true, force: true });
}
