import type { Buffer } from "node:buffer";
import { UserError } from "../../base/errors.ts";
import { git, gitBytes } from "../../git/command.ts";
import { type RawChange, rawDiff, treeDiff, type Version } from "../../git/raw-diff.ts";
import { readAttributes } from "../../git/repository.ts";
import { byPath } from "../../git/status.ts";
import { agentTree, touchedSubmodules } from "./agent-tree.ts";
import { storePlace, type Worktree, worktreeExists } from "./record.ts";

/** One file that an agent changed. Paths start at the repository's top level. */
export type WorktreeChange =
  | { status: "added" | "modified" | "deleted"; path: string }
  | { status: "renamed"; path: string; oldPath: string };

/** The tree id of the agent's files. Rejects when the worktree is gone. */
async function requireAgentTree(worktree: Worktree): Promise<string> {
  if (!worktreeExists(worktree)) {
    throw new UserError(`The worktree ${worktree.path} is gone, or ${worktree.repository} no longer knows it.`);
  }
  return await agentTree(worktree);
}

/** What the agent changed since the worktree was made, ignored files aside. */
export async function listChanges(worktree: Worktree, tree?: string): Promise<WorktreeChange[]> {
  tree ??= await requireAgentTree(worktree);
  const files = await rawDiff(storePlace(worktree), treeDiff(worktree.base, tree));
  return [
    ...files.map(({ path, oldPath, before, after }): WorktreeChange => {
      if (path !== oldPath) return { status: "renamed", path, oldPath };
      return { status: !before ? "added" : !after ? "deleted" : "modified", path };
    }),
    ...(await touchedSubmodules(worktree)).map((path): WorktreeChange => ({ status: "modified", path })),
  ].sort(byPath);
}

/** The agent's changes as a patch for `git apply`. Bytes, because files need not be UTF-8. */
export async function diffWorktree(worktree: Worktree, tree?: string, { hasBinary = true } = {}): Promise<Buffer> {
  tree ??= await requireAgentTree(worktree);
  return await gitBytes(storePlace(worktree), [
    ...treeDiff(worktree.base, tree),
    "--patch",
    ...hasBinary ? ["--binary"] : [],
  ]);
}

/** The changes between two of a worktree's trees, as the user's filters, such as Git LFS or git-crypt, store the files. */
export async function filteredChanges(worktree: Worktree, from: string, to: string): Promise<RawChange[]> {
  const place = storePlace(worktree);
  const changes = await rawDiff(place, treeDiff(from, to));
  const filtered = await readAttributes(place, ["filter"], changes.flatMap(({ path, oldPath }) => [path, oldPath]));
  const cleaned = async (path: string, version: Version | undefined): Promise<Version | undefined> => {
    if (!filtered.has(path) || !version?.mode.startsWith("100")) return version;
    const content = await gitBytes(place, ["cat-file", "blob", version.id]);
    return { ...version, id: await git(place, ["hash-object", "-w", `--path=${path}`, "--stdin"], content) };
  };
  for (const change of changes) {
    change.after = await cleaned(change.path, change.after);
    if (worktree.store) change.before = await cleaned(change.oldPath, change.before);
  }
  return changes;
}
