import { Buffer } from "node:buffer";
import { accessSync, constants, existsSync, lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasCode } from "../base/errors.ts";
import { findHidden } from "../confinement/hidden.ts";
import { git, gitBytes, type GitPlace, splitRecords } from "../git/command.ts";
import { rawDiff, SUBMODULE } from "../git/raw-diff.ts";
import { readAttributes } from "../git/repository.ts";
import { addFiles, copyIndex, removeEntries, type ScratchIndex, withScratchIndex } from "../git/scratch-index.ts";

/** Files that an index lacks or may have wrong. Names are `latin1`, so that any bytes survive the trip back to git. */
export interface PendingFiles {
  modified: string[];
  /** A nested repository appears as its directory, with a final `/`. */
  untracked: string[];
}

/** Untracked files that git does not ignore. */
export async function listUntracked(
  place: GitPlace,
  encoding: BufferEncoding,
  excludeFile?: string,
): Promise<string[]> {
  const more = excludeFile ? [`--exclude-from=${excludeFile}`] : [];
  return splitRecords(
    (await gitBytes(place, ["ls-files", "-z", "--others", "--exclude-standard", ...more])).toString(encoding),
  );
}

/**
 * Drops deleted files from `index` and lists what is left to add. `git add -A` would do both, but it runs git inside
 * nested repositories, under their own settings.
 */
export async function findPendingFiles(index: ScratchIndex, excludeFile?: string): Promise<PendingFiles> {
  const [changes, untracked] = await Promise.all([
    rawDiff(index, ["diff-files", "-0", "--ignore-submodules=dirty"], "latin1"),
    listUntracked(index, "latin1", excludeFile),
  ]);
  const [modified, deleted, replaced]: [string[], string[], string[]] = [[], [], []];
  for (const { path, before, after } of changes) {
    if (!after) deleted.push(path);
    else if (after.mode !== SUBMODULE) modified.push(path);
    else if (before && before.mode !== SUBMODULE) replaced.push(path);
  }
  const removed = [...deleted, ...replaced];
  await removeEntries(index, removed, "latin1");
  // A repository that took the place of a file is listed only once that file's entry is gone.
  return { modified, untracked: removed.length ? await listUntracked(index, "latin1", excludeFile) : untracked };
}

/** What is said of a file that a worktree goes without. */
export function unreadableNotice(path: string): string {
  return `${JSON.stringify(path)} cannot be read, so it is left out of worktrees.`;
}

/** Stores those of these files that can be read. Git would give up at the first that cannot. */
export function addReadable(index: ScratchIndex, paths: string[], notice?: (message: string) => void): Promise<void> {
  const isReadable = (path: string): boolean => {
    const file = Buffer.concat([Buffer.from(`${index.directory}/`), Buffer.from(path, "latin1")]);
    try {
      accessSync(file, constants.R_OK);
    } catch (error) {
      // Deno takes only names that are UTF-8, and git stores a link without following it.
      if (!hasCode(error, "EACCES") || lstatSync(file).isSymbolicLink()) return true;
      return notice?.(unreadableNotice(Buffer.from(path, "latin1").toString())), false;
    }
    return true;
  };
  return addFiles(index, paths.filter(isReadable), "latin1");
}

/** Replaces what filters such as Git LFS have made of files by the files themselves. The place has filters off. */
async function storeUnfiltered(index: ScratchIndex, isWanted: (path: string) => boolean): Promise<void> {
  const filtered = await readAttributes(index, ["filter"], splitRecords(await git(index, ["ls-files", "-z"])));
  const paths = [...filtered.keys()].filter((path) => existsSync(join(index.directory, path)) && isWanted(path));
  await removeEntries(index, paths, "utf8");
  await addFiles(index, paths, "utf8");
}

/** Stores the user's working tree and returns its tree id. What is hidden, and nested repositories, stay out. */
export async function snapshotTree(
  checkout: GitPlace,
  { isRaw, notice }: { isRaw?: boolean; notice?(message: string): void } = {},
): Promise<string> {
  const hiding = findHidden(checkout.directory);
  const gitDirectory = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const fileAt = (path: string): string => resolve(checkout.directory, Buffer.from(path, "latin1").toString());
  return await withScratchIndex(checkout, async (index) => {
    copyIndex(join(gitDirectory, "index"), index.indexFile);
    const [{ modified, untracked }, hidden] = await Promise.all([findPendingFiles(index), hiding]);
    const wanted = untracked.filter((path) => !path.endsWith("/") && !hidden.has(fileAt(path)));
    await addReadable(index, [...modified.filter((path) => !hidden.covers(fileAt(path))), ...wanted], notice);
    if (isRaw) await storeUnfiltered(index, (path) => !hidden.covers(join(checkout.directory, path)));
    return await git(index, ["write-tree"]);
  });
}
