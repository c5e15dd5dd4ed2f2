// The directory of a worktree: making it, reading its state, and putting it back to an earlier one.
import { mkdirSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makePrivateDirectory, temporaryPath, unlessMissing } from "../../base/files.ts";
import { scratchRoot, stateRoot } from "../../base/homes.ts";
import { entriesOf, isWithin } from "../../base/paths.ts";
import { removeTree } from "../../base/temporary.ts";
import { PROTECTED_NAMES } from "../../confinement/profile.ts";
import { readOnlyIn, recordReadOnly } from "../../confinement/worktree.ts";
import { git, GitError, gitLookup, type GitPlace, joinRecords, splitRecords } from "../../git/command.ts";
import { agentTree, touchedSubmodules } from "./agent-tree.ts";
import { statInside } from "./checkout-files.ts";
import { copyExtras, type Copying, placeExtras } from "./extras.ts";
import { captureRefs, writeRepository } from "./own-repository.ts";
import { type Checkpoint, distrustedPlace, ownFiles, startTree, type Worktree, worktreeExists } from "./record.ts";
import { removeWorktree } from "./removal.ts";

export { checkWorktreeSupport, makeBase, worktreeAt } from "./base.ts";
export { diffWorktree, listChanges } from "./changes.ts";
export { worktreeExists } from "./record.ts";
export { removeWorktree } from "./removal.ts";

/** Each slows every command of a step that only reads. */
const MAX_OPEN_FOLDERS = 100;

/** Checks out `tree`. Codex runs no command that may write beside a protected link, so git is told to overlook those. */
async function checkOut(place: GitPlace, tree: string): Promise<void> {
  await git({ ...place, config: [...place.config!, "checkout.workers=0"] }, ["read-tree", "--reset", "-u", tree]);
  const links = entriesOf(place.directory)
    .filter((entry) => entry.isSymbolicLink() && PROTECTED_NAMES.includes(entry.name)).map(({ name }) => name);
  if (links.length) await git(place, ["update-index", "--skip-worktree", "--", ...links]);
  for (const name of links) unlinkSync(join(place.directory, name));
}

function excludeRule(name: string): string {
  return `/${name.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`;
}

/** The ignored files and folders. A folder that is not ignored itself appears if all in it is. */
async function listIgnored(worktree: Worktree, place: GitPlace): Promise<string[]> {
  const options = ["--others", "--ignored", "--directory", "--no-empty-directory", "--exclude-standard"];
  return splitRecords(
    await git(place, ["ls-files", "-z", ...options, `--exclude-from=${ownFiles(worktree.path).exclude}`]),
  );
}

/** Makes the directory, in the state `checkpoint`. It counts as existing only once `setUp` has been through. */
export async function makeDirectory(
  worktree: Worktree,
  checkpoint: Checkpoint,
  { setUp, ...copying }: Pick<Copying, "granted" | "notice"> & { setUp?(): Promise<void> },
): Promise<void> {
  const { path, repository, agentCwd } = worktree;
  const own = ownFiles(path);
  const isNear = isWithin(scratchRoot(), stateRoot()) && isWithin(worktree.store!, stateRoot());
  const staging = temporaryPath(isNear ? join(scratchRoot(), "w") : join(dirname(path), ".w"));
  const top = join(staging, "top");
  await removeWorktree(worktree);
  for (const folder of [top, dirname(own.index)]) makePrivateDirectory(folder);
  writeFileSync(own.unready, "");
  const copies = copyExtras({ ...copying, repository, destination: path, staging });
  const copied = copies.catch(() => {});
  try {
    const place = await distrustedPlace(worktree);
    await checkOut({ ...place, directory: top }, checkpoint.tree);
    const extras = placeExtras(await copies, top);
    writeFileSync(
      own.exclude,
      extras.flatMap(({ name, isSubmodule }) => isSubmodule ? [] : excludeRule(name)).join(""),
    );
    recordReadOnly(path, extras.flatMap(({ name, isSubmodule }) => isSubmodule ? name : []));
    await writeRepository(worktree, checkpoint.refs, checkpoint.tree, top);
    renameSync(top, path);
    // The run's directory may be empty or ignored.
    mkdirSync(agentCwd, { recursive: true });
    await setUp?.();
    writeFileSync(
      own.ignored,
      joinRecords(setUp ? await listIgnored(worktree, place) : extras.map(({ name }) => name)),
    );
    rmSync(own.unready);
  } catch (error) {
    await removeWorktree(worktree);
    throw error;
  } finally {
    await copied;
    await removeTree(staging);
  }
}

/** Stores the directory's state. */
export async function captureState(worktree: Worktree, notice?: (message: string) => void): Promise<Checkpoint> {
  const [tree, refs] = await Promise.allSettled([
    agentTree(worktree, notice),
    worktree.store ? captureRefs(worktree) : "",
  ]);
  if (tree.status === "rejected") throw tree.reason;
  if (refs.status === "rejected") throw refs.reason;
  return { tree: tree.value, refs: refs.value };
}

/** Takes the directory from the state `now` to `checkpoint`. Ignored files stay. */
export async function restoreState(worktree: Worktree, now: Checkpoint, checkpoint: Checkpoint): Promise<void> {
  const place = await distrustedPlace(worktree);
  // Git removes only what its index lists.
  await git(place, ["read-tree", "--reset", now.tree]);
  await git(place, ["update-index", "-q", "--ignore-submodules", "--refresh"]).catch(() => {});
  await checkOut(place, checkpoint.tree);
  await writeRepository(worktree, checkpoint.refs, checkpoint.tree, worktree.path);
  mkdirSync(worktree.agentCwd, { recursive: true });
}

/** The folders that git ignores, in which a step that only reads may still write. */
export async function ignoredFolders(worktree: Worktree): Promise<string[]> {
  if (!worktree.store) return [];
  const place = await distrustedPlace(worktree);
  const folders = (await listIgnored(worktree, place)).filter((name) => name.endsWith("/")).map((name) =>
    name.slice(0, -1)
  );
  if (!folders.length) return [];
  const query = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin", "--no-index"];
  const matched = splitRecords(await gitLookup(place, query, joinRecords(folders.map((name) => `./${name}`))) ?? "");
  const isCopied = (name: string): boolean =>
    readFileSync(ownFiles(worktree.path).exclude, "utf8").includes(excludeRule(name));
  return folders.filter((name) => (matched.includes(`./${name}`) || isCopied(name)) && !PROTECTED_NAMES.includes(name))
    .filter((name) => statInside(worktree.path, name)?.isDirectory() && !readOnlyIn(worktree.path)!.includes(name))
    .sort((a, b) => a.split("/").length - b.split("/").length).slice(0, MAX_OPEN_FOLDERS).map((name) =>
      join(worktree.path, name)
    );
}

/** What a worktree's directory holds that it did not start with. `changes` when git cannot tell. */
export async function contentsOf(worktree: Worktree): Promise<"changes" | "ignored" | "nothing"> {
  if (!worktreeExists(worktree)) return !worktree.store && entriesOf(worktree.path).length ? "changes" : "nothing";
  try {
    const [tree, first, submodules] = await Promise.all([
      agentTree(worktree),
      startTree(worktree),
      touchedSubmodules(worktree),
    ]);
    if (tree !== first || submodules.length) return "changes";
    const place = await distrustedPlace(worktree);
    // Version 0.1.0 promised to keep ignored files.
    if (!worktree.store) {
      return await git(place, ["ls-files", "--others", "--directory", "--no-empty-directory"]) ? "changes" : "nothing";
    }
    const given = splitRecords(unlessMissing(() => readFileSync(ownFiles(worktree.path).ignored, "utf8")) ?? "");
    const isGiven = (name: string): boolean => given.some((one) => `${one}/`.startsWith(name) || name.startsWith(one));
    return (await listIgnored(worktree, place)).every(isGiven) ? "nothing" : "ignored";
  } catch (error) {
    if (error instanceof GitError) return "changes";
    throw error;
  }
}
