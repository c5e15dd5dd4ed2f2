// Lands a worktree as commits. Each is rebuilt from its diff on the user's HEAD, so none of an agent's own objects, and
// none of the user's uncommitted work, enters the user's history.
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { UserError } from "../../base/errors.ts";
import { isSecretPath } from "../../base/secret-files.ts";
import { git, gitBytes, GitError, gitLookup, type GitPlace, splitRecords } from "../../git/command.ts";
import { type RawChange, rawDiff, treeDiff, type Version } from "../../git/raw-diff.ts";
import { resolveCommit } from "../../git/repository.ts";
import { readIndexEntries, removeEntries, setEntries, withScratchIndex } from "../../git/scratch-index.ts";
import { type Conflict, mergeChange, refusal } from "./apply-plan.ts";
import { applyChanges, type ApplyResult } from "./apply.ts";
import { filteredChanges } from "./changes.ts";
import { parentsOf } from "./checkout-files.ts";
import { isSame } from "./merge-file.ts";
import { readRefs } from "./own-repository.ts";
import { type Checkpoint, storePlace, type Worktree } from "./record.ts";

const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

/** What to land, and the message for what no commit of an agent's describes. */
export interface Delivery {
  worktree: Worktree;
  checkpoint: Checkpoint;
  /** With one, the whole change is one commit. */
  message: string | undefined;
  defaultMessage: string;
}

/** How landing ended. `commits` are the new ones, oldest first. */
export type CommitResult = ApplyResult & { commits?: string[]; branch?: string };

type Edits = Map<string, Version | undefined>;

/** The trees that the change passes through, each with its message. */
async function stagesOf(
  { worktree, checkpoint, message, defaultMessage }: Delivery,
): Promise<{ tree: string; message: string }[]> {
  const last = { tree: checkpoint.tree, message: message ?? defaultMessage };
  if (message !== undefined || !checkpoint.refs) return [last];
  const { commit } = await readRefs(worktree, checkpoint.refs);
  const format = ["--first-parent", "--reverse", "--no-commit-header", "--format=%P%x00%T%x00%B%x00"];
  const fields = splitRecords(await git(storePlace(worktree), ["rev-list", ...format, commit, `^${worktree.base}`]));
  // History that the agent has rewritten beyond the base is not its own.
  if (fields[0]?.split(" ")[0] !== worktree.base) return [last];
  const own = Array.from(
    { length: fields.length / 3 },
    (_, at) => ({ tree: fields[at * 3 + 1]!, message: fields[at * 3 + 2]! }),
  );
  return [...own, last];
}

/** Merges `changes` into `entries`, and says what that changed in them. */
async function mergeInto(
  place: GitPlace,
  entries: Map<string, Version>,
  changes: RawChange[],
): Promise<{ edits: Edits; conflicts: Conflict[] }> {
  const [edits, conflicts] = [new Map() as Edits, [] as Conflict[]];
  for (const change of changes) {
    const { path, oldPath } = change;
    const refused = refusal(change);
    const merged = refused ? { conflict: refused.reason } : await mergeChange(place, change, entries);
    if ("conflict" in merged) conflicts.push({ path, reason: merged.conflict });
    else {
      if (path !== oldPath && entries.has(oldPath) && !edits.has(oldPath)) edits.set(oldPath, undefined);
      if (!isSame(merged.version, entries.get(path))) edits.set(path, merged.version);
    }
  }
  const isNew = [...edits].some(([path, version]) => version && !entries.has(path));
  for (const [path, version] of edits) version ? entries.set(path, version) : entries.delete(path);
  // Git would let a file take the place of a folder, or the reverse, with no word.
  const folders = new Set(isNew ? [...entries.keys()].flatMap(parentsOf) : []);
  for (const path of [...edits.keys()].filter((one) => entries.has(one))) {
    if (folders.has(path) || parentsOf(path).some((parent) => entries.has(parent))) {
      conflicts.push({ path, reason: "the working tree has a file where this needs a directory, or the reverse" });
    }
  }
  return { edits, conflicts };
}

async function enter(index: GitPlace, edits: Edits): Promise<void> {
  await removeEntries(index, [...edits.keys()].filter((path) => !edits.get(path)), "utf8");
  await setEntries(index, [...edits].filter((edit): edit is [string, Version] => edit[1] !== undefined), "utf8");
}

/** Commits that make the change on `head`. They are only in the run's store. */
function rebuild(delivery: Delivery, head: string): Promise<{ commits: string[]; conflicts: Conflict[] }> {
  const { worktree, checkpoint } = delivery;
  const place = storePlace(worktree);
  const identity = Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
  return withScratchIndex({ ...place, variables: Object.fromEntries(identity) }, async (index) => {
    await git(index, ["read-tree", "--no-sparse-checkout", head]);
    const [entries, stages, whole, uncommitted, isSigned] = await Promise.all([
      readIndexEntries(index),
      stagesOf(delivery),
      rawDiff(place, treeDiff(worktree.base, checkpoint.tree)),
      rawDiff(place, treeDiff(head, worktree.base)),
      gitLookup(place, ["config", "--type=bool", "commit.gpgSign"]),
    ]);
    const inEnd = new Set(whole.flatMap(({ path, oldPath }) => [path, oldPath]));
    const commits: string[] = [];
    for (const [at, { tree, message }] of stages.entries()) {
      // A secret that an agent committed by force and then took out must not stay in history.
      const changes = (await filteredChanges(worktree, stages[at - 1]?.tree ?? worktree.base, tree))
        .filter(({ path }) => inEnd.has(path) || !isSecretPath(path));
      const { edits, conflicts } = await mergeInto(place, entries, changes);
      const explained = conflicts.map(({ path, reason }) => ({
        path,
        reason: uncommitted.some((change) => change.path === path)
          ? "it rests on a version that HEAD lacks, such as uncommitted work"
          : reason.replace("the working tree", "HEAD"),
      }));
      if (conflicts.length) return { commits: [], conflicts: explained };
      if (!edits.size) continue;
      await enter(index, edits);
      const options = ["-p", commits.at(-1) ?? head, ...isSigned === "true" ? ["-S"] : []];
      commits.push(
        await git(index, ["commit-tree", ...options, await git(index, ["write-tree"])], `${message.trim()}\n`),
      );
    }
    return { commits, conflicts: [] };
  });
}

async function copyToRepository(worktree: Worktree, tip: string, head: string): Promise<void> {
  const pack = await gitBytes(storePlace(worktree), ["pack-objects", "-q", "--revs", "--stdout"], `${tip}\n^${head}\n`);
  await git({ directory: worktree.repository }, ["unpack-objects", "-q"], pack);
}

async function requireHead(checkout: GitPlace): Promise<string> {
  const head = await resolveCommit(checkout, "HEAD");
  if (!head) throw new UserError(`${checkout.directory} has no commit to build on. Check out a branch that has one.`);
  return head;
}

/** Whether HEAD holds this commit. */
export async function isOnHead({ repository }: Worktree, commit: string): Promise<boolean> {
  return await git({ directory: repository }, ["merge-base", "--is-ancestor", commit, "HEAD"]).then(
    () => true,
    () => false,
  );
}

/** Makes the new branch `branch` on HEAD, and leaves the checkout alone. */
export async function landOnBranch(delivery: Delivery, branch: string): Promise<CommitResult> {
  const { worktree } = delivery;
  const [checkout, ref] = [{ directory: worktree.repository }, `refs/heads/${branch}`];
  if (branch.startsWith("-") || await gitLookup(checkout, ["check-ref-format", ref]) === undefined) {
    throw new UserError(`Git takes no branch named ${JSON.stringify(branch)}. Give --branch another prefix.`);
  }
  const head = await requireHead(checkout);
  const { commits, conflicts } = await rebuild(delivery, head);
  if (conflicts.length) return { status: "conflict", conflicts };
  const [tip, existing] = [commits.at(-1), await resolveCommit(checkout, ref)];
  if (!tip) return { status: "unchanged", paths: [] };
  if (existing) {
    if (!(await rawDiff(storePlace(worktree), treeDiff(existing, tip))).length) {
      return { status: "unchanged", paths: [], branch };
    }
    return { status: "conflict", conflicts: [{ path: ref, reason: "that branch exists, with other content" }] };
  }
  await copyToRepository(worktree, tip, head);
  await git(checkout, ["update-ref", "-m", "worktrees apply", ref, tip, ""]);
  return {
    status: "applied",
    paths: (await rawDiff(checkout, treeDiff(head, tip))).map(({ path }) => path),
    commits,
    branch,
  };
}

/** Commits on HEAD, and merges the same change into the index and the working tree, whose other changes stay as they are. */
export async function landOnHead(delivery: Delivery, wasApplied: boolean): Promise<CommitResult> {
  const { worktree } = delivery;
  const checkout = { directory: worktree.repository };
  const gitDirectory = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const busy = [...UNDER_WAY, "index.lock"].find((name) => existsSync(join(gitDirectory, name)));
  if (busy) {
    throw new UserError(
      `Git is in the middle of something (${join(gitDirectory, busy)}). Finish that, or use --branch.`,
    );
  }
  const head = await requireHead(checkout);
  const { commits, conflicts } = await rebuild(delivery, head);
  if (conflicts.length) return { status: "conflict", conflicts };
  const tip = commits.at(-1);
  if (!tip) return { status: "unchanged", paths: [] };
  await copyToRepository(worktree, tip, head);
  const changes = await rawDiff(checkout, treeDiff(head, tip));
  const staged = await mergeInto(checkout, await readIndexEntries(checkout), changes);
  const inIndex = staged.conflicts.map(({ path, reason }) => ({
    path,
    reason: reason.replace("the working tree", "what is staged"),
  }));
  if (inIndex.length) return { status: "conflict", conflicts: inIndex };
  const result = await applyChanges({ checkout: storePlace(worktree), base: head, changes, wasApplied });
  if (result.status === "conflict") return result;
  // In this order, a second try finishes what a kill has cut short.
  await enter(checkout, staged.edits);
  await git(checkout, ["update-ref", "-m", "worktrees apply", "HEAD", tip, head]);
  await git(checkout, ["update-index", "-q", "--ignore-submodules", "--refresh"]).catch((error) => {
    if (!(error instanceof GitError)) throw error;
  });
  return { status: "applied", paths: changes.map(({ path }) => path), commits };
}
