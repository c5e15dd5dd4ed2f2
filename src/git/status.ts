// A submodule's `.git` lies in the working tree, where an agent or a sandboxed caller may have rewritten it. Git would
// enter it to look for changes and run its filters, outside any sandbox. So every command of ours ignores dirty
// submodules, and this file looks into them under the settings of the checkout that holds them.
import { fstatSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { git, GitError, type GitPlace, splitRecords } from "./command.ts";
import { holdsRepository } from "./project.ts";
import { SUBMODULE } from "./raw-diff.ts";
import { readIndexEntries } from "./scratch-index.ts";

/** A link could make a submodule hold itself. */
const MAX_DEPTH = 8;

/** A submodule with uncommitted work. */
export interface DirtySubmodule {
  path: string;
  /** From the top of the checkout. Just `path` when git cannot read the submodule. */
  files: string[];
}

/** The submodule's own repository, for commands that read no working file. Offline, since a fetch runs programs too. */
function ownPlace(directory: string): GitPlace {
  return { directory, isOffline: true };
}

/** The commit that a submodule has checked out. */
export function submoduleHead(directory: string): Promise<string> {
  return git(ownPlace(directory), ["rev-parse", "HEAD"]);
}

/** The paths that the place's index lists as submodules, checked out or not. */
export async function submodulePaths(place: GitPlace): Promise<string[]> {
  return [...await readIndexEntries(place)].filter(([, { mode }]) => mode === SUBMODULE).map(([path]) => path);
}

async function changedFiles(directory: string, gitDirectory: string, depth: number): Promise<string[]> {
  const own = ownPlace(directory);
  const indexFile = join(await git(own, ["rev-parse", "--absolute-git-dir"]), "index");
  const borrowed = { directory, gitDirectory, indexFile };
  const [staged, unstaged, nested] = await Promise.all([
    git(own, ["diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=dirty", "HEAD"]),
    git(borrowed, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]),
    depth < MAX_DEPTH ? dirtyWithin(borrowed, depth + 1) : [],
  ]);
  return [...new Set([...splitRecords(staged + unstaged), ...nested.flatMap(({ files }) => files)])];
}

async function dirtyWithin(place: GitPlace, depth: number): Promise<DirtySubmodule[]> {
  const dirty: DirtySubmodule[] = [];
  let { gitDirectory } = place;
  for (const path of await submodulePaths(place)) {
    if (!holdsRepository(join(place.directory, path))) continue;
    gitDirectory ??= await git(place, ["rev-parse", "--absolute-git-dir"]);
    const files = await changedFiles(join(place.directory, path), gitDirectory, depth).then(
      (names) => names.map((name) => `${path}/${name}`),
      (error) => error instanceof GitError ? [path] : Promise.reject(error),
    );
    if (files.length) dirty.push({ path, files });
  }
  return dirty;
}

/** The checked-out submodules that have staged, unstaged or untracked changes. */
export function dirtySubmodules(checkout: GitPlace): Promise<DirtySubmodule[]> {
  return dirtyWithin(checkout, 0);
}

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
  const isOutput = ownOutputIn(place);
  return [
    ...splitRecords(status).map((record) => ({ code: record.slice(0, 2), path: record.slice(3) }))
      .filter(({ code, path }) => code !== "??" || !isOutput(path)),
    ...submodules.flatMap(({ files }) => files.map((path) => ({ code: " M", path }))),
  ].sort(byPath);
}

/** Orders by path, the same in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : 0;
}

/** Tells the files that this process prints to, as after `> review.sarif`. They are no part of the user's work. */
export function ownOutputIn({ directory }: GitPlace): (path: string) => boolean {
  const outputs = [1, 2].map((descriptor) => fstatSync(descriptor)).filter((stats) => stats.isFile());
  return (path) => {
    const stats = outputs.length ? lstatSync(join(directory, path), { throwIfNoEntry: false }) : undefined;
    return outputs.some(({ dev, ino }) => dev === stats?.dev && ino === stats.ino);
  };
}
