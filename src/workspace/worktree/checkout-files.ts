import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { git, type GitPlace } from "../../git/command.ts";
import { holdsRepository } from "../../git/project.ts";
import type { Version } from "../../git/raw-diff.ts";
import { addFiles, readIndexEntries, withScratchIndex } from "../../git/scratch-index.ts";

/** The directories above a path, outermost first: `a`, `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  const names = path.split("/").slice(0, -1);
  return names.map((_, index) => names.slice(0, index + 1).join("/"));
}

function lstat(root: string, path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(join(root, path)));
}

/** What is at `path` itself. What a symbolic link above it leads to does not count. */
export function statInside(root: string, path: string): Stats | undefined {
  return parentsOf(path).every((parent) => lstat(root, parent)?.isDirectory()) ? lstat(root, path) : undefined;
}

/** A value that changes whenever the file at `path` does. */
export function stamp(root: string, path: string): string {
  const stats = statInside(root, path);
  return !stats || stats.isDirectory() ? "" : [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join(" ");
}

/**
 * The versions on disk of those `paths` that are files or links. Each is read afresh, so neither an ignore rule nor an
 * `assume-unchanged` bit hides one. `base` supplies what the disk cannot: line-ending history, and modes on Windows.
 */
export function readVersions(checkout: GitPlace, base: string, paths: string[]): Promise<Map<string, Version>> {
  const present = paths.filter((path) => {
    const stats = statInside(checkout.directory, path);
    return stats?.isFile() || stats?.isSymbolicLink();
  });
  return withScratchIndex(checkout, async (index) => {
    await git(index, ["read-tree", "--no-sparse-checkout", base]);
    await addFiles(index, present, "utf8");
    const entries = await readIndexEntries(index);
    return new Map(present.filter((path) => entries.has(path)).map((path) => [path, entries.get(path)!]));
  });
}

function firstSurvivor(root: string, directory: string, deleted: Set<string>): string | undefined {
  for (const entry of readdirSync(join(root, directory), { withFileTypes: true })) {
    const path = `${directory}/${entry.name}`;
    const survivor = entry.isDirectory() ? firstSurvivor(root, path, deleted) : deleted.has(path) ? undefined : path;
    if (survivor !== undefined) return survivor;
  }
  return undefined;
}

/** Why no file can be put at `path`, even once the `deleted` files are gone. */
export function findObstacle(root: string, path: string, deleted: Set<string>): string | undefined {
  for (const parent of parentsOf(path)) {
    const stats = lstat(root, parent);
    if (!stats || deleted.has(parent)) return undefined;
    if (stats.isSymbolicLink()) return `${parent} is a symbolic link in the working tree`;
    if (!stats.isDirectory()) return `${parent} is a file in the working tree`;
    if (holdsRepository(join(root, parent))) return `${parent} is another repository in the working tree`;
  }
  const stats = lstat(root, path);
  if (!stats || stats.isFile() || stats.isSymbolicLink()) return undefined;
  if (!stats.isDirectory()) return "the working tree has a special file of this name";
  const survivor = firstSurvivor(root, path, deleted);
  return survivor && `the working tree has a directory of this name, which holds ${survivor}`;
}
