import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { hasCode } from "../base/errors.ts";
import { identify, isAlive, type ProcessIdentity } from "../base/process-identity.ts";

/** One live process. */
export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
}

function readProcFile(pid: number | string, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return undefined;
  }
}

function ps(...args: string[]): string {
  return execFileSync("/bin/ps", args, { encoding: "utf8" }).trim();
}

/** The pid, state, parent and group of every process. */
function readColumns(): string[][] {
  if (process.platform === "win32") return [];
  if (process.platform !== "linux") {
    return ps("-A", "-o", "pid=,state=,ppid=,pgid=").split("\n").map((line) => line.trim().split(/\s+/));
  }
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((pid) => {
    const stat = readProcFile(pid, "stat");
    return stat ? [[pid, ...stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3)]] : [];
  });
}

/** Every live process. */
export function processTable(): ProcessRow[] {
  return readColumns().filter(([, state]) => !state!.startsWith("Z"))
    .map(([pid, , parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** The processes that `isRoot` picks, and all their descendants, parents first. */
export function treeOf(table: ProcessRow[], isRoot: (row: ProcessRow) => boolean): ProcessRow[] {
  const tree = new Set(table.filter(isRoot));
  for (const { pid } of tree) for (const row of table) if (row.parent === pid) tree.add(row);
  return [...tree];
}

/** The identities of those of `rows` that still live. */
export function identitiesOf(rows: ProcessRow[]): ProcessIdentity[] {
  return rows.flatMap(({ pid }) => identify(pid) ?? []);
}

/** Signals that very process, never another that has its pid now. Says whether the signal was sent. */
export function signalProcess(identity: ProcessIdentity, signal: NodeJS.Signals): boolean {
  try {
    return isAlive(identity) && process.kill(identity.pid, signal);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

/** Names this boot of the machine, or this start of the container: no process outlives its first one. */
export function currentBoot(): string {
  return identify(1)?.startedAt ?? "";
}

/** The pid by which a process knows itself, which differs inside a pid namespace. */
export function ownPidOf(pid: number): number {
  return Number(readProcFile(pid, "status")?.match(/^NSpid:.*\b(\d+)$/m)?.[1] ?? pid);
}

/** The command line of a process, where the system tells it. */
export function commandLineOf(pid: number): string | null {
  if (process.platform === "linux") return readProcFile(pid, "cmdline")?.replaceAll("\0", " ").trim() ?? null;
  try {
    return ps("-ww", "-o", "command=", "-p", String(pid));
  } catch {
    return null;
  }
}
