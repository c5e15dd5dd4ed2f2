import { Buffer } from "node:buffer";
import { copyFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../base/files.ts";
import { withTemporaryDirectory } from "../base/temporary.ts";
import { git, type GitPlace, joinRecords, splitRecords } from "./command.ts";
import type { Version } from "./raw-diff.ts";

/** A place whose index is a throwaway. */
export interface ScratchIndex extends GitPlace {
  indexFile: string;
}

/** Calls `use` with an empty index, so that no real one is ever locked or written. */
export function withScratchIndex<T>(place: GitPlace, use: (index: ScratchIndex) => Promise<T>): Promise<T> {
  return withTemporaryDirectory((directory) => use({ ...place, indexFile: join(directory, "index") }));
}

/** Copies an index, whose cached file times save hashing every file. */
export function copyIndex(source: string, copy: string): void {
  const stats = unlessMissing(() => statSync(source));
  if (!stats) return;
  copyFileSync(source, copy);
  // Git rereads files that are as new as the index. A newer copy would hide an edit made in that same second.
  const seconds = Math.floor(stats.mtimeMs / 1000);
  utimesSync(copy, seconds, seconds);
}

async function update(index: GitPlace, args: string[], records: string[], encoding: BufferEncoding): Promise<void> {
  if (records.length) await git(index, ["update-index", "-z", ...args], Buffer.from(joinRecords(records), encoding));
}

/** Stores these files of the work tree and enters them. */
export function addFiles(index: ScratchIndex, paths: string[], encoding: BufferEncoding): Promise<void> {
  return update(index, ["--add", "--remove", "--replace", "--stdin"], paths, encoding);
}

/** Drops these entries. */
export function removeEntries(index: GitPlace, paths: string[], encoding: BufferEncoding): Promise<void> {
  return update(index, ["--force-remove", "--stdin"], paths, encoding);
}

/** Enters versions that git already stores. */
export function setEntries(index: GitPlace, entries: [string, Version][], encoding: BufferEncoding): Promise<void> {
  return update(index, ["--index-info"], entries.map(([path, { mode, id }]) => `${mode} ${id}\t${path}`), encoding);
}

/** Every entry of the place's index, by path. */
export async function readIndexEntries(place: GitPlace): Promise<Map<string, Version>> {
  const records = splitRecords(await git(place, ["ls-files", "--stage", "-z"]));
  return new Map(records.map((record) => {
    const [mode, id] = record.split(" ", 2) as [string, string];
    return [record.slice(record.indexOf("\t") + 1), { mode, id }];
  }));
}
