import { mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { removeAbandoned } from "../base/abandoned.ts";
import { temporaryPath } from "../base/owner-tag.ts";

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
