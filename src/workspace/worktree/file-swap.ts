import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../base/errors.ts";
import { parentsOf, statInside } from "./checkout-files.ts";

/** Files to change below `root`, all at once. The other two directories are on the same file system. */
export interface Swap {
  root: string;
  deletions: string[];
  writes: string[];
  /** Holds each of `writes` under its path. */
  newFiles: string;
  /** Does not exist yet. Gets each replaced or deleted file under its path. */
  oldFiles: string;
}

/** A swap failed, and so did taking it back: `oldFiles` must be kept. */
export class RollbackError extends UserError {}

type Undo = (() => void)[];

function backupPath({ oldFiles }: Swap, path: string): string {
  fs.mkdirSync(join(oldFiles, path, ".."), { recursive: true });
  return join(oldFiles, path);
}

function moveAway(swap: Swap, path: string, undo: Undo): void {
  const [file, backup] = [join(swap.root, path), backupPath(swap, path)];
  fs.renameSync(file, backup);
  undo.push(() => fs.renameSync(backup, file));
}

/** Removes a directory that holds only directories. Anything else in it makes this throw. */
function removeEmptyTree(directory: string, undo: Undo): void {
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyTree(join(directory, entry.name), undo);
  }
  fs.rmdirSync(directory);
  undo.push(() => fs.mkdirSync(directory));
}

/** The user's permissions, with the executable bits of the new version. */
function keptMode(old: number, next: number): number {
  if ((old & 0o100) === (next & 0o100)) return old & 0o777;
  return (old & 0o666) | (next & 0o100 ? (old & 0o444) >> 2 : 0);
}

function put(swap: Swap, path: string, undo: Undo): void {
  for (const parent of parentsOf(path)) {
    if (statInside(swap.root, parent)?.isDirectory()) continue;
    // This throws on a symbolic link, also one that differs only in letter case.
    fs.mkdirSync(join(swap.root, parent));
    undo.push(() => fs.rmdirSync(join(swap.root, parent)));
  }
  const [file, source] = [join(swap.root, path), join(swap.newFiles, path)];
  const [old, next] = [statInside(swap.root, path), fs.lstatSync(source)];
  if (old?.isFile() && next.isFile()) {
    // A copy, so that the file is never missing, even if this process is killed.
    const backup = backupPath(swap, path);
    fs.copyFileSync(file, backup, fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(source, keptMode(old.mode, next.mode));
    fs.renameSync(source, file);
    undo.push(() => fs.renameSync(backup, file));
    return;
  }
  if (old?.isDirectory()) removeEmptyTree(file, undo);
  else if (old) moveAway(swap, path, undo);
  fs.renameSync(source, file);
  undo.push(() => fs.unlinkSync(file));
}

function removeEmptyParents(root: string, path: string): void {
  try {
    for (const parent of parentsOf(path).reverse()) {
      if (statInside(root, parent)?.isDirectory()) fs.rmdirSync(join(root, parent));
    }
  } catch {
    // It holds something else.
  }
}

/** Makes every change, or none. It is synchronous, so that nothing else in this process sees it half done. */
export function swapFiles(swap: Swap): void {
  const undo: Undo = [];
  try {
    for (const path of swap.deletions) moveAway(swap, path, undo);
    for (const path of swap.writes) put(swap, path, undo);
  } catch (error) {
    const problem = `Could not write to the working tree (${messageOf(error)})`;
    try {
      for (const step of undo.reverse()) step();
    } catch (cause) {
      throw new RollbackError(`${problem}, nor restore it. Your earlier files are in ${swap.oldFiles}.`, { cause });
    }
    throw new UserError(`${problem}. Nothing was changed.`, { cause: error });
  }
  for (const path of swap.deletions) removeEmptyParents(swap.root, path);
}
