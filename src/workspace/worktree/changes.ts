import type { Buffer } from "node:buffer";
import { UserError } from "../../base/errors.ts";
import { gitBytes } from "../../git/command.ts";
import { rawDiff, treeDiff } from "../../git/raw-diff.ts";
import { byPath } from "../../git/status.ts";
import { agentTree, touchedSubmodules } from "./agent-tree.ts";
import { type Worktree, worktreeExists } from "./worktree.ts";

/** One file that an agent changed. Paths start at the repository's top level. */
export type WorktreeChange =
  | { status: "added" | "modified" | "deleted"; path: string }
  | { status: "renamed"; path: string; oldPath: string };

/** The tree id of the agent's files. Rejects when the worktree is gone. */
export async function requireAgentTree(worktree: Worktree): Promise<string> {
  if (!worktreeExists(worktree)) {
    throw new UserError(`The worktree ${worktree.path} is gone, or ${worktree.repository} no longer knows it.`);
  }
  return await agentTree(worktree);
}

/** What the agent changed since the worktree was made, ignored files aside. */
export async function listChanges(worktree: Worktree): Promise<WorktreeChange[]> {
  const tree = await requireAgentTree(worktree);
  const files = await rawDiff({ directory: worktree.repository }, treeDiff(worktree.base, tree));
  return [
    ...files.map(({ path, oldPath, before, after }): WorktreeChange => {
      if (path !== oldPath) return { status: "renamed", path, oldPath };
      return { status: !before ? "added" : !after ? "deleted" : "modified", path };
    }),
    ...(await touchedSubmodules(worktree)).map((path): WorktreeChange => ({ status: "modified", path })),
  ].sort(byPath);
}

/** The agent's changes as a patch for `git apply`. Bytes, because files need not be UTF-8. */
export async function diffWorktree(worktree: Worktree): Promise<Buffer> {
  const tree = await requireAgentTree(worktree);
  return await gitBytes({ directory: worktree.repository }, [...treeDiff(worktree.base, tree), "--patch", "--binary"]);
}
