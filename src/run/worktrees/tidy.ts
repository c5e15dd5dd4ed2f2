// The worktrees that a stored run has left over, and removing a run with them.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { pathsIn } from "../../base/paths.ts";
import { unlessDamaged } from "../../base/stored-file.ts";
import { removeTree } from "../../base/temporary.ts";
import { isRunning } from "../../journal/attempts.ts";
import { objectStoreOf, worktreeFolders } from "../../journal/layout.ts";
import { readRun, readStart } from "../../journal/reader.ts";
import type { RunState, RunWorktree } from "../../journal/state.ts";
import { agentTree } from "../../workspace/worktree/agent-tree.ts";
import { readLanding } from "../../workspace/worktree/landed.ts";
import { startTree, type Worktree, worktreeExists } from "../../workspace/worktree/record.ts";
import { removeUnknownWorktrees, removeWorktree } from "../../workspace/worktree/removal.ts";
import { contentsOf } from "../../workspace/worktree/worktree.ts";
import { checkpointOf, listWorktrees } from "./listing.ts";

/** The worktrees of a run that are still there. */
export function existingWorktrees({ worktrees }: RunState): RunWorktree[] {
  return worktrees.filter(({ worktree }) => worktreeExists(worktree));
}

/** Removes the worktrees that a killed attempt was making, and the clean ones that it had yet to remove. */
export async function tidyWorktrees(run: RunState, cwd: string): Promise<void> {
  const own = [...run.worktrees, ...run.namedWorktrees.values()].filter(({ attemptIndex }) =>
    attemptIndex === run.attempt.start.attemptIndex
  );
  for (const folder of worktreeFolders(run.directories[0]!)) {
    await removeUnknownWorktrees(cwd, folder, own.map(({ worktree }) => worktree.path));
  }
  for (const { worktree, fate } of run.worktrees) {
    if (
      (fate === "removed" || fate === "ignored_only") && worktreeExists(worktree) &&
      await contentsOf(worktree) !== "changes"
    ) await removeWorktree(worktree);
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
      const isApplied = !worktree.store &&
        readLanding(worktree)?.appliedTree === await agentTree(worktree).catch(() => "");
      if (!isApplied && await contentsOf(worktree) === "changes") return `the worktree ${worktree.path} has changes`;
    }
  }
  const run = existsSync(objectStoreOf(attempts[0]!)) ? unlessDamaged(() => readRun(attempts.at(-1)!)) : null;
  if (run === undefined) return "its journal is damaged, so its worktrees cannot be checked";
  for (const one of run ? listWorktrees(run, false).filter(({ name }) => name) : []) {
    const { disposition, checkpoint, worktree } = one;
    if (disposition === "discarded" || (disposition === "applied" && checkpoint)) continue;
    const { tree } = await checkpointOf(one).catch(() => ({ tree: "" }));
    if (![await startTree(worktree), readLanding(worktree)?.checkpoint.tree].includes(tree)) {
      return `the worktree ${one.label} has changes`;
    }
  }
}

/** Deletes the newest attempt of a run, and git's records of its worktrees. */
export async function removeAttempt(directory: string): Promise<void> {
  for (const worktree of worktreesIn(directory, directory) ?? []) await removeWorktree(worktree);
  for (const folder of worktreeFolders(directory).filter(existsSync)) {
    if (pathsIn(folder).length) await removeUnknownWorktrees(readStart(directory).runtime.cwd, folder, []);
    await removeTree(folder);
  }
  rmSync(directory, { recursive: true, force: true });
}
