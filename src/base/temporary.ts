import { randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isOwnerGone, ownerTag } from "./owner-tag.ts";

const TEMPORARY = /\.(\d+-\d+)\.[0-9a-f]{8}\.tmp$/;

/** A new name, beside `path`, for a file or directory that this process will rename or remove. */
export function temporaryPath(path: string): string {
  return `${path}.${ownerTag()}.${randomUUID().slice(0, 8)}.tmp`;
}

/** Removes what killed processes left in `directory` under such names, if they start with `prefix`. Never throws. */
export function removeAbandoned(directory: string, prefix = ""): void {
  try {
    for (const name of readdirSync(directory)) {
      const tag = name.startsWith(prefix) && TEMPORARY.exec(name)?.[1];
      if (tag && isOwnerGone(tag)) rmSync(join(directory, name), { recursive: true, force: true });
    }
  } catch { /* It may be gone or read-only, and tidying must not fail the work. */ }
}
