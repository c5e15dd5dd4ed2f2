import { Buffer } from "node:buffer";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { git, gitLookup, type GitPlace, splitRecords } from "../../git/command.ts";
import { EXECUTABLE, REGULAR, type Version } from "../../git/raw-diff.ts";
import { readAttributes } from "../../git/repository.ts";
import * as scratch from "../../git/scratch-index.ts";
import { submodulePaths } from "../../git/status.ts";
import { findPendingFiles, listUntracked } from "../snapshot.ts";
import type { Worktree } from "./worktree.ts";

// A named pipe called `.gitignore` would block git for ever.
const READ_TIMEOUT_MS = 10 * 60_000;

/**
 * How git may look at a worktree. Its `.git` file is never consulted, and filters are off: the agent's `.gitattributes`
 * would choose them, and a filter with a relative path would be the agent's program.
 */
export async function distrustedPlace({ path, gitDirectory, repository }: Worktree): Promise<GitPlace> {
  const query = ["config", "-z", "--name-only", "--get-regexp", "^filter\\..*\\.(clean|smudge|process|required)$"];
  const filterSettings = splitRecords(await gitLookup({ directory: repository, gitDirectory }, query) ?? "");
  const config = [...filterSettings.map((name) => `${name}=`), "core.trustctime=true", "core.checkStat=default"];
  return { directory: path, gitDirectory, config, timeoutMs: READ_TIMEOUT_MS };
}

/** Replaces each nested repository in `untracked` by its files, so that work inside one is not lost. */
async function openNestedRepositories(index: scratch.ScratchIndex, untracked: string[]): Promise<string[]> {
  const nested = untracked.filter((path) => path.endsWith("/"));
  if (nested.length === 0) return untracked;
  // Git walks into any directory that has an entry in the index.
  const id = await git(index, ["hash-object", "--stdin"]);
  const placeholders = nested.map((directory) => `${directory}.ultracode-placeholder`);
  await scratch.setEntries(index, placeholders.map((path) => [path, { mode: REGULAR, id }]), "latin1");
  const files = await openNestedRepositories(index, await listUntracked(index, "latin1"));
  await scratch.removeEntries(index, placeholders, "latin1");
  return files;
}

/** Stores the files that the user's own attributes send through a filter, such as Git LFS, from the user's checkout. */
async function storeFiltered(worktree: Worktree, paths: string[]): Promise<Map<string, Version>> {
  const checkout = { directory: worktree.repository };
  const names = paths.map((path) => Buffer.from(path, "latin1").toString());
  const stored = new Map<string, Version>();
  for (const name of (await readAttributes(checkout, ["filter"], names)).keys()) {
    const file = join(worktree.path, name);
    const stats = unlessMissing(() => lstatSync(file));
    if (!stats?.isFile()) continue;
    const id = await git(checkout, ["hash-object", "-w", `--path=${name}`, "--", file]);
    stored.set(Buffer.from(name).toString("latin1"), { mode: stats.mode & 0o100 ? EXECUTABLE : REGULAR, id });
  }
  return stored;
}

/** Stores the worktree's files as they are now, ignored ones aside, and returns the tree id. */
export async function agentTree(worktree: Worktree): Promise<string> {
  return await scratch.withScratchIndex(await distrustedPlace(worktree), async (index) => {
    scratch.copyIndex(worktree.gitDirectory, index);
    const { modified, untracked } = await findPendingFiles(index);
    const paths = [...modified, ...await openNestedRepositories(index, untracked)];
    const filtered = await storeFiltered(worktree, paths);
    await scratch.addFiles(index, paths.filter((path) => !filtered.has(path)), "latin1");
    await scratch.setEntries(index, [...filtered], "latin1");
    return await git(index, ["write-tree"]);
  });
}

/** Submodules start as empty directories, and no tree can hold what is put in them. These are no longer empty. */
export async function touchedSubmodules({ path, gitDirectory, repository }: Worktree): Promise<string[]> {
  const submodules = await submodulePaths({ directory: repository, gitDirectory });
  return submodules.filter((name) => unlessMissing(() => readdirSync(join(path, name)))?.length);
}
