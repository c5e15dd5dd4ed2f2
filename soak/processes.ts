import { readFileSync } from "node:fs";
import process from "node:process";
import { hasCode } from "../src/base/errors.ts";
import type { World } from "../tests/support/world.ts";

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The command line of a process; empty once it is gone. */
export function commandOf(pid: number): string {
  return readProc(pid, "cmdline").replaceAll("\0", " ");
}

/** The app-server that this process has started, if any. */
export function appServerOf(world: World, parent: number): number | undefined {
  return world.processes().find((pid) =>
    readProc(pid, "status").includes(`\nPPid:\t${parent}\n`) && commandOf(pid).includes(" app-server")
  );
}

/** Signals a process, but only a live one of this world. Says whether it did. */
export function signal(world: World, pid: number | undefined, name: NodeJS.Signals): boolean {
  try {
    return pid !== undefined && world.processes().includes(pid) && process.kill(pid, name);
  } catch (error) {
    if (hasCode(error, "ESRCH")) return false;
    throw error;
  }
}
