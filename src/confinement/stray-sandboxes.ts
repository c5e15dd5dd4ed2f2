// On Linux a command's sandbox is meant to die with the app-server. One that is being set up at that moment does not:
// it waits for ever, or runs its command with nobody watching.
import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { ownerTag } from "../base/files.ts";
import { isOwnerGone } from "../base/temporary.ts";

/** Holds a server's mark, in the environment of each of its agents' commands. */
export const MARK_VARIABLE = "ULTRACODE_FOR_CODEX_SERVER";

const MARK = new RegExp(`(?:^|\\0)${MARK_VARIABLE}=((\\d+-\\d+)\\.\\d+)\\0`);

let servers = 0;

/** A mark for one more app-server of this process. */
export function newMark(): string {
  return `${ownerTag()}.${++servers}`;
}

/** Kills the sandboxes of runs whose process is gone, and those of the server with `endedMark`. */
export function killStraySandboxes(endedMark?: string): void {
  if (process.platform !== "linux") return;
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      if (!/^([^\0]*\/)?bwrap\0/.test(readFileSync(`/proc/${pid}/cmdline`, "latin1"))) continue;
      const [, mark, owner] = MARK.exec(readFileSync(`/proc/${pid}/environ`, "latin1")) ?? [];
      if (owner && (mark === endedMark || isOwnerGone(owner))) process.kill(Number(pid), "SIGKILL");
    } catch { /* It has ended, or is another user's. */ }
  }
}
