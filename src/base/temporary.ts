import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { ownerTag, temporaryPath } from "./files.ts";
import { identify } from "./process-identity.ts";

/** What `temporaryPath` gives. */
const TEMPORARY = /\.(\d+-\d+)\.[0-9a-f]{8}\.tmp$/;

/** Whether the process of that tag has certainly ended. One in another PID namespace, as in a sandbox, may live unseen. */
export function isOwnerGone(tag: string): boolean {
  const [namespace, pid] = tag.split("-");
  return ownerTag().startsWith(`${namespace}-`) && !identify(Number(pid));
}

/** Removes the temporary paths of killed processes in `directory`, if their names start with `prefix`. Never throws. */
export function removeAbandoned(directory: string, prefix = ""): void {
  try {
    for (const name of readdirSync(directory)) {
      const tag = name.startsWith(prefix) && TEMPORARY.exec(name)?.[1];
      if (tag && isOwnerGone(tag)) rmSync(join(directory, name), { recursive: true, force: true });
    }
  } catch { /* It may be gone or read-only, and tidying must not fail the work. */ }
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
