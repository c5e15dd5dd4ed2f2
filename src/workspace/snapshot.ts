import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import { findHidden } from "../confinement/hidden.ts";
import { git, gitBytes, type GitPlace, splitRecords } from "../git/command.ts";
import { rawDiff, SUBMODULE } from "../git/raw-diff.ts";
import { addFiles, copyIndex, removeEntries, type ScratchIndex, withScratchIndex } from "../git/scratch-index.ts";

/** Files that an index lacks or may have wrong. Names are `latin1`, so that any bytes survive the trip back to git. */
export interface PendingFiles {
  modified: string[];
  /** A nested repository appears as its directory, with a final `/`. */
  untracked: string[];
}

/** Untracked files that git does not ignore. */
export async function listUntracked(place: GitPlace, encoding: BufferEncoding): Promise<string[]> {
  return splitRecords((await gitBytes(place, ["ls-files", "-z", "--others", "--exclude-standard"])).toString(encoding));
}

/**
 * Drops deleted files from `index` and lists what is left to add. `git add -A` would do both, but it runs git inside
 * nested repositories, under their own settings.
 */
export async function findPendingFiles(index: ScratchIndex): Promise<PendingFiles> {
  const [changes, untracked] = await Promise.all([
    rawDiff(index, ["diff-files", "-0", "--ignore-submodules=dirty"], "latin1"),
    listUntracked(index, "latin1"),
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
  return { modified, untracked: removed.length ? await listUntracked(index, "latin1") : untracked };
}

/** Stores the user's working tree and returns its tree id. What is hidden, and nested repositories, stay out. */
export async function snapshotTree(checkout: GitPlace): Promise<string> {
  const [gitDirectory, hidden] = await Promise.all([
    git(checkout, ["rev-parse", "--absolute-git-dir"]),
    findHidden(checkout.directory),
  ]);
  const fileAt = (path: string): string => resolve(checkout.directory, Buffer.from(path, "latin1").toString());
  return await withScratchIndex(checkout, async (index) => {
    copyIndex(gitDirectory, index);
    const { modified, untracked } = await findPendingFiles(index);
    const wanted = untracked.filter((path) => !path.endsWith("/") && !hidden.has(fileAt(path)));
    await addFiles(index, [...modified.filter((path) => !hidden.covers(fileAt(path))), ...wanted], "latin1");
    return await git(index, ["write-tree"]);
  });
}

/** A commit of the working tree as it is: `head` itself when nothing differs, else a child of it on no branch. */
export async function snapshotCommit(checkout: GitPlace, head: string): Promise<string> {
  const [tree, headTree] = await Promise.all([snapshotTree(checkout), git(checkout, ["rev-parse", `${head}^{tree}`])]);
  if (tree === headTree) return head;
  const config = ["author", "committer"].flatMap((
    role,
  ) => [`${role}.name=ultracode`, `${role}.email=ultracode@invalid`]);
  const message = "Uncommitted work when this worktree was made";
  return await git({ ...checkout, config }, ["commit-tree", "--no-gpg-sign", "-p", head, "-m", message, tree]);
}
