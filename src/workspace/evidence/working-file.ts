import { Buffer } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

/** The first part of a file. */
export interface FileStart {
  text: string;
  /** The whole file's size in bytes. */
  size: number;
  isExecutable: boolean;
}

/** How much of a file is read to tell what it is. */
export const SNIFF_BYTES = 64 * 1024;

const scanBuffer = Buffer.allocUnsafe(SNIFF_BYTES);

/** Git's own test: a NUL near the start. */
export function isBinary(text: string): boolean {
  return text.slice(0, 8000).includes("\0");
}

/** What `read` makes of a regular file. Undefined for a link, a pipe, and anything missing or unreadable. */
function withRegularFile<T>(path: string, read: (descriptor: number, size: number, mode: number) => T): T | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    return undefined;
  }
  try {
    const stats = fstatSync(descriptor);
    return stats.isFile() ? read(descriptor, stats.size, stats.mode) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Up to `maxBytes` of a regular file. */
export function readFileStart(path: string, maxBytes: number): FileStart | undefined {
  return withRegularFile(path, (descriptor, size, mode) => {
    const wanted = Math.min(size, maxBytes);
    const buffer = wanted <= SNIFF_BYTES ? scanBuffer : Buffer.allocUnsafe(wanted);
    const text = buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, wanted, 0));
    return { text, size, isExecutable: (mode & 0o100) !== 0 };
  });
}

function countLineFeeds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** The lines in `text`. A last one with no line feed counts. */
export function countLines(text: string): number {
  return countLineFeeds(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
}

/** The lines in a regular file of any size. */
export function countFileLines(path: string): number | undefined {
  return withRegularFile(path, (descriptor) => {
    let [count, text] = [0, ""];
    for (let length; (length = readSync(descriptor, scanBuffer)) > 0;) {
      count += countLineFeeds(text);
      text = scanBuffer.toString("latin1", 0, length);
    }
    return count + countLines(text);
  });
}

/** The longest start of `text` that fits `maxBytes` of UTF-8. */
export function cutToBytes(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}
