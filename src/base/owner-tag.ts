import { readlinkSync } from "node:fs";
import process from "node:process";

let own: string | undefined;

function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid").replace(/\D/g, "");
  } catch {
    return "0";
  }
}

/** Marks something as this process's, so that another can tell when it has been left behind: `<namespace>-<pid>`. */
export function ownerTag(): string {
  return own ??= `${pidNamespace()}-${process.pid}`;
}

/** Whether the process of that tag has certainly ended. One in another PID namespace, as in a sandbox, may live unseen. */
export function isOwnerGone(tag: string): boolean {
  const [namespace, pid] = tag.split("-");
  if (!ownerTag().startsWith(`${namespace}-`)) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
