// The repository inside a worktree, in which an agent may stage, stash, branch and commit. Its sandbox keeps every file
// that could name a program or another repository read-only. We read the rest as data, and run no git on its settings.
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { entriesOf } from "../../base/paths.ts";
import { removeTree } from "../../base/temporary.ts";
import { readOnlyIn, SEALED_IN_GIT } from "../../confinement/worktree.ts";
import { git, gitBytes, GitError, gitLookup, type GitPlace, splitRecords } from "../../git/command.ts";
import { rawDiff, SUBMODULE } from "../../git/raw-diff.ts";
import { copyIndex, withScratchIndex } from "../../git/scratch-index.ts";
import { statInside } from "./checkout-files.ts";
import { commonDirectory, filterSettings, ownFiles, storePlace, type Worktree } from "./record.ts";

const OBJECT_ID = /^[\da-f]{40}([\da-f]{24})?$/;
const CARRIED = "^(core\\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol)|user\\.(name|email))$";

/** What a checkpoint holds of the repository. */
export interface Refs {
  /** The content of `HEAD`, and the commit that this comes to. */
  head: string;
  commit: string;
  /** As `packed-refs` has them. */
  refs: string;
  stashes: string;
  /** The tree of what is staged. */
  index: string;
}

function save(place: GitPlace, refs: Refs): Promise<string> {
  return git(place, ["hash-object", "-w", "--stdin"], JSON.stringify(refs));
}

/** Reads the `refs` of a checkpoint. */
export async function readRefs(worktree: Worktree, id: string): Promise<Refs> {
  return JSON.parse(await git(storePlace(worktree), ["cat-file", "blob", id]));
}

/** Stores the state of a new repository, which has a copy of the user's branches and tags. */
export async function firstRefs(place: GitPlace, base: string, tree: string): Promise<string> {
  const kinds = ["refs/heads", "refs/remotes", "refs/tags"];
  const refs = await git(place, ["for-each-ref", "--format=%(objectname) %(refname)", ...kinds]);
  return await save(place, { head: base, commit: base, refs, stashes: "", index: tree });
}

async function configFor(worktree: Worktree): Promise<string> {
  const place = storePlace(worktree);
  const [carried, filters] = await Promise.all([
    gitLookup(place, ["config", "-z", "--get-regexp", CARRIED]),
    filterSettings(place),
  ]);
  const isSha256 = worktree.base.length === 64;
  const settings = [
    ["core.repositoryformatversion", isSha256 ? "1" : "0"],
    ...isSha256 ? [["extensions.objectformat", "sha256"]] : [],
    ...[["user.name", "agent"], ["user.email", "agent@invalid"]],
    ...splitRecords(carried ?? "").map((record) => record.split("\n")),
    // A relative `core.hooksPath` or filter in the user's global settings would name a file that an agent can write.
    ...[
      ["core.hooksPath", join(worktree.path, ".git", "hooks")],
      ["core.fsmonitor", ""],
      ...filters.map((name) => [name, ""]),
    ],
    ...["commit.gpgSign", "tag.gpgSign", "maintenance.auto", "submodule.recurse"].map((name) => [name, "false"]),
    ...[["gc.auto", "0"], ["diff.ignoreSubmodules", "all"]],
  ];
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
  return settings.map(([key, value = "true"]) => {
    const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key!)!;
    return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n${name} = ${quoted(value)}\n`;
  }).join("");
}

/** Makes the repository anew, in the state `id`, under `top`, whose files our index has just been checked out to. */
export async function writeRepository(worktree: Worktree, id: string, tree: string, top: string): Promise<void> {
  const [dotGit, common, own] = [join(top, ".git"), commonDirectory(worktree.gitDirectory), ownFiles(worktree.path)];
  const [{ head, refs, stashes, index }, config] = await Promise.all([
    readRefs(worktree, id),
    configFor(worktree),
    removeTree(dotGit),
  ]);
  const read = (path: string): string => unlessMissing(() => readFileSync(path, "utf8")) ?? "";
  const files = {
    "HEAD": `${head}\n`,
    "config": config,
    // It exists so that it cannot be made.
    "commondir": ".\n",
    "packed-refs": refs && `${refs}\n`,
    "objects/info/alternates": `${worktree.store}\n`,
    "info/exclude": `${read(join(common, "info/exclude"))}\n${read(own.exclude)}`,
    "info/attributes": read(join(common, "info/attributes")),
    ...stashes && { "logs/refs/stash": stashes },
    ...existsSync(join(common, "shallow")) && { shallow: read(join(common, "shallow")) },
  };
  for (const folder of ["refs", ...SEALED_IN_GIT.filter((name) => !(name in files))]) {
    mkdirSync(join(dotGit, folder), { recursive: true });
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dotGit, name)), { recursive: true });
    writeFileSync(join(dotGit, name), text);
  }
  const indexFile = join(dotGit, "index");
  copyIndex(own.index, indexFile);
  if (index !== tree) await git({ ...storePlace(worktree), indexFile }, ["read-tree", "--reset", index]);
}

/** The plain files under `folder`. Anything else goes: git would follow a link, and wait on a pipe. */
function plainFilesIn(folder: string, prefix = ""): string[] {
  return entriesOf(join(folder, prefix)).flatMap((entry) => {
    const name = prefix + entry.name;
    if (entry.isDirectory()) return plainFilesIn(folder, `${name}/`);
    return entry.isFile() ? name : (rmSync(join(folder, name)), []);
  });
}

function refsIn(dotGit: string, files: string[]): Omit<Refs, "index" | "commit"> & { commit?: string } {
  const read = (name: string): string => files.includes(name) ? readFileSync(join(dotGit, name), "utf8") : "";
  const packed = read("packed-refs").split("\n").map((line) => line.split(" ").reverse());
  const loose = files.filter((name) => name.startsWith("refs/") && !name.endsWith(".lock")).map((
    name,
  ) => [name, read(name).trim()]);
  const all = new Map(
    [...packed, ...loose].filter(([name, id]) => /^refs\/\S+$/.test(name!) && OBJECT_ID.test(id!)) as [
      string,
      string,
    ][],
  );
  const head = read("HEAD").trim();
  return {
    head,
    commit: OBJECT_ID.test(head) ? head : all.get(head.slice("ref: ".length)),
    refs: [...all.keys()].sort().map((name) => `${all.get(name)} ${name}`).join("\n"),
    stashes: all.has("refs/stash") ? read("logs/refs/stash") : "",
  };
}

/** The tree of what is staged. An editor's git would enter a staged repository and obey it, so none stays one. */
function stagedTree({ path, start }: Worktree, place: GitPlace): Promise<string> {
  return withScratchIndex(place, async (index) => {
    copyIndex(join(path, ".git", "index"), index.indexFile);
    const staged = await rawDiff(index, ["diff-index", "--cached", "--ignore-submodules=none", start!.tree]);
    const linked = staged.filter(({ after, unmerged }) => unmerged || after?.mode === SUBMODULE).map((change) =>
      change.path
    );
    for (const name of [...linked, ...readOnlyIn(path)!].map((folder) => `${folder}/.git`)) {
      if (!name.split("/").includes("..") && statInside(path, name)) await removeTree(join(path, name));
    }
    return staged.length && !staged.some(({ unmerged }) => unmerged) ? await git(index, ["write-tree"]) : start!.tree;
  });
}

/** Stores the repository's state, with the objects that this needs. One that an agent has broken counts as untouched. */
export async function captureRefs(worktree: Worktree): Promise<string> {
  const [dotGit, store, { base, start }] = [join(worktree.path, ".git"), storePlace(worktree), worktree];
  if (!unlessMissing(() => lstatSync(dotGit))?.isDirectory()) return start!.refs;
  const files = plainFilesIn(dotGit);
  const place = { ...store, objects: join(dotGit, "objects") };
  try {
    const { head, commit, refs, stashes } = refsIn(dotGit, files);
    const index = await stagedTree(worktree, place);
    if (index !== start!.tree || files.some((name) => /^objects\/(?!info\/)/.test(name))) {
      const first = new Set((await readRefs(worktree, start!.refs)).refs.split("\n"));
      const lines = [
        ...refs.split("\n").filter((line) => !first.has(line)),
        ...stashes.split("\n").map((line) => line.slice(base.length + 1)),
      ];
      const tips = [commit, index, ...lines.map((line) => line.split(" ")[0])].filter((id) => OBJECT_ID.test(id ?? ""));
      // Unpacking names each object by its content, so an agent cannot plant one under a false name.
      const pack = await gitBytes(
        place,
        ["pack-objects", "-q", "--revs", "--local", "--stdout"],
        `${tips.join("\n")}\n^${base}\n`,
      );
      await git(store, ["unpack-objects", "-q"], pack);
    }
    return await save(store, { head: commit ? head : base, commit: commit ?? base, refs, stashes, index });
  } catch (error) {
    if (error instanceof GitError && !/No space left/.test(error.message)) return start!.refs;
    throw error;
  }
}
