import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  unlinkSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { invalidInput, UserError } from "../../base/errors.ts";
import { makePrivateDirectory, unlessMissing } from "../../base/files.ts";
import { entriesOf } from "../../base/paths.ts";
import { PRODUCT } from "../../base/product.ts";
import { PROTECTED_NAMES } from "../../confinement/profile.ts";
import { git, GitError, type GitPlace } from "../../git/command.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { snapshotCommit } from "../snapshot.ts";
import { agentTree, distrustedPlace, touchedSubmodules } from "./agent-tree.ts";
import { pathInRecord, removeWorktree } from "./removal.ts";

/** An agent's own checkout. Plain JSON. */
export type Worktree = {
  path: string;
  /** Where the agent works: the counterpart of the run's directory. */
  agentCwd: string;
  /** The top level of the checkout that it was made from. */
  repository: string;
  /** Its HEAD and index, inside the repository's git directory and so out of the agent's reach. */
  gitDirectory: string;
  /** The commit that it started from. */
  base: string;
};

export { removeUnknownWorktrees, removeWorktree } from "./removal.ts";

const REGISTER_TRIES = 5;

async function requireCommit(cwd: string): Promise<Repository & { head: string }> {
  const repository = await findRepository(cwd);
  const refuse = (problem: string, remedy: string): Error =>
    invalidInput(`isolation: "worktree" needs a git repository with a commit, but ${problem}. ${remedy}`);
  if ("problem" in repository) {
    throw refuse(repository.problem, "Run where `git log` works (see --cwd), or remove the isolation option.");
  }
  if (repository.head === undefined) {
    throw refuse(`${repository.directory} has none yet`, "Make one first: git commit --allow-empty -m start");
  }
  return { ...repository, head: repository.head };
}

/** Rejects, saying what to do, unless worktrees can be made from `cwd`. */
export async function checkWorktreeSupport(cwd: string): Promise<void> {
  const repository = await requireCommit(cwd);
  const gitDirectory = resolve(repository.directory, await git(repository, ["rev-parse", "--git-common-dir"]));
  try {
    accessSync(gitDirectory, constants.W_OK);
  } catch {
    throw invalidInput(
      `isolation: "worktree" must write to ${gitDirectory}, which is read-only here. ` +
        "Run outside the sandbox or as its owner, or remove the isolation option.",
    );
  }
}

/** Makes an empty, detached worktree. The lock keeps `git gc` from pruning it, and its HEAD keeps `base` alive. */
async function register(checkout: GitPlace, path: string, base: string): Promise<string> {
  // Forced twice, git replaces the record of an earlier worktree at this path whose directory is gone.
  const options = ["--quiet", "--force", "--force", "--detach", "--no-checkout", "--lock", `--reason=${PRODUCT}`];
  for (let tries = 1;; tries++) {
    try {
      await git(checkout, ["worktree", "add", ...options, path, base]);
      return resolve(path, readFileSync(join(path, ".git"), "utf8").slice("gitdir: ".length, -1));
    } catch (error) {
      // Git reads every other worktree's record, and fails on one that is half written or half removed.
      if (tries === REGISTER_TRIES) throw error;
      await sleep(Math.random() * 40 * tries);
    }
  }
}

/** Codex runs no command that may write beside such a link. Git is told to overlook that it is gone. */
async function leaveOutProtectedLinks(checkout: GitPlace): Promise<void> {
  const links = entriesOf(checkout.directory)
    .filter((entry) => entry.isSymbolicLink() && PROTECTED_NAMES.includes(entry.name)).map(({ name }) => name);
  if (links.length) await git(checkout, ["update-index", "--skip-worktree", "--", ...links]);
  for (const name of links) unlinkSync(join(checkout.directory, name));
}

/** Makes a worktree at `path`, which must not exist yet, with the files of the checkout around `cwd` as they are. */
export async function createWorktree(options: { cwd: string; path: string }): Promise<Worktree> {
  const repository = await requireCommit(options.cwd);
  makePrivateDirectory(dirname(options.path));
  const path = join(realpathSync(dirname(options.path)), basename(options.path));
  if (existsSync(path)) throw new UserError(`Cannot make a worktree at ${path}: it already exists.`);
  const base = await snapshotCommit(repository, repository.head);
  const gitDirectory = await register(repository, path, base);
  const agentCwd = resolve(path, repository.prefix);
  const worktree = { path, agentCwd, repository: repository.directory, gitDirectory, base };
  try {
    await git({ directory: path, gitDirectory, config: ["checkout.workers=0"] }, ["read-tree", "--reset", "-u", base]);
    await leaveOutProtectedLinks({ directory: path, gitDirectory });
    // The run's directory may be empty or ignored.
    mkdirSync(agentCwd, { recursive: true });
    return worktree;
  } catch (error) {
    await removeWorktree(worktree);
    throw error;
  }
}

/** Whether the worktree is still on disk and known to its repository. */
export function worktreeExists({ path, gitDirectory }: Worktree): boolean {
  // Git gives the name of a removed worktree's record to a later one, so the record must point back.
  return unlessMissing(() => lstatSync(path))?.isDirectory() === true && pathInRecord(gitDirectory) === path;
}

/** Whether removing the worktree would lose anything, ignored files included. True when git cannot tell. */
export async function hasChanges(worktree: Worktree): Promise<boolean> {
  if (!worktreeExists(worktree)) return existsSync(worktree.path);
  try {
    const place = await distrustedPlace(worktree);
    if (await git(place, ["ls-files", "--others", "--directory", "--no-empty-directory"])) return true;
    const [tree, baseTree, submodules] = await Promise.all([
      agentTree(worktree),
      git(place, ["rev-parse", `${worktree.base}^{tree}`]),
      touchedSubmodules(worktree),
    ]);
    return tree !== baseTree || submodules.length > 0;
  } catch (error) {
    if (error instanceof GitError) return true;
    throw error;
  }
}
