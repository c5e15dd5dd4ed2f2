import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import {
  closeSync,
  linkSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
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

/** Options for whole-file writes. */
export interface WriteOptions {
  /** Sync the content to disk before the file appears. Default: false. */
  flush?: boolean;
}

function publish(path: string, data: string | Uint8Array, { flush }: WriteOptions, place: typeof renameSync): void {
  const temporary = temporaryPath(path);
  try {
    writeFileSync(temporary, data, { mode: PRIVATE_FILE, flag: "wx", flush: flush ?? false });
    place(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Replaces a file so that readers see the old content or the new, never a part. */
export function writeAtomically(path: string, data: string | Uint8Array, options: WriteOptions = {}): void {
  publish(path, data, options, renameSync);
}

/** Creates a whole file unless it exists. Of several racing callers, exactly one gets true. */
export function createAtomically(path: string, data: string | Uint8Array, options: WriteOptions = {}): boolean {
  try {
    publish(path, data, options, linkSync);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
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
