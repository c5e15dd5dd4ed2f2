import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode, UserError } from "../../base/errors.ts";
import { git, type GitPlace } from "../../git/command.ts";
import { setEntries, withScratchIndex } from "../../git/scratch-index.ts";
import { byPath } from "../../git/status.ts";
import { touchedSubmodules } from "./agent-tree.ts";
import { type Conflict, type Plan, planApply, type PlanRequest, submoduleConflict } from "./apply-plan.ts";
import { filteredChanges } from "./changes.ts";
import { parentsOf, stamp, statInside } from "./checkout-files.ts";
import { RollbackError, swapFiles } from "./file-swap.ts";
import { storePlace, type Worktree } from "./record.ts";

/** How an apply ended. Paths start at the repository's top level; `paths` are those written or deleted. */
export type ApplyResult =
  | { status: "applied" | "unchanged"; paths: string[] }
  | { status: "conflict"; conflicts: Conflict[] };

/** Writes the new files under `directory` as a checkout would, with the user's line endings and filters. */
function checkOut(checkout: GitPlace, { writes }: Plan, directory: string): Promise<void> {
  return withScratchIndex(checkout, async (index) => {
    await setEntries(index, [...writes], "utf8");
    await git(index, ["checkout-index", "--all", `--prefix=${directory}/`]);
  });
}

/** Inside the checkout, because only a rename within one file system is atomic. A sandbox may open just a part of it. */
function makeStaging(root: string, paths: string[]): string {
  const shared = parentsOf(paths[0]!).filter((folder) =>
    paths.every((path) => path.startsWith(`${folder}/`)) && statInside(root, folder)?.isDirectory()
  );
  for (const folder of ["", ...shared]) {
    try {
      return mkdtempSync(join(root, folder, ".ultracode-apply-"));
    } catch (error) {
      if (!hasCode(error, "EROFS", "EPERM", "EACCES")) throw error;
    }
  }
  throw new UserError(`There is no write access to ${join(root, shared.at(-1) ?? "")}. Nothing was changed.`);
}

async function carryOut(checkout: GitPlace, plan: Plan): Promise<ApplyResult> {
  const root = checkout.directory;
  const [writes, deletions] = [[...plan.writes.keys()], [...plan.deletions]];
  if (writes.length + deletions.length === 0) return { status: "unchanged", paths: [] };
  const staging = makeStaging(root, [...writes, ...deletions]);
  let holdsOnlyCopies = false;
  try {
    writeFileSync(join(staging, ".gitignore"), "*\n");
    const [newFiles, oldFiles] = [join(staging, "new"), join(staging, "old")];
    await checkOut(checkout, plan, newFiles);
    const moved = [...plan.stamps].filter(([path, before]) => stamp(root, path) !== before);
    const conflicts = moved.map(([path]) => ({ path, reason: "it changed during the merge; apply again" }));
    if (conflicts.length) return { status: "conflict", conflicts };
    swapFiles({ root, writes, deletions, newFiles, oldFiles });
    return { status: "applied", paths: [...writes, ...deletions].sort() };
  } catch (error) {
    holdsOnlyCopies = error instanceof RollbackError;
    throw error;
  } finally {
    if (!holdsOnlyCopies) rmSync(staging, { recursive: true, force: true });
  }
}

/** Merges changes into the working tree, whole or not at all. */
export async function applyChanges(request: PlanRequest, known: Conflict[] = []): Promise<ApplyResult> {
  const plan = await planApply(request);
  const conflicts = [...plan.conflicts, ...known].sort(byPath);
  return conflicts.length ? { status: "conflict", conflicts } : await carryOut(request.checkout, plan);
}

/** The same for a worktree that holds `tree`. The index and HEAD stay as they are. */
export async function applyWorktree(worktree: Worktree, tree: string, wasApplied: boolean): Promise<ApplyResult> {
  const { base } = worktree;
  const request = {
    checkout: storePlace(worktree),
    base,
    wasApplied,
    changes: await filteredChanges(worktree, base, tree),
  };
  return await applyChanges(request, (await touchedSubmodules(worktree)).map(submoduleConflict));
}
