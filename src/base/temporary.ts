import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { hasCode } from "./errors.ts";
import { ownerTag, temporaryPath } from "./files.ts";
import { entriesOf } from "./paths.ts";
import { identify } from "./process-identity.ts";

/** What `temporaryPath` gives. */
const TEMPORARY = /\.(\d+-\d+)\.[0-9a-f]{8}\.tmp$/;

/** Whether the process of that tag has certainly ended. One in another PID namespace, as in a sandbox, may live unseen. */
export function isOwnerGone(tag: string): boolean {
  const [namespace, pid] = tag.split("-");
  return ownerTag().startsWith(`${namespace}-`) && !identify(Number(pid));
}

/** The temporary paths of killed processes in `directory`, if their names start with `prefix`. */
export function abandonedIn(directory: string, prefix = ""): string[] {
  return entriesOf(directory).flatMap(({ name }) => {
    const tag = name.startsWith(prefix) && TEMPORARY.exec(name)?.[1];
    return tag && isOwnerGone(tag) ? join(directory, name) : [];
  });
}

/** Removes them. Never throws. */
export function removeAbandoned(directory: string, prefix = ""): void {
  try {
    for (const path of abandonedIn(directory, prefix)) rmSync(path, { recursive: true, force: true });
  } catch { /* It may be gone or read-only, and tidying must not fail the work. */ }
}

function makeRemovable(directory: string): void {
  chmodSync(directory, 0o700);
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) makeRemovable(join(directory, entry.name));
  }
}

/** Removes a path with all that is in it, and follows no link. */
export async function removeTree(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  try {
    await remove();
  } catch (error) {
    // Some tools, such as Go's module cache, leave read-only directories.
    if (!hasCode(error, "EACCES", "EPERM") || !lstatSync(path).isDirectory()) throw error;
    makeRemovable(path);
    await remove();
  }
}

let hasSwept = false;

/** Calls `use` with a private directory that is gone afterwards, or, after a kill, once the next process needs one. */
export async function withTemporaryDirectory<T>(use: (directory: string) => Promise<T>): Promise<T> {
  const name = `ultracode-git-${process.getuid?.() ?? 0}`;
  if (!hasSwept) removeAbandoned(tmpdir(), `${name}.`);
  hasSwept = true;
  const directory = temporaryPath(join(tmpdir(), name));
  mkdirSync(directory, { mode: 0o700 });
  try {
    return await use(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
