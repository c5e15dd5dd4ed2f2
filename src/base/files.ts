import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import {
  closeSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { hasCode, invalidInput, messageOf } from "./errors.ts";

/** The mode of every file that we store. */
export const PRIVATE_FILE = 0o600;

/** Creates a directory, and its missing parents, that only the user can enter. */
export function makePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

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

/** Replaces a file so that readers see the old content or the new, never a part. `flush` syncs it to disk first. */
export function writeAtomically(path: string, data: string | Uint8Array, { flush = false } = {}): void {
  const temporary = temporaryPath(path);
  try {
    writeFileSync(temporary, data, { mode: PRIVATE_FILE, flag: "wx", flush });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** What a rename fails with when a directory that holds something is in its way. */
export const OCCUPIED: string[] = ["ENOTEMPTY", "EEXIST", ...process.platform === "win32" ? ["EPERM"] : []];

/** Creates a directory that holds one file, unless it holds one already. Of racing callers, exactly one gets true. */
export function claimDirectory(path: string, name: string, content = ""): boolean {
  const staged = temporaryPath(path);
  mkdirSync(staged, { mode: 0o700 });
  try {
    writeFileSync(join(staged, name), content, { mode: PRIVATE_FILE });
    renameSync(staged, path);
    return true;
  } catch (error) {
    rmSync(staged, { recursive: true, force: true });
    if (hasCode(error, ...OCCUPIED)) return false;
    throw error;
  }
}

/** What `read` returns, or undefined when the path that it reads does not exist. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** A file's bytes, unless it has more than `maxBytes`. A pipe or a device has no size to ask for, and may never end. */
function readUpTo(path: string, maxBytes: number): Buffer | undefined {
  // Memory that is never written to costs nothing.
  const buffer = Buffer.allocUnsafe(maxBytes + 1);
  const descriptor = openSync(path, "r");
  try {
    for (let length = 0, count; length <= maxBytes; length += count) {
      count = readSync(descriptor, buffer, length, buffer.length - length, null);
      if (count === 0) return buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Reads a UTF-8 file that a person wrote, without its BOM. `what` names it in errors, such as "script file". */
export function readUserFile(path: string, what: string, maxBytes: number): string {
  const refuse = (problem: string): Error => invalidInput(`The ${what} ${path} ${problem}.`);
  const stats = unlessMissing(() => statSync(path));
  if (!stats) throw refuse("does not exist");
  if (stats.isDirectory()) throw refuse("is a directory; name a file");
  if (stats.size > maxBytes) throw refuse(`has ${stats.size} bytes; the limit is ${maxBytes}`);
  try {
    const bytes = readUpTo(path, maxBytes);
    if (bytes) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw refuse(error instanceof TypeError ? "is not UTF-8; save it as UTF-8" : `is unreadable: ${messageOf(error)}`);
  }
  throw refuse(`has more than the limit of ${maxBytes} bytes`);
}
