import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ownerTag } from "./owner-tag.ts";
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
