import { basename } from "node:path";
import { runNamed } from "../../../jobs/workflow/run-named.ts";
import { latestAttempt } from "../../../journal/locate.ts";
import { type RunWorktree, worktreesNamed, worktreesOf } from "../../../run/worktrees.ts";

/** What the operands of a `worktrees` command choose. */
export interface Selection {
  runId: string;
  chosen: RunWorktree[];
  /** Those that only naming them would choose. */
  passedOver: RunWorktree[];
}

/** The named agent's worktrees; with no agent named, those that `byDefault` accepts. */
export async function select(
  [run, agent]: string[],
  byDefault: (worktree: RunWorktree) => boolean = () => true,
): Promise<Selection> {
  const directory = await runNamed(run!);
  const runId = basename(latestAttempt(directory));
  if (agent !== undefined) return { runId, chosen: worktreesNamed(directory, agent), passedOver: [] };
  const all = worktreesOf(directory);
  return { runId, chosen: all.filter(byDefault), passedOver: all.filter((worktree) => !byDefault(worktree)) };
}

/** Whether an agent finished its work, and no later attempt has replaced it. */
export function isFinished({ state }: RunWorktree): boolean {
  return state === "completed";
}

/** How records describe a worktree. */
export function describe({ agentId, label, state, attemptIndex, worktree }: RunWorktree): Record<string, unknown> {
  return { agentId, label, state, attemptIndex, path: worktree.path };
}

/** How plain lines name a worktree. */
export function title({ agentId, label, state }: RunWorktree): string {
  return `[worktrees] ${agentId ? `${agentId} ` : ""}${label} (${state})`;
}
