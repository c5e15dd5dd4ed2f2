import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { unlessMissing } from "../../base/files.ts";
import { isText, parseObject } from "../../base/json.ts";
import { readRange, withStoredFile } from "../../base/stored-file.ts";
import type { ProgressEvent } from "../../view/events.ts";

const BLOCK_BYTES = 64 * 1024;
const LINE_FEED = 0x0a;

/** One whole line of `progress.jsonl`. */
export interface ProgressLine {
  text: string;
  /** Undefined when the line is malformed. */
  event: ProgressEvent | undefined;
  /** The offset of the next line. */
  end: number;
}

function parseEvent(text: string): ProgressEvent | undefined {
  const record = parseObject(text);
  return isText(record?.event) ? record as unknown as ProgressEvent : undefined;
}

function readBytes(path: string, start: number, end: number): Buffer {
  return withStoredFile(path, (fd) => readRange(fd, start, end));
}

/** The size of the log, which is 0 until it exists. */
export function progressSize(path: string): number {
  return unlessMissing(() => statSync(path).size) ?? 0;
}

/** The whole lines between two offsets, a block at a time. */
export function* readLines(path: string, start: number, end: number): Generator<ProgressLine> {
  for (let offset = start, length = BLOCK_BYTES; offset < end;) {
    const block = readBytes(path, offset, Math.min(end, offset + length));
    let used = 0;
    for (let feed; (feed = block.indexOf(LINE_FEED, used)) !== -1; used = feed + 1) {
      const text = block.toString("utf8", used, feed);
      yield { text, event: parseEvent(text), end: offset + feed + 1 };
    }
    if (block.length < length) return;
    offset += used;
    length = used ? BLOCK_BYTES : length * 2;
  }
}

/** The offset from which the log holds just its last `count` events that `isWanted` accepts. It reads from the end. */
export function offsetOfLast(path: string, count: number, isWanted: (event: ProgressEvent) => boolean): number {
  let missing = count;
  for (let end = progressSize(path), length = BLOCK_BYTES; end > 0;) {
    const start = Math.max(0, end - length);
    const block = readBytes(path, start, end);
    const scannedFrom = end;
    for (let feed = block.lastIndexOf(LINE_FEED); feed !== -1;) {
      const previous = feed === 0 ? -1 : block.lastIndexOf(LINE_FEED, feed - 1);
      if (previous === -1 && start > 0) break;
      const event = parseEvent(block.toString("utf8", previous + 1, feed));
      end = start + previous + 1;
      if (event && isWanted(event) && --missing === 0) return end;
      feed = previous;
    }
    if (start === 0) break;
    length = end < scannedFrom ? BLOCK_BYTES : length * 2;
  }
  return 0;
}

/** The last event that `isWanted` accepts. It reads from the end. */
export function lastEvent(path: string, isWanted: (event: ProgressEvent) => boolean): ProgressEvent | undefined {
  const [line] = readLines(path, offsetOfLast(path, 1, isWanted), progressSize(path));
  return line?.event && isWanted(line.event) ? line.event : undefined;
}
