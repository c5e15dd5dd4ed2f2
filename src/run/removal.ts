import { realpathSync, rmSync } from "node:fs";
import { pathsIn } from "../base/paths.ts";
import { worktreeFolders } from "../journal/layout.ts";
import { isRunning, latestAttempt } from "../journal/locate.ts";
import { Damage, readJournal, readStart } from "../journal/reader.ts";
import { hasChanges, removeUnknownWorktrees, removeWorktree, type Worktree } from "../workspace/worktree/worktree.ts";

/** The worktrees in a run's directory. Undefined stands for one that the journal does not account for. */
function worktreesIn(directory: string): (Worktree | undefined)[] {
  const paths = worktreeFolders(directory).flatMap((folder) => pathsIn(folder)).map((path) => realpathSync(path));
  if (!paths.length) return [];
  const recorded = new Map<string, Worktree>();
  try {
    for (const entry of readJournal(directory)) {
      if (entry.kind === "workflow.agent.worktree") recorded.set(entry.worktree.path, entry.worktree);
    }
  } catch (error) {
    if (error instanceof Damage) return paths.map((path) => recorded.get(path));
    throw error;
  }
  // With a sound journal, an unrecorded worktree was being made when the run died, and no agent ever had it.
  return paths.flatMap((path) => recorded.get(path) ?? []);
}

/** Why a stored run must not be removed, if it must not. */
export async function whyRunIsKept(directory: string): Promise<string | undefined> {
  // A later attempt may be working in a worktree of this one.
  if (isRunning(latestAttempt(directory))) return "it is running";
  for (const worktree of worktreesIn(directory)) {
    if (!worktree) return "its journal is damaged, so its worktrees cannot be checked";
    if (await hasChanges(worktree)) return `the worktree ${worktree.path} has changes`;
  }
}

/** Deletes a stored run, and git's records of its worktrees. */
export async function removeRun(directory: string): Promise<void> {
  for (const worktree of worktreesIn(directory)) if (worktree) await removeWorktree(worktree);
  for (const folder of worktreeFolders(directory)) {
    if (pathsIn(folder).length) await removeUnknownWorktrees(readStart(directory).runtime.cwd, folder, []);
    rmSync(folder, { recursive: true, force: true });
  }
  rmSync(directory, { recursive: true, force: true });
}
