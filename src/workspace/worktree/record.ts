// What a worktree is, and how our git looks at one. That always runs on the user's repository, under the user's
// settings, but with the run's own objects and an index of ours. So it changes nothing of the user's, and obeys nothing
// of an agent's.
import { existsSync, lstatSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../../base/files.ts";
import { withTemporaryDirectory } from "../../base/temporary.ts";
import { besideWorktree } from "../../confinement/worktree.ts";
import { git, gitLookup, type GitPlace, splitRecords } from "../../git/command.ts";

// A named pipe called `.gitignore` would block git for ever.
const READ_TIMEOUT_MS = 10 * 60_000;

/** A journal names these objects, so they must outlast a power cut as it does. */
const DURABLE = ["core.fsync=loose-object", "core.fsyncMethod=batch", "core.looseCompression=1"];

/** A state of a worktree, as two objects in the run's store. */
export type Checkpoint = {
  tree: string;
  /** The state of its own repository: HEAD, branches, stashes and the index. */
  refs: string;
};

/** A checkout for agents and commands. Its directory may come and go. Plain JSON. */
export type Worktree = {
  path: string;
  /** Where they work: the counterpart of the run's directory. */
  agentCwd: string;
  /** The top level of the checkout that it was made from. */
  repository: string;
  /** That checkout's git directory. */
  gitDirectory: string;
  /** The commit that it started from. A file that git would filter stands there as it was on disk. */
  base: string;
  /** The run's objects. Version 0.1.0 had none, and made a linked worktree whose record is `gitDirectory`. */
  store?: string;
  start?: Checkpoint;
  /** Only within `withoutWriting`, and never stored: where new objects go. */
  throwawayStore?: string;
};

/** Our own files for a worktree, which no agent can write. */
export function ownFiles(path: string): Record<"index" | "exclude" | "unready" | "ignored", string> {
  const inside = (name: string): string => join(besideWorktree(path, "own"), name);
  return { index: inside("index"), exclude: inside("exclude"), unready: inside("unready"), ignored: inside("ignored") };
}

/** The directory that holds what the checkouts of a repository share. */
export function commonDirectory(gitDirectory: string): string {
  return resolve(
    gitDirectory,
    unlessMissing(() => readFileSync(join(gitDirectory, "commondir"), "utf8").trim()) ?? ".",
  );
}

/** The user's checkout, with every new object going to the run's store, which borrows from the user's. */
export function storePlace(
  worktree: Pick<Worktree, "repository" | "gitDirectory" | "store" | "throwawayStore">,
): GitPlace {
  const { repository: directory, gitDirectory, store, throwawayStore } = worktree;
  if (throwawayStore) return { directory, objects: throwawayStore };
  if (!store) return { directory };
  const [file, borrowed] = [join(store, "info", "alternates"), `${join(commonDirectory(gitDirectory), "objects")}\n`];
  // The project may have moved.
  if (unlessMissing(() => readFileSync(file, "utf8")) !== borrowed) {
    makePrivateDirectory(dirname(file));
    writeAtomically(file, borrowed);
  }
  return { directory, objects: store, config: DURABLE };
}

/** Calls `use` with a form of the worktree whose new objects are thrown away, so that no stored file is written. */
export async function withoutWriting<T>(worktree: Worktree, use: (worktree: Worktree) => Promise<T>): Promise<T> {
  const { repository, store } = worktree;
  const objects = resolve(repository, await git({ directory: repository }, ["rev-parse", "--git-path", "objects"]));
  return await withTemporaryDirectory((throwawayStore) => {
    makePrivateDirectory(join(throwawayStore, "info"));
    writeFileSync(join(throwawayStore, "info", "alternates"), [...store ? [store] : [], objects, ""].join("\n"));
    return use({ ...worktree, throwawayStore });
  });
}

/** The settings that name a filter's programs. */
export async function filterSettings(place: GitPlace): Promise<string[]> {
  const query = ["config", "-z", "--name-only", "--get-regexp", "^filter\\..*\\.(clean|smudge|process|required)$"];
  return splitRecords(await gitLookup(place, query) ?? "");
}

/** `place` with filters off. An agent's `.gitattributes` would choose them, and a relative one would be its program. */
export async function withoutFilters(place: GitPlace): Promise<GitPlace> {
  return { ...place, config: [...place.config ?? [], ...(await filterSettings(place)).map((name) => `${name}=`)] };
}

/** How git may look at a worktree's files. Its `.git` is never consulted. */
export async function distrustedPlace(worktree: Worktree): Promise<GitPlace & { indexFile: string }> {
  const { path, gitDirectory, store } = worktree;
  const { objects, config } = await withoutFilters(storePlace(worktree));
  return {
    ...{ directory: path, gitDirectory, objects, timeoutMs: READ_TIMEOUT_MS },
    indexFile: store ? ownFiles(path).index : join(gitDirectory, "index"),
    config: [...config!, "core.trustctime=true", "core.checkStat=default", "core.untrackedCache=false"],
  };
}

/** The tree that a worktree started from. */
export async function startTree(worktree: Worktree): Promise<string> {
  return worktree.start?.tree ?? await git(storePlace(worktree), ["rev-parse", `${worktree.base}^{tree}`]);
}

/** The linked worktree that one of git's records names. */
export function pathInRecord(gitDirectory: string): string | undefined {
  const target = unlessMissing(() => readFileSync(join(gitDirectory, "gitdir"), "utf8"));
  return target && dirname(resolve(gitDirectory, target.trimEnd()));
}

/** Whether the worktree's directory is there, and whole. */
export function worktreeExists({ path, gitDirectory, store }: Worktree): boolean {
  if (!unlessMissing(() => lstatSync(path))?.isDirectory()) return false;
  // Git gives the name of a removed worktree's record to a later one, so the record must point back.
  if (!store) return pathInRecord(gitDirectory) === path;
  return existsSync(ownFiles(path).index) && !existsSync(ownFiles(path).unready);
}
