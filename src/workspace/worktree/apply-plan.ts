import type { GitPlace } from "../../git/command.ts";
import { type RawChange, rawDiff, SUBMODULE, treeDiff, type Version } from "../../git/raw-diff.ts";
import { snapshotTree } from "../snapshot.ts";
import { findObstacle, readVersions, stamp, statInside } from "./checkout-files.ts";
import { isSame, type Merged, mergeFile } from "./merge-file.ts";

/** A path that cannot be applied, and why. */
export type Conflict = { path: string; reason: string };

/** What an apply would do to the working tree. */
export interface Plan {
  writes: Map<string, Version>;
  deletions: Set<string>;
  conflicts: Conflict[];
  /** The state of each file that the plan rests on, taken before it was read. */
  stamps: Map<string, string>;
}

/** What to merge. */
export interface PlanRequest {
  checkout: GitPlace;
  base: string;
  changes: RawChange[];
  /** Whether these very changes went into the working tree before. */
  wasApplied: boolean;
}

/** The conflict for anything that an agent did to a submodule. */
export function submoduleConflict(path: string): Conflict {
  return { path, reason: "it is a submodule, whose changes cannot be applied" };
}

/** The conflict of a change that can never be applied. */
export function refusal({ path, oldPath, before, after }: RawChange): Conflict | undefined {
  if (before?.mode === SUBMODULE || after?.mode === SUBMODULE) return submoduleConflict(path);
  return `${path}${oldPath}`.includes("\ufffd") ? { path, reason: "its name is not UTF-8" } : undefined;
}

/** Points the agent's edits of files that the user has since renamed at their new names. */
async function followUserRenames({ checkout, base, changes }: PlanRequest): Promise<RawChange[]> {
  const isStranded = ({ path, oldPath, before }: RawChange): boolean =>
    path === oldPath && before !== undefined && !statInside(checkout.directory, path);
  const edits = new Set(changes.filter((change) => change.after && isStranded(change)));
  if (edits.size === 0) return changes;
  const userChanges = await rawDiff(checkout, treeDiff(base, await snapshotTree(checkout)));
  const newNames = new Map(userChanges.map(({ oldPath, path }) => [oldPath, path]));
  const taken = new Set(changes.map(({ path }) => path));
  return changes.map((change) => {
    const path = edits.has(change) ? newNames.get(change.path) : undefined;
    return path === undefined || taken.has(path) ? change : { ...change, path, oldPath: path };
  });
}

/**
 * Whether the user took an applied change out again: undoing it then changes nothing. Any other change is left alone,
 * since merging it a second time could repeat its lines or collide with the user's later edits to them.
 */
async function wasUndone(checkout: GitPlace, change: RawChange, onDisk: Map<string, Version>): Promise<boolean> {
  const user = onDisk.get(change.oldPath);
  if (change.path !== change.oldPath) return user !== undefined && !onDisk.has(change.path);
  const undone = await mergeFile(checkout, { base: change.after, user, agent: change.before });
  return "version" in undone && isSame(undone.version, user);
}

/** Merges one change with these versions of the user's files. */
export async function mergeChange(
  checkout: GitPlace,
  change: RawChange,
  onDisk: Map<string, Version>,
): Promise<Merged> {
  const [source, target] = [onDisk.get(change.oldPath), onDisk.get(change.path)];
  const merged = await mergeFile(checkout, { base: change.before, user: source ?? target, agent: change.after });
  if (change.path === change.oldPath) return merged;
  if (!source && !target) return { conflict: `the agent renamed ${change.oldPath}, which the working tree lacks` };
  const isTaken = source && target && "version" in merged && !isSame(target, merged.version);
  return isTaken ? { conflict: `the agent renamed ${change.oldPath} to a name that the working tree uses` } : merged;
}

/** Merges the agent's changes with the working tree, without touching it. */
export async function planApply(request: PlanRequest): Promise<Plan> {
  const { checkout, base, wasApplied } = request;
  const changes = await followUserRenames(request);
  const paths = [...new Set(changes.flatMap(({ oldPath, path }) => [oldPath, path]))];
  const stamps = new Map(paths.map((path) => [path, stamp(checkout.directory, path)]));
  const onDisk = await readVersions(checkout, base, paths);
  const plan: Plan = { writes: new Map(), deletions: new Set(), conflicts: [], stamps };

  for (const change of changes) {
    const { path, oldPath } = change;
    const refused = refusal(change);
    if (refused) {
      plan.conflicts.push(refused);
      continue;
    }
    if (wasApplied && !await wasUndone(checkout, change, onDisk)) continue;
    const merged = await mergeChange(checkout, change, onDisk);
    if ("conflict" in merged) {
      plan.conflicts.push({ path, reason: merged.conflict });
      continue;
    }
    if (onDisk.has(oldPath) && (path !== oldPath || !merged.version)) plan.deletions.add(oldPath);
    if (merged.version && !isSame(merged.version, onDisk.get(path))) plan.writes.set(path, merged.version);
  }
  for (const path of plan.writes.keys()) {
    const reason = findObstacle(checkout.directory, path, plan.deletions);
    if (reason) plan.conflicts.push({ path, reason });
  }
  return plan;
}
