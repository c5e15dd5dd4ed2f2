import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeAbandoned } from "../base/temporary.ts";
import type { Legacy } from "../journal/inherit.ts";
import { worktreeFolders } from "../journal/layout.ts";

/** Removes the files and worktrees that a killed attempt was making, and the clean worktrees that it had yet to remove. */
export async function removeLeftovers(directory: string, { start, history }: Legacy): Promise<void> {
  for (const runId of [start.runId, start.resumedFromRunId]) {
    if (runId) removeAbandoned(join(dirname(directory), runId));
  }
  const folders = worktreeFolders(directory).filter(existsSync);
  if (!history.worktrees.length && !folders.length) return;
  const { hasChanges, removeUnknownWorktrees, removeWorktree } = await import("../workspace/worktree/worktree.ts");
  const own = history.worktrees.filter(({ attemptIndex }) => attemptIndex === start.attemptIndex);
  const known = own.map(({ worktree }) => worktree.path);
  for (const folder of folders) await removeUnknownWorktrees(start.runtime.cwd, folder, known);

  const unkept = new Set(
    history.calls.filter(({ ending, agent }) => ending && agent?.report?.preservedWorktrees.length === 0)
      .map(({ agent }) => agent!.transcriptId),
  );
  for (const { worktree, transcriptId } of history.worktrees) {
    if (unkept.has(transcriptId) && !await hasChanges(worktree)) await removeWorktree(worktree);
  }
}
