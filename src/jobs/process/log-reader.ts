import { Buffer } from "node:buffer";
import { readdirSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { readRange, withStoredFile } from "../../base/stored-file.ts";
import { segmentPath } from "./log-files.ts";

/** Where an earlier read stopped: its `nextOffset` and, if kept, its `generation`. */
export interface Cursor {
  offset: number;
  generation?: string;
}

/** A piece of one stream. Offsets count bytes since the stream began. */
export interface LogRead {
  text: string;
  startOffset: number;
  nextOffset: number;
  /** Names this log, and changes when it drops old output. Null until the log exists. */
  generation: string | null;
  /** The cursor pointed at dropped output or into another log, so reading started afresh. */
  compacted: boolean;
  /** Earlier bytes that the caller has not read were left out. */
  truncated: boolean;
}

/** What is on disk of one stream. */
export interface LogExtent {
  /** The offset of each segment, in order. */
  segments: number[];
  /** How many bytes the stream has carried. */
  size: number;
  modifiedAt: Date;
}

/** Undefined until the log exists. */
export function measureLog(path: string): LogExtent | undefined {
  const prefix = `${basename(path)}.`;
  const segments = (unlessMissing(() => readdirSync(dirname(path))) ?? []).filter((name) => name.startsWith(prefix))
    .map((name) => Number(name.slice(prefix.length))).filter(Number.isInteger).sort((a, b) => a - b);
  const last = segments.at(-1);
  if (last === undefined) return undefined;
  const stats = statSync(segmentPath(path, last), { throwIfNoEntry: false });
  return stats ? { segments, size: last + stats.size, modifiedAt: stats.mtime } : measureLog(path);
}

/** The bytes from `start` to the end, or fewer when the writer has dropped a segment meanwhile. */
function readToEnd(path: string, { segments, size }: LogExtent, start: number): Buffer {
  const parts: Buffer[] = [];
  for (let index = segments.length - 1, end = size; index >= 0 && end > start; end = segments[index--]!) {
    const offset = segments[index]!;
    const read = (fd: number): Buffer => readRange(fd, Math.max(0, start - offset), end - offset);
    const part = unlessMissing(() => withStoredFile(segmentPath(path, offset), read));
    if (!part) break;
    parts.unshift(part);
  }
  return Buffer.concat(parts);
}

/** How many of the first bytes end a character that began before them. */
function leadingFragment(bytes: Uint8Array): number {
  let length = 0;
  while (length < 3 && (bytes[length]! & 0xc0) === 0x80) length++;
  return length;
}

/** How many of the last bytes begin a character whose end has not been written yet. */
function trailingFragment(bytes: Uint8Array): number {
  for (let length = 1; length <= Math.min(3, bytes.length); length++) {
    const byte = bytes[bytes.length - length]!;
    if ((byte & 0xc0) !== 0x80) return Math.clz32(~byte << 24) > length ? length : 0;
  }
  return 0;
}

/** Reads the newest `maxBytes` that follow the cursor, in whole characters. `isGrowing` while the job is active. */
export function readLog(path: string, maxBytes: number, isGrowing: boolean, cursor?: Cursor): LogRead {
  const extent = measureLog(path);
  if (!extent) return { text: "", startOffset: 0, nextOffset: 0, generation: null, compacted: false, truncated: false };
  const oldest = extent.segments[0]!;
  const logName = sha256(path).slice(-8);
  const isOurs = cursor !== undefined && cursor.offset <= extent.size &&
    (cursor.generation ?? logName).startsWith(logName);
  const unread = isOurs ? cursor.offset : 0;

  let bytes = readToEnd(path, extent, Math.max(unread, extent.size - maxBytes));
  const truncated = extent.size - bytes.length > unread;
  const wasDropped = truncated && extent.size - bytes.length <= oldest;
  if (truncated) bytes = bytes.subarray(leadingFragment(bytes));
  const startOffset = extent.size - bytes.length;
  if (isGrowing) bytes = bytes.subarray(0, bytes.length - trailingFragment(bytes));
  return {
    text: `${wasDropped ? `[log truncated: the first ${startOffset} bytes were dropped]\n` : ""}${bytes.toString()}`,
    startOffset,
    nextOffset: startOffset + bytes.length,
    generation: `${logName}${sha256(String(oldest)).slice(-8)}`,
    compacted: cursor !== undefined && (!isOurs || unread < oldest),
    truncated,
  };
}
