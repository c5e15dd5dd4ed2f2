import { randomUUID } from "node:crypto";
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

/** A new name, beside `path`, for a file or directory that this process will rename or remove. */
export function temporaryPath(path: string): string {
  return `${path}.${ownerTag()}.${randomUUID().slice(0, 8)}.tmp`;
}
