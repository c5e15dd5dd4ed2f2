// The starting point of a worktree: the user's files as they are, as a commit in the run's store.
import { mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { invalidInput } from "../../base/errors.ts";
import { git, type GitPlace } from "../../git/command.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { snapshotTree } from "../snapshot.ts";
import { firstRefs } from "./own-repository.ts";
import { storePlace, withoutFilters, type Worktree } from "./record.ts";

const NOBODY = ["author", "committer"].flatMap((role) => [`${role}.name=ultracode`, `${role}.email=ultracode@invalid`]);

/** The message of a base that is not the user's own HEAD. */
const MESSAGE = "Uncommitted work when this worktree was made";

/** What all the worktrees that start at one moment share. */
export type Base = Required<Omit<Worktree, "path" | "agentCwd" | "throwawayStore">> & { prefix: string };

/** Rejects, saying what to do, unless worktrees can be made from `cwd`. */
export async function checkWorktreeSupport(cwd: string): Promise<Repository & { head: string }> {
  const repository = await findRepository(cwd);
  const refuse = (problem: string, remedy: string): Error =>
    invalidInput(`A worktree needs a git repository with a commit, but ${problem}. ${remedy}`);
  if ("problem" in repository) {
    throw refuse(repository.problem, "Run where `git log` works (see --cwd), or remove the option.");
  }
  if (repository.head === undefined) {
    throw refuse(`${repository.directory} has none yet`, "Make one first: git commit --allow-empty -m start");
  }
  return { ...repository, head: repository.head };
}

/** A child of `head` on no branch. Its objects are copied, since the user's `git gc` would prune what was only staged. */
async function commitOf(place: GitPlace, tree: string, head: string): Promise<string> {
  const asNobody = { ...place, config: [...place.config!, ...NOBODY] };
  const commit = await git(asNobody, ["commit-tree", "--no-gpg-sign", "-p", head, "-m", MESSAGE, tree]);
  await git(
    place,
    ["pack-objects", "-q", "--revs", "--window=0", join(place.objects!, "pack", "pack")],
    `${commit}\n^${head}\n`,
  );
  return commit;
}

/** Stores the checkout around `cwd` in the objects directory `store`. */
export async function makeBase(cwd: string, store: string, notice: (message: string) => void): Promise<Base> {
  const [{ directory: repository, prefix, head }, gitDirectory] = await Promise.all([
    checkWorktreeSupport(cwd),
    git({ directory: cwd }, ["rev-parse", "--absolute-git-dir"]).catch(() => ""),
  ]);
  mkdirSync(join(store, "pack"), { recursive: true, mode: 0o700 });
  const where = { repository, gitDirectory, store: realpathSync(store) };
  const place = storePlace(where);
  const [tree, headTree] = await Promise.all([
    withoutFilters(place).then((raw) =>
      snapshotTree(raw, { isRaw: raw.config!.length > place.config!.length, notice })
    ),
    git(place, ["rev-parse", `${head}^{tree}`]),
  ]);
  const base = tree === headTree ? head : await commitOf(place, tree, head);
  return { ...where, prefix, base, start: { tree, refs: await firstRefs(place, base, tree) } };
}

/** A worktree at `path` that starts from `base`. It has no directory yet. */
export function worktreeAt(path: string, { prefix, ...base }: Base): Worktree {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const real = join(realpathSync(dirname(path)), basename(path));
  return { path: real, agentCwd: resolve(real, prefix), ...base };
}
