import { basename } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { agentsNamed } from "../base/names.ts";
import type { MadeWorktree } from "../journal/history.ts";
import { readLegacy } from "../journal/inherit.ts";
import { isRunning, latestAttempt } from "../journal/locate.ts";
import { readJournal } from "../journal/reader.ts";
import { worktreeExists } from "../workspace/worktree/worktree.ts";

/** A worktree of a run or of an attempt that it resumed, and what became of its agent. */
export interface RunWorktree extends MadeWorktree {
  /** Null when it is superseded: the latest attempt has no such agent. */
  agentId: string | null;
  state: "running" | "interrupted" | "completed" | "failed" | "superseded";
}

/** The worktrees that still exist, as the newest attempt sees them, in the order of its agents. */
export function worktreesOf(runDirectory: string): RunWorktree[] {
  const directory = latestAttempt(runDirectory);
  const unfinished = isRunning(directory) ? "running" : "interrupted";
  const agents = new Map<string, Pick<RunWorktree, "agentId" | "state" | "transcriptId">>();
  for (const entry of readJournal(directory)) {
    if (entry.kind === "workflow.agent.started") {
      agents.set(entry.agentCallKey, { agentId: entry.agentId, state: unfinished, transcriptId: entry.transcriptId });
    } else if (entry.kind === "workflow.agent.completed") agents.get(entry.agentCallKey)!.state = "completed";
    else if (entry.kind === "workflow.agent.failed") agents.get(entry.agentCallKey)!.state = "failed";
  }
  const made = readLegacy(directory).history.worktrees.filter(({ worktree }) => worktreeExists(worktree));
  const unowned = new Map(made.map((one) => [one.transcriptId, one]));
  const owned = [...agents.values()].flatMap((agent) => {
    const one = unowned.get(agent.transcriptId);
    return unowned.delete(agent.transcriptId) ? [{ ...one!, ...agent }] : [];
  });
  return [...owned, ...[...unowned.values()].map((one) => ({ ...one, agentId: null, state: "superseded" as const }))];
}

/** The worktrees of the agent with this id, number or label, or at this path. */
export function worktreesNamed(runDirectory: string, name: string): RunWorktree[] {
  const all = worktreesOf(runDirectory);
  const named = agentsNamed(name, all, (one) => one);
  const current = named.filter(({ state }) => state !== "superseded");
  const matches = [all.filter(({ worktree }) => worktree.path === name), current, named].find((list) => list.length);
  if (matches) return matches;
  throw invalidInput(`${basename(runDirectory)} has no worktree of ${JSON.stringify(name)}; see worktrees list.`);
}
