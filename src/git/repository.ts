import { posix, resolve } from "node:path";
import { git, GitError, gitLookup, type GitPlace, joinRecords, splitRecords } from "./command.ts";

/** A git checkout, seen from a directory inside it. Git runs at its top level. */
export interface Repository extends GitPlace {
  /** The way from the top level down to that directory: empty, or ending in `/`. */
  prefix: string;
  /** Undefined before the first commit. */
  head: string | undefined;
}

/** Why a directory has no usable checkout, as a clause. */
export interface NoRepository {
  problem: string;
}

/** The commit that `revision` names, if it names one. */
export function resolveCommit(place: GitPlace, revision: string): Promise<string | undefined> {
  return gitLookup(place, ["rev-parse", "--quiet", "--verify", `${revision}^{commit}`]);
}

/** The checkout that holds `cwd`. */
export async function findRepository(cwd: string): Promise<Repository | NoRepository> {
  const place = { directory: resolve(cwd) };
  try {
    const [paths, head] = await Promise.all([
      git(place, ["rev-parse", "--show-toplevel", "--show-cdup", "--show-prefix"]),
      resolveCommit(place, "HEAD"),
    ]);
    // Either path may hold line feeds, so the `../` line between them is the separator.
    const [, directory, prefix] = /^(.*?)\n(?:\.\.\/)*\n(.*)$/s.exec(paths)!;
    return { directory: resolve(directory!), prefix: prefix!, head };
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const isOutside = /not a git repository|must be run in a work tree/.test(error.message);
    return { problem: isOutside ? `${place.directory} is not inside a git checkout` : error.message };
  }
}

/** A path from the top level, as seen from the directory where the repository was found. */
export function fromCwd({ prefix }: Repository, path: string): string {
  return path.startsWith(prefix) ? path.slice(prefix.length) : posix.relative(`/${prefix}`, `/${path}`) || ".";
}

/** The git attributes of a path, by name: `set`, `unset` or a value. Unspecified ones are absent. */
export type Attributes = Record<string, string>;

/** The named attributes of each path that has any of them. */
export async function readAttributes(
  place: GitPlace,
  names: string[],
  paths: string[],
): Promise<Map<string, Attributes>> {
  const found = new Map<string, Attributes>();
  if (paths.length === 0) return found;
  // Asking for all of them keeps git silent about the many paths that have none.
  const records = splitRecords(await git(place, ["check-attr", "-z", "--stdin", "--all"], joinRecords(paths)));
  for (let index = 0; index < records.length; index += 3) {
    const [path, name, value] = records.slice(index, index + 3) as [string, string, string];
    if (names.includes(name)) found.set(path, { ...found.get(path), [name]: value });
  }
  return found;
}
