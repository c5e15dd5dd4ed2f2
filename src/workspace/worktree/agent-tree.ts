import { readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { git } from "../../git/command.ts";
import { REGULAR } from "../../git/raw-diff.ts";
import * as scratch from "../../git/scratch-index.ts";
import { submodulePaths } from "../../git/status.ts";
import { addReadable, findPendingFiles, listUntracked } from "../snapshot.ts";
import { distrustedPlace, ownFiles, type Worktree } from "./record.ts";

/** Replaces each nested repository in `untracked` by its files, so that work inside one is not lost. */
async function openNestedRepositories(
  index: scratch.ScratchIndex,
  untracked: string[],
  exclude?: string,
): Promise<string[]> {
  const nested = untracked.filter((path) => path.endsWith("/"));
  if (nested.length === 0) return untracked;
  // Git walks into any directory that has an entry in the index.
  const id = await git(index, ["hash-object", "--stdin"]);
  const placeholders = nested.map((directory) => `${directory}.ultracode-placeholder`);
  await scratch.setEntries(index, placeholders.map((path) => [path, { mode: REGULAR, id }]), "latin1");
  const files = await openNestedRepositories(index, await listUntracked(index, "latin1", exclude), exclude);
  await scratch.removeEntries(index, placeholders, "latin1");
  return files;
}

/** Stores the worktree's files as they are now, ignored and copied ones aside, and returns the tree id. */
export async function agentTree(worktree: Worktree, notice?: (message: string) => void): Promise<string> {
  const place = await distrustedPlace(worktree);
  const exclude = worktree.store && ownFiles(worktree.path).exclude;
  return await scratch.withScratchIndex(place, async (index) => {
    scratch.copyIndex(place.indexFile, index.indexFile);
    const { modified, untracked } = await findPendingFiles(index, exclude);
    await addReadable(index, [...modified, ...await openNestedRepositories(index, untracked, exclude)], notice);
    return await git(index, ["write-tree"]);
  });
}

/** In a worktree of version 0.1.0, submodules began empty and could be written. No tree holds what was put in these. */
export async function touchedSubmodules({ path, gitDirectory, repository, store }: Worktree): Promise<string[]> {
  const submodules = store || !unlessMissing(() => readdirSync(path))
    ? []
    : await submodulePaths({ directory: repository, gitDirectory });
  return submodules.filter((name) => unlessMissing(() => readdirSync(join(path, name)))?.length);
}
