import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { applyWorktree as apply } from "../../src/workspace/worktree/apply.ts";
import { readLanding, writeLanding } from "../../src/workspace/worktree/landed.ts";
import { captureState, makeBase, makeDirectory, worktreeAt } from "../../src/workspace/worktree/worktree.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";

type Files = Record<string, string | Uint8Array>;

/** A worktree with its directory, and a store beside it. */
export async function createWorktree(cwd: string, path: string, notice = (_: string) => {}) {
  const worktree = worktreeAt(path, await makeBase(cwd, join(path, "../.objects"), notice));
  await makeDirectory(worktree, worktree.start, { granted: [], notice });
  return worktree;
}

/** Applies what a worktree holds, as the command does, but leaves its directory. */
export async function applyWorktree(worktree) {
  const checkpoint = await captureState(worktree);
  const result = await apply(worktree, checkpoint.tree, readLanding(worktree)?.appliedTree === checkpoint.tree);
  if (result.status !== "conflict") writeLanding(worktree, { how: "applied", checkpoint });
  return result;
}

/** A repository whose one commit holds `files`, with room beside it for worktrees. */
export function project(files: Files) {
  const directory = scratch();
  const root = join(directory.path, "project");
  let worktrees = 0;
  commitFiles(root, { "README": "hello\n", ...files });
  return {
    root,
    outside: directory.path,
    at: (path: string) => join(root, path),
    git: (...args: string[]) => git(root, ...args),
    write: (files: Files) => writeFiles(root, files),
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    commit: () => (git(root, "add", "-A"), git(root, "commit", "-qm", "more")),
    worktree: (cwd = root) => createWorktree(cwd, join(directory.path, "state", `${worktrees++}`, "agent")),
    /** HEAD, the refs and the very bytes of the index. */
    gitState: () => [git(root, "show-ref", "--head"), readFileSync(join(root, ".git/index"), "hex")],
    [Symbol.dispose]: directory[Symbol.dispose],
  };
}

/** Every file below `root`, git's own aside, with its kind and content. */
export function filesIn(root: string, prefix = ""): Record<string, string> {
  const files: Record<string, string> = {};
  for (const name of readdirSync(join(root, prefix)).filter((name) => name !== ".git" && name !== ".objects")) {
    const [path, file] = [prefix + name, join(root, prefix + name)];
    const stats = lstatSync(file);
    if (stats.isDirectory()) Object.assign(files, filesIn(root, `${path}/`));
    else if (stats.isSymbolicLink()) files[path] = `-> ${readlinkSync(file)}`;
    else files[path] = (stats.mode & 0o100 ? "(executable) " : "") + readFileSync(file, "latin1");
  }
  return files;
}

/** Numbered lines, some of them replaced. */
export function lines(count: number, edits: Record<number, string> = {}, word = "line") {
  return Array.from({ length: count }, (_, index) => `${edits[index + 1] ?? `${word} ${index + 1}`}\n`).join("");
}
