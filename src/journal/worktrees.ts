// The part of the fold that follows named worktrees: what the script has made of each, and what its directory holds.
import type { Checkpoint, Worktree } from "../workspace/worktree/record.ts";
import type { Fact } from "./entries.ts";
import type { RunState, Step } from "./state.ts";

/** A named worktree, through every attempt. */
export interface NamedWorktree {
  worktree: Worktree;
  attemptIndex: number;
  /** The key of every state that the journal has. */
  known: Set<string>;
  /** The last of those that its directory had. */
  onDisk: Checkpoint;
  /** The step whose unfinished work lies in its directory. */
  holder?: Step;
  /** States that no finished step made, which were found there before a restore. */
  saved: Checkpoint[];
}

/** Where one attempt's script has got with a named worktree. */
export interface WorktreeProgress {
  /** Undefined at its base. */
  checkpoint?: Checkpoint;
  verdict?: "kept" | "discarded";
  message?: string;
  /** What it held when it was discarded. */
  discarded?: Checkpoint;
}

/** The same for equal states. */
export function checkpointKey({ tree, refs }: Checkpoint): string {
  return tree + refs;
}

/** The tree that the next step in this worktree starts from, as its identity has it: null for the base. */
export function currentTree({ attempt, namedWorktrees }: RunState, name: string): string | null {
  const tree = attempt.worktrees.get(name)?.checkpoint?.tree;
  return tree === undefined || tree === namedWorktrees.get(name)?.worktree.start?.tree ? null : tree;
}

/** An interrupted step whose directory is put to other use has nothing left to carry on from. */
function dropHolder(named: NamedWorktree, next?: Step): void {
  const { holder } = named;
  if (holder && holder !== next) {
    Object.assign(holder, { transcriptId: undefined, checkpoint: undefined, hasWork: false });
  }
  named.holder = undefined;
}

/** A worktree has got its base, or its directory is about to be restored or removed. */
export function followWorktree(run: RunState, fact: Fact<"workflow.worktree.made" | "workflow.worktree.left">): void {
  if (fact.kind === "workflow.worktree.made") {
    const [worktree, { attemptIndex }] = [{ ...fact.worktree }, run.attempt.start];
    const onDisk = worktree.start!;
    run.namedWorktrees.set(fact.name, {
      worktree,
      attemptIndex,
      known: new Set([checkpointKey(onDisk)]),
      onDisk,
      saved: [],
    });
    return;
  }
  const named = run.namedWorktrees.get(fact.name);
  if (named) dropHolder(named);
  if (named && fact.saved) named.known.add(checkpointKey(named.saved[named.saved.push(fact.saved) - 1]!));
}

/** A step begins. Returns whether it may change its worktree. */
export function enterWorktree(run: RunState, step: Step): boolean {
  const named = step.place && run.namedWorktrees.get(step.place.name);
  if (!named || (step.place!.action !== "write" && step.place!.action !== "read")) return false;
  dropHolder(named, step);
  named.onDisk = step.checkpoint ?? run.attempt.worktrees.get(step.place!.name)!.checkpoint ?? named.worktree.start!;
  if (step.place!.action === "write") named.holder = step;
  return named.holder === step;
}

/** A step has left its worktree in this state. */
export function leaveWorktree(run: RunState, step: Step, checkpoint: Checkpoint): void {
  const named = step.place && run.namedWorktrees.get(step.place.name);
  step.checkpoint = checkpoint;
  named?.known.add(checkpointKey(checkpoint));
  if (named) Object.assign(named, { onDisk: checkpoint, holder: undefined });
}

/** The script has got the ending of a step, live or replayed. */
export function advanceWorktree(run: RunState, { place, checkpoint }: Step): void {
  const progress = run.attempt.worktrees.get(place!.name)!;
  const { name, action, message } = place!;
  if (action === "keep") Object.assign(progress, { verdict: "kept", message });
  else if (action === "discard") {
    Object.assign(progress, {
      verdict: "discarded",
      discarded: progress.checkpoint ?? progress.discarded,
      checkpoint: undefined,
    });
  } else if (checkpoint) {
    const before = currentTree(run, name);
    progress.checkpoint = checkpoint;
    // What was judged is no longer what it holds.
    if (currentTree(run, name) !== before) Object.assign(progress, { verdict: undefined, message: undefined });
  }
}
