import { invalidInput } from "../../base/errors.ts";
import { git, GitError, gitLookup } from "../../git/command.ts";
import { treeDiff } from "../../git/raw-diff.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import type { DiffKind } from "./drop-rules.ts";

/** The plumbing command for each step of a change, oldest step first. */
export type DiffCommands = [kind: DiffKind, command: string[]][];

/** The refusal of a `diffBaseRef`, for a `problem` that ends in what to do. */
export function invalidBase(diffBaseRef: string, problem: string): Error {
  return invalidInput(`The base ${JSON.stringify(diffBaseRef)} (--base, or diffBaseRef) ${problem}.`);
}

async function resolveBase(repository: Repository, diffBaseRef: string): Promise<string | undefined> {
  if (/^[-^]|\p{Cc}/u.test(diffBaseRef)) return undefined;
  try {
    return await resolveCommit(repository, diffBaseRef);
  } catch (error) {
    // Some names, such as `@{upstream}` with no upstream, are fatal to git even when it is told to be quiet.
    if (error instanceof GitError && error.status !== null) return undefined;
    throw error;
  }
}

async function committedDiff(repository: Repository, diffBaseRef: string): Promise<string[]> {
  const { head } = repository;
  const base = await resolveBase(repository, diffBaseRef);
  if (base === undefined) {
    throw invalidBase(diffBaseRef, "names no commit. Pass one branch, tag or commit, and fetch it first if need be");
  }
  const mergeBase = head && await gitLookup(repository, ["merge-base", base, head]);
  if (!head || !mergeBase) {
    throw invalidBase(diffBaseRef, "shares no history with HEAD. In a shallow clone, run `git fetch --unshallow`");
  }
  return treeDiff(mergeBase, head);
}

/** The commands that together show a change. Rejects a `diffBaseRef` that gives no merge base. */
export async function diffCommands(repository: Repository, diffBaseRef: string | undefined): Promise<DiffCommands> {
  const headOrEmptyTree = repository.head ?? await git(repository, ["hash-object", "-t", "tree", "--stdin"]);
  const options = ["-M", "--ignore-submodules=dirty", "--ita-invisible-in-index"];
  const commands: DiffCommands = [
    ["staged", ["diff-index", "--cached", ...options, headOrEmptyTree]],
    // `--ours` shows a conflicted file as an ordinary diff, markers included.
    ["unstaged", ["diff-files", "--ours", ...options]],
  ];
  return diffBaseRef === undefined
    ? commands
    : [["committed", await committedDiff(repository, diffBaseRef)], ...commands];
}
