import { git, type GitPlace, splitRecords } from "./git.ts";

/** One line of `git status --short`. */
export interface StatusEntry {
  /** Two letters, for the index and the working tree; `??` when untracked. */
  code: string;
  path: string;
}

/** Every changed or untracked file, sorted by path. */
export async function readStatus(place: GitPlace): Promise<StatusEntry[]> {
  const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none"];
  const records = splitRecords(await git(place, ["status", ...options]));
  return records.map((record) => ({ code: record.slice(0, 2), path: record.slice(3) })).sort(byPath);
}

/** Orders by path, the same in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : 0;
}
