import { git, type GitPlace, splitRecords } from "./command.ts";
import { dirtySubmodules } from "./submodules.ts";

/** One line of `git status --short`. */
export interface StatusEntry {
  /** Two letters, for the index and the working tree; `??` when untracked. */
  code: string;
  path: string;
}

/** Every changed or untracked file, sorted by path. Those inside a submodule all count as modified. */
export async function readGitStatus(place: GitPlace): Promise<StatusEntry[]> {
  const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
  const [status, submodules] = await Promise.all([git(place, ["status", ...options]), dirtySubmodules(place)]);
  return [
    ...splitRecords(status).map((record) => ({ code: record.slice(0, 2), path: record.slice(3) })),
    ...submodules.flatMap(({ files }) => files.map((path) => ({ code: " M", path }))),
  ].sort(byPath);
}

/** Orders by path, the same in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : 0;
}
