import { realpathSync, renameSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { pathsIn } from "../../base/paths.ts";
import { removeTree } from "../../base/temporary.ts";
import { besideWorktree } from "../../confinement/worktree.ts";
import { git, GitError } from "../../git/command.ts";
import { pathInRecord, type Worktree } from "./record.ts";

/** Deletes the worktree's directory, whatever it holds. Finishes a removal that was cut short. */
export async function removeWorktree({ path, gitDirectory }: Pick<Worktree, "path" | "gitDirectory">): Promise<void> {
  // Out of the way in one step: half a worktree would read as one whose agent deleted files.
  const doomed = besideWorktree(path, "tmp");
  await removeTree(doomed);
  unlessMissing(() => renameSync(path, doomed));
  if (pathInRecord(gitDirectory) === path) await removeTree(gitDirectory);
  await Promise.all([doomed, besideWorktree(path, "stores"), besideWorktree(path, "own")].map(removeTree));
}

async function recordsOf(directory: string): Promise<string[]> {
  try {
    return pathsIn(resolve(directory, await git({ directory }, ["rev-parse", "--git-path", "worktrees"])));
  } catch (error) {
    if (error instanceof GitError) return [];
    throw error;
  }
}

/** Deletes what a killed run had begun to make in `parent`: every worktree of `cwd` there but the `known` ones. */
export async function removeUnknownWorktrees(cwd: string, parent: string, known: string[]): Promise<void> {
  const realParent = unlessMissing(() => realpathSync(parent));
  if (!realParent) return;
  // By name, so that a state root that has been moved still knows its own.
  const names = new Set(known.map((path) => join(realParent, basename(path))));
  const isUnknown = (path = ""): boolean => dirname(path) === realParent && !names.has(path);
  for (const record of await recordsOf(cwd)) if (isUnknown(pathInRecord(record))) await removeTree(record);
  for (const path of pathsIn(realParent).filter(isUnknown)) await removeWorktree({ path, gitDirectory: realParent });
}
