import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import process from "node:process";
import { hasCode, UserError } from "./errors.ts";
import { unlessMissing } from "./files.ts";

/** Names one process for good: a pid alone is reused. */
export interface ProcessIdentity {
  pid: number;
  /** When the process began, and in which boot. Only compared, never parsed. */
  startedAt: string;
}

/** Linux: the fields of a process's `stat`, from its state on. The command name before those may hold anything. */
export function statFields(pid: number | string): string[] {
  return readFileSync(`/proc/${pid}/stat`, "latin1").split(") ").at(-1)!.split(" ");
}

function bootId(): string {
  return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
}

function linuxStart(pid: number): string | undefined {
  const fields = statFields(pid);
  return fields[0] === "Z" ? undefined : `${bootId()}:${fields[19]}`;
}

/** The system does not let this process ask about others, as in Codex's sandbox on macOS. */
export class ProcessesHidden extends UserError {
  constructor() {
    super("ps may not run here, so processes cannot be told apart. Run this command outside any sandbox.");
  }
}

/** Whether no process has this pid. Far cheaper than reading an identity, which on macOS takes a run of `ps`. */
export function isPidFree(pid: number): boolean {
  try {
    return process.platform === "linux" ? !existsSync(`/proc/${pid}`) : !process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}

function psStart(pid: number): string | undefined {
  const options = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" }, stdio: "pipe" } as const;
  try {
    const row = execFileSync("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)], options).trim();
    return row.startsWith("Z") ? undefined : row.replace(/^\S+\s+/, "");
  } catch (error) {
    // A ps that is refused its answer ends as one that finds nothing does.
    if (isPidFree(pid)) return undefined;
    const isRefused = hasCode(error, "EPERM", "EACCES") || (error as { status?: number }).status === 1;
    throw isRefused ? new ProcessesHidden() : error;
  }
}

/** The identity of the live process with this pid, if there is one. Windows gives no start time, only the pid. */
export function identify(pid: number): ProcessIdentity | undefined {
  try {
    if (process.platform === "win32") return process.kill(pid, 0) && { pid, startedAt: "" };
    const startedAt = process.platform === "linux" ? linuxStart(pid) : psStart(pid);
    return startedAt === undefined ? undefined : { pid, startedAt };
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}

/** The identity of this process. */
export function ownIdentity(): ProcessIdentity {
  return identify(process.pid)!;
}

/** Whether that very process still runs. */
export function isAlive(identity: ProcessIdentity): boolean {
  return identify(identity.pid)?.startedAt === identity.startedAt;
}

/** A process that has claimed something, with the view of processes in which its pid has meaning. */
export interface Claimant extends ProcessIdentity {
  /** Linux only. */
  view?: { boot: string; pidNamespace: string };
}

let own: Claimant | undefined;

/** This process, as others can later judge it. */
export function ownClaimant(): Claimant {
  const view = (): Claimant["view"] => ({ boot: bootId(), pidNamespace: readlinkSync("/proc/self/ns/pid") });
  return own ??= { ...ownIdentity(), view: unlessMissing(view) };
}

/** Whether the process has certainly ended. One in another PID namespace, as across Codex's sandbox, may live unseen. */
export function isKnownDead(claimant: Claimant): boolean {
  const { view } = ownClaimant();
  if (claimant.view?.boot !== view?.boot) return true;
  return claimant.view?.pidNamespace === view?.pidNamespace && !isAlive(claimant);
}
