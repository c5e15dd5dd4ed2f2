import { Buffer } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import process from "node:process";
import * as v from "valibot";
import { hasCode, UserError } from "./errors.ts";
import { parseObject } from "./json.ts";

/** The most that a record may hold. */
export const MAX_RECORD_BYTES = 256 * 1024;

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

/** Why `value` does not fit `schema`, if it does not, as a clause. */
export function shapeFault(schema: v.GenericSchema, value: unknown): string | undefined {
  const issue = v.safeParse(schema, value, { abortEarly: true }).issues?.[0];
  const path = issue && v.getDotPath(issue);
  if (!path) return issue && "it is not a JSON object of the right kind";
  return issue.expected === "never"
    ? `its field ${JSON.stringify(path)} is unknown`
    : `its ${path} is missing or not understood`;
}

/** Reads a stored JSON record of at most `maxBytes`, and checks its shape. Fields that `schema` lacks are kept. */
export function readRecord<T>(path: string, schema: v.GenericSchema<T>, maxBytes = MAX_RECORD_BYTES): T {
  const damaged = (problem: string): Error => new UserError(`${path} is damaged: ${problem}.`);
  const record = withStoredFile(path, (fd, size) => {
    if (size > maxBytes) throw damaged(`it has more than ${maxBytes} bytes`);
    return parseObject(readRange(fd, 0, size).toString());
  });
  const fault = shapeFault(schema, record);
  if (fault) throw damaged(fault);
  return record as T;
}

/** What `read` gives, unless the file that it reads is missing, damaged or closed to us. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError || hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "EACCES")) return undefined;
    throw error;
  }
}

/** A field that holds any text. */
export const TEXT = v.string();

/** A field that holds text or null. */
export const TEXT_OR_NULL = v.nullable(TEXT);

/** A field that holds an ISO 8601 time. */
export const TIME = v.pipe(TEXT, v.check((time) => !Number.isNaN(Date.parse(time))));

/** A field that holds the pid of a job. A lower one would make a signal reach far more than that. */
export const PID = v.pipe(v.number(), v.safeInteger(), v.minValue(2));

/** A field that names a process. */
export const IDENTITY = v.object({ pid: PID, startedAt: TEXT });
