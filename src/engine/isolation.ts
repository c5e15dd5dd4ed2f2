import { join } from "node:path";
import { isRetryable } from "../base/errors.ts";
import { type Ending, isFailure } from "../journal/entries.ts";
import type { MadeWorktree } from "../journal/history.ts";
import type { Agent } from "./agent.ts";
import type { Context } from "./context.ts";

/** The worktree that an isolated agent works in. */
export type AgentWorktree = Pick<MadeWorktree, "worktree" | "attemptIndex">;

/** The worktree that the agent's transcript began in, or else a new one. */
export async function obtainWorktree(context: Context, agent: Agent): Promise<AgentWorktree | undefined> {
  const { worktrees, store, setup: { history, attemptIndex } } = context;
  if (!worktrees || !agent.profile.semanticOpts.isolation) return undefined;
  const earlier = history.worktrees.find(({ transcriptId }) => transcriptId === agent.transcriptId);
  if (earlier) return earlier;
  const worktree = await worktrees.create(join(store.files.worktrees, agent.ref.agentId));
  store.append("workflow.agent.worktree", { agentCallKey: agent.callKey, worktree });
  await store.sync();
  return { worktree, attemptIndex };
}

/** Reports the worktree of an agent that has ended, if it is to be kept. Otherwise returns what removes it. */
export async function settleWorktree(
  { worktrees, setup, tally }: Context,
  agent: Agent,
  { worktree, attemptIndex }: AgentWorktree,
  ending: Ending,
  hasWork: boolean,
): Promise<(() => Promise<void>) | undefined> {
  // When in doubt, keep it: it may hold paid work.
  const hasChanges = await worktrees!.hasChanges(worktree).catch(() => true);
  const isUnfinished = isFailure(ending) &&
    (isRetryable(ending.reason) || ending.overBudget || (hasWork && ending.reason !== "workflow_agent_skipped"));
  if (!hasChanges && !isUnfinished && setup.options.worktreeRetention === "remove-clean") {
    return () => worktrees!.remove(worktree).catch(() => tally.notice(`Could not remove ${worktree.path}.`));
  }
  const reason = hasChanges ? "changed" : isUnfinished ? "unfinished" : "preserve_all";
  agent.report.preservedWorktrees.push({ path: worktree.path, attemptIndex, reason });
}
