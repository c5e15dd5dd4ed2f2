// What a user can do with the worktrees of a stored run. Each takes the directory of any attempt, and some names.
import { basename } from "node:path";
import { pick } from "../../base/collections.ts";
import { invalidInput, UserError } from "../../base/errors.ts";
import { PRODUCT } from "../../base/product.ts";
import { shellCommand, slugOf } from "../../base/text.ts";
import { isRunning, lineageOf } from "../../journal/attempts.ts";
import { readRun } from "../../journal/reader.ts";
import { touchedSubmodules } from "../../workspace/worktree/agent-tree.ts";
import { submoduleConflict } from "../../workspace/worktree/apply-plan.ts";
import { applyWorktree } from "../../workspace/worktree/apply.ts";
import { diffWorktree, listChanges } from "../../workspace/worktree/changes.ts";
import { type CommitResult, isOnHead, landOnBranch, landOnHead } from "../../workspace/worktree/commits.ts";
import { readLanding, writeLanding } from "../../workspace/worktree/landed.ts";
import { withoutWriting, type Worktree, worktreeExists } from "../../workspace/worktree/record.ts";
import { removeWorktree } from "../../workspace/worktree/removal.ts";
import { checkpointOf, type Listed, listWorktrees, worktreesNamed } from "./listing.ts";
import type {
  Landed,
  LandingOptions,
  WorktreeApplyRecord,
  WorktreeDropRecord,
  WorktreeListRecord,
  WorktreeSummary,
} from "./records.ts";

interface Selection {
  runId: string;
  workflowName: string;
  isLive: boolean;
  all: Listed[];
  chosen: Listed[];
  /** Those with work that only naming them would choose. */
  passedOver: Listed[];
}

/** The named ones, in the run's order; with no names, those that `byDefault` accepts. */
function select(attempt: string, names: string[], byDefault: (one: Listed) => boolean = () => true): Selection {
  const directory = lineageOf(attempt).newest;
  const [isLive, run] = [isRunning(directory), readRun(directory)];
  const all = listWorktrees(run, isLive);
  const named = new Set(names.flatMap((name) => worktreesNamed(all, name, directory)));
  const chosen = all.filter((one) => names.length ? named.has(one) : byDefault(one));
  const passedOver = names.length ? [] : all.filter((one) => !byDefault(one) && one.disposition !== "only_ignored");
  return { runId: basename(directory), workflowName: run.attempt.start.workflowName, isLive, all, chosen, passedOver };
}

function summaryOf(one: Listed): WorktreeSummary {
  const path = worktreeExists(one.worktree) ? one.worktree.path : null;
  return { ...pick(one, "name", "agentId", "label", "state", "disposition", "attemptIndex"), path };
}

/** Reads it, and writes nothing but temporary files. */
function read<T>(
  { worktree, checkpoint }: Listed,
  reader: (worktree: Worktree, tree?: string) => Promise<T>,
): Promise<T> {
  return checkpoint ? reader(worktree, checkpoint.tree) : withoutWriting(worktree, reader);
}

/** The checkouts that the run's worktrees were made from. */
export function repositoriesOf(attempt: string): string[] {
  return [...new Set(select(attempt, []).all.map(({ worktree }) => worktree.repository))];
}

/** The worktrees, and what changed in each. */
export async function describeWorktrees(attempt: string, names: string[]): Promise<WorktreeListRecord> {
  const { runId, chosen } = select(attempt, names);
  const worktrees = [];
  for (const one of chosen) {
    worktrees.push({ ...summaryOf(one), changes: await read(one, listChanges) });
  }
  return { kind: "ultracode.workflow.worktrees", version: 1, runId, count: worktrees.length, worktrees };
}

/** The patch of each. One that only naming it would choose has none. */
export async function* patchesOf(attempt: string, names: string[]): AsyncGenerator<[WorktreeSummary, Uint8Array?]> {
  const { chosen, passedOver } = select(attempt, names, (one) => one.isDefault);
  for (const one of chosen) yield [summaryOf(one), await read(one, diffWorktree)];
  for (const one of passedOver) yield [summaryOf(one)];
}

/** Deletes their directories, with any changes in them, and no longer lists them. */
export async function dropWorktrees(attempt: string, names: string[]): Promise<WorktreeDropRecord> {
  const { runId, chosen, isLive } = select(attempt, names);
  const running = chosen.find(({ state, name }) => state === "running" || (isLive && name));
  if (running) {
    throw new UserError(
      `${running.agentId ?? running.label} is still working, so nothing was dropped. Cancel the run first.`,
    );
  }
  const dropped = chosen.map(summaryOf);
  for (const { worktree, over } of chosen) {
    writeLanding(worktree, { how: "dropped", checkpoint: { tree: over ?? "", refs: "" }, over });
    await removeWorktree(worktree);
  }
  return { kind: "ultracode.workflow.worktrees.drop", version: 1, runId, dropped };
}

function branchFor(one: Listed, prefix: string, all: Listed[]): string {
  const nameOf = ({ name, label }: Listed): string => slugOf(name ?? label);
  const place = all.filter((other) => nameOf(other) === nameOf(one)).indexOf(one);
  return `${prefix}${/[\p{L}\p{N}]$/u.test(prefix) ? "/" : ""}${nameOf(one)}${place ? `-${place + 1}` : ""}`;
}

async function land(
  one: Listed,
  { commit, branch }: LandingOptions,
  selection: Selection,
  merge: typeof applyWorktree,
): Promise<CommitResult> {
  const { worktree, message, label, over } = one;
  const [checkpoint, earlier] = [await checkpointOf(one), readLanding(worktree)];
  const wasApplied = earlier?.appliedTree === checkpoint.tree;
  if (
    commit && earlier?.how === "committed" && wasApplied && earlier.commit && await isOnHead(worktree, earlier.commit)
  ) {
    return { status: "unchanged", paths: [] };
  }
  const conflicts = (await touchedSubmodules(worktree)).map(submoduleConflict);
  const delivery = {
    worktree,
    checkpoint,
    message,
    defaultMessage: `${label}\n\nMade by the workflow ${selection.workflowName}.`,
  };
  const result: CommitResult = !commit && branch === undefined
    ? await merge(worktree, checkpoint.tree, wasApplied)
    : conflicts.length
    ? { status: "conflict", conflicts }
    : await (commit
      ? landOnHead(delivery, wasApplied)
      : landOnBranch(delivery, branchFor(one, branch!, selection.all)));
  if (result.status === "conflict") return result;
  const how = commit || earlier?.how === "committed" && wasApplied
    ? "committed"
    : branch === undefined
    ? "applied"
    : "branched";
  writeLanding(worktree, { how, checkpoint, over, commit: commit ? result.commits?.at(-1) : earlier?.commit });
  // A run that goes on may come back to a named one, and one of version 0.1.0 has its only copy of the change there.
  const mayBeNeeded = (selection.isLive && one.name) || !worktree.store || one.state === "interrupted";
  if (!one.checkpoint && !mayBeNeeded) await removeWorktree(worktree);
  return result;
}

function explain(
  result: CommitResult,
  one: Listed,
  earlier: (WorktreeSummary & Landed)[],
  runId: string,
  flags: string[],
): Landed {
  if (result.status !== "conflict") return result;
  const changedBy = (path: string): string[] =>
    earlier.filter((other) => other.status === "applied" && !other.branch && other.paths.includes(path))
      .map(({ agentId, label }) => agentId ?? label);
  const command = (verb: string, more: string[] = []): string =>
    shellCommand([PRODUCT, "worktrees", verb, runId, one.name ?? one.agentId ?? one.worktree.path, ...more]);
  const where = one.checkpoint ? "in your project" : `in your project or in ${one.worktree.path}`;
  return {
    status: "conflict",
    conflicts: result.conflicts.map((conflict) => ({ ...conflict, changedBy: changedBy(conflict.path) })),
    nextStep: `See its changes with ${command("diff")}. Make each of these files agree, ${where}, and then: ${
      command("apply", flags)
    }`,
  };
}

/** Lands each whole or not at all. A conflict in one does not hold back the others. `merge` writes the working tree. */
export async function applyWorktrees(
  attempt: string,
  names: string[],
  options: LandingOptions,
  merge = applyWorktree,
): Promise<WorktreeApplyRecord> {
  const { commit, branch } = options;
  if (commit && branch !== undefined) throw invalidInput("Give --commit or --branch, not both.");
  const selection = select(attempt, names, (one) => one.isDefault);
  const { runId, chosen, passedOver } = selection;
  const running = chosen.find(({ state }) => state === "running");
  if (running) throw new UserError(`${running.agentId ?? running.label} is still working; wait for it, or skip it.`);
  const flags = commit ? ["--commit"] : branch === undefined ? [] : ["--branch", branch];
  const worktrees: WorktreeApplyRecord["worktrees"] = [];
  for (const one of chosen) {
    const landed = explain(await land(one, options, selection, merge), one, worktrees, runId, flags);
    worktrees.push({
      ...summaryOf(landed.status === "conflict" ? one : { ...one, disposition: "applied" }),
      ...landed,
    });
  }
  const status = (["conflict", "applied"] as const).find((one) => worktrees.some(({ status }) => status === one)) ??
    "unchanged";
  return {
    kind: "ultracode.workflow.worktrees.apply",
    version: 1,
    status,
    runId,
    worktrees,
    leftOut: passedOver.map(summaryOf),
  };
}
