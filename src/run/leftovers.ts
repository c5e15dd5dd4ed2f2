import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { removeAbandoned } from "../base/abandoned.ts";
import type { Legacy } from "../journal/inherit.ts";
import { runFiles } from "../journal/layout.ts";

/** Removes the files and worktrees that a killed attempt was making, and the clean worktrees that it had yet to remove. */
export async function removeLeftovers(directory: string, { start, history }: Legacy): Promise<void> {
  for (const runId of [start.runId, start.resumedFromRunId]) {
    if (runId) removeAbandoned(join(dirname(directory), runId));
  }
  const parent = runFiles(directory).worktrees;
  if (!history.worktrees.length && !existsSync(parent)) return;
  const { hasChanges, removeUnknownWorktrees, removeWorktree } = await import("../workspace/worktree.ts");
  const own = history.worktrees.filter(({ attemptIndex }) => attemptIndex === start.attemptIndex);
  await removeUnknownWorktrees(start.runtime.cwd, parent, own.map(({ worktree }) => worktree.path));

  const unkept = new Set(
    history.calls.filter(({ ending, agent }) => ending && agent?.report?.preservedWorktrees.length === 0)
      .map(({ agent }) => agent!.transcriptId),
  );
  for (const { worktree, transcriptId } of history.worktrees) {
    if (unkept.has(transcriptId) && !await hasChanges(worktree)) await removeWorktree(worktree);
  }
}
