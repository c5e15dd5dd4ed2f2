// The worktrees of a stored run, and what each holds.
import { basename } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { agentsNamed, didYouMean } from "../../base/names.ts";
import type { RunState } from "../../journal/state.ts";
import { checkpointKey, type NamedWorktree } from "../../journal/worktrees.ts";
import { accountOf } from "../../view/account.ts";
import { readLanding } from "../../workspace/worktree/landed.ts";
import { type Checkpoint, type Worktree, worktreeExists } from "../../workspace/worktree/record.ts";
import { captureState } from "../../workspace/worktree/worktree.ts";
import type { WorktreeSummary } from "./records.ts";

/** One worktree, or one saved state of a named one. */
export interface Listed extends Omit<WorktreeSummary, "path"> {
  worktree: Worktree;
  /** What it holds. Undefined when its directory says, which may have more than the journal. */
  checkpoint: Checkpoint | undefined;
  /** The tree that the script left in a named one. */
  over?: string;
  message?: string;
  /** `apply` and `diff` take it without being told to. */
  isDefault: boolean;
}

function ownWorktrees(run: RunState, isLive: boolean): Listed[] {
  const owners = new Map(accountOf(run, isLive).agents.map((agent) => [agent.step.worktree, agent]));
  const listed = run.worktrees.flatMap((made): Listed[] => {
    const { worktree, label, attemptIndex, fate } = made;
    const { call, status = "superseded" as const } = owners.get(made) ?? {};
    const [landing, exists] = [readLanding(worktree), worktreeExists(worktree)];
    const isLanded = landing !== undefined && landing.how !== "dropped";
    if (!exists && !isLanded && (fate !== "ignored_only" || landing)) return [];
    return [{
      ...{ name: null, agentId: call?.agentId ?? null, label, attemptIndex, worktree },
      state: status === "queued" ? "running" : status,
      disposition: isLanded ? "applied" : exists ? "open" : "only_ignored",
      checkpoint: exists ? undefined : landing?.checkpoint ?? worktree.start,
      isDefault: status === "completed" && (exists || isLanded),
    }];
  });
  const number = ({ agentId }: Listed): number => Number(agentId?.slice("agent_".length) ?? Number.MAX_SAFE_INTEGER);
  return listed.sort((a, b) => number(a) - number(b));
}

function namedWorktree(run: RunState, name: string, named: NamedWorktree, isLive: boolean): Listed[] {
  const { worktree, attemptIndex, holder, onDisk, saved } = named;
  const progress = run.attempt.worktrees.get(name);
  const { verdict, message } = progress ?? {};
  const left = (progress ? progress.checkpoint ?? (verdict && progress.discarded) : onDisk) ?? worktree.start!;
  const landing = [readLanding(worktree)].find((one) => one?.over === left.tree);
  const isHeld = holder !== undefined && run.attempt.calls.has(holder.key);
  const readsDirectory = worktreeExists(worktree) &&
    (isHeld || (!holder && checkpointKey(onDisk) === checkpointKey(left)));
  const isAtWork = isLive && !run.attempt.end && (isHeld || !verdict);
  const state = !progress ? "superseded" : isAtWork ? "running" : isHeld ? "interrupted" : "completed";
  const isEmpty = !readsDirectory && left.tree === worktree.start!.tree;
  const shared = { agentId: null, attemptIndex, worktree };
  const own: Listed = {
    ...{ ...shared, name, label: name, state, message, over: left.tree },
    disposition: landing && landing.how !== "dropped" ? "applied" : verdict ?? (isEmpty ? "only_ignored" : "open"),
    checkpoint: readsDirectory ? undefined : landing?.how !== "dropped" && landing?.checkpoint || left,
    isDefault: state === "completed" && verdict === "kept",
  };
  return [
    ...landing?.how === "dropped" && !readsDirectory ? [] : [own],
    ...saved.flatMap((checkpoint, at): Listed[] => {
      const [label, copy] = [`${name}@${at + 1}`, { ...worktree, path: `${worktree.path}@${at + 1}` }];
      const how = readLanding(copy)?.how;
      const rest = { state: "superseded", disposition: how ? "applied" : "saved", isDefault: false } as const;
      return how === "dropped" ? [] : [{ ...shared, ...rest, name: label, label, worktree: copy, checkpoint }];
    }),
  ];
}

/** Named ones in the order in which the script first named them, and then those of single agents. */
export function listWorktrees(run: RunState, isLive: boolean): Listed[] {
  const names = [...new Set([...run.attempt.worktrees.keys(), ...run.namedWorktrees.keys()])];
  return [
    ...names.flatMap((name) =>
      run.namedWorktrees.has(name) ? namedWorktree(run, name, run.namedWorktrees.get(name)!, isLive) : []
    ),
    ...ownWorktrees(run, isLive),
  ];
}

/** Those with this name or path, or of the agent with this id, number or label. */
export function worktreesNamed(all: Listed[], name: string, directory: string): Listed[] {
  const ofAgent = agentsNamed(name, all, (one) => one);
  const exact = all.filter((one) => one.name === name || one.worktree.path === name);
  const matches = [exact, ofAgent.filter(({ state }) => state !== "superseded"), ofAgent].find((list) => list.length);
  if (matches) return matches;
  const hint = didYouMean(name, all.map(({ label }) => label));
  throw invalidInput(`${basename(directory)} has no worktree of ${JSON.stringify(name)}; see worktrees list.${hint}`);
}

/** The state that it holds. */
export async function checkpointOf({ checkpoint, worktree }: Listed): Promise<Checkpoint> {
  return checkpoint ?? await captureState(worktree);
}
