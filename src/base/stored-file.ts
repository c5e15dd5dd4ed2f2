import { Buffer } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import process from "node:process";
import { UserError } from "./errors.ts";
import { isObject, isText, parseObject } from "./json.ts";

/** Calls `use` with a stored file, which must be the user's own regular file and not a link to one. */
export function withStoredFile<T>(path: string, use: (fd: number, size: number) => T): T {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.uid !== (process.getuid?.() ?? stats.uid)) {
      throw new UserError(`${path} is not a regular file of yours.`);
    }
    return use(fd, stats.size);
  } finally {
    closeSync(fd);
  }
}

/** The bytes of an open file from `start` up to `end`, or up to where it ends. */
export function readRange(fd: number, start: number, end: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.max(0, end - start));
  return buffer.subarray(0, buffer.length && readSync(fd, buffer, 0, buffer.length, start));
}

/** For each field that a stored record must have, the test of its value. */
export type RecordShape<T> = { [Field in keyof T]?: (value: unknown) => boolean };

/** Reads a stored JSON record of at most `maxBytes`, and checks its shape. */
export function readRecord<T>(path: string, shape: RecordShape<T>, maxBytes: number): T {
  const damaged = (problem: string): Error => new UserError(`${path} is damaged: ${problem}.`);
  const text = withStoredFile(path, (fd, size) => {
    if (size > maxBytes) throw damaged(`it has more than ${maxBytes} bytes`);
    return readFileSync(fd, "utf8");
  });
  const record = parseObject(text);
  if (!record) throw damaged("it is not a JSON object");
  for (const field in shape) {
    if (!shape[field]!(record[field])) throw damaged(`its ${field} is missing or not understood`);
  }
  return record as T;
}

/** Whether `value` is a string or null. */
export function isTextOrNull(value: unknown): boolean {
  return value === null || isText(value);
}

/** Whether `value` can be the pid of a job. A lower one would make a signal reach far more than that. */
export function isPid(value: unknown): boolean {
  return Number.isInteger(value) && Number(value) > 1;
}

/** Whether `value` names a process. */
export function isIdentity(value: unknown): boolean {
  return isObject(value) && isPid(value.pid) && isText(value.startedAt);
}
