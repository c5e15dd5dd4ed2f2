import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { unlessMissing } from "./files.ts";
import { readRange, withStoredFile } from "./stored-file.ts";

const BLOCK_BYTES = 64 * 1024;

/** A line without its line feed, the offset of its first byte, and that of the next line. */
export interface Line {
  text: string;
  start: number;
  end: number;
}

/** Cuts a byte stream into lines at 0x0A alone. `readline` also cuts at U+2028, which JSON text may hold. */
export class LineSplitter {
  #parts: Buffer[] = [];

  constructor(private offset = 0) {}

  /** The lines that `chunk` completes. The splitter keeps a view of `chunk`. */
  *push(chunk: Buffer): Generator<Line> {
    let used = 0;
    for (let feed; (feed = chunk.indexOf(0x0a, used)) !== -1; used = feed + 1) {
      const part = chunk.subarray(used, feed);
      const bytes = this.#parts.length ? Buffer.concat([...this.#parts.splice(0), part]) : part;
      yield { text: bytes.toString(), start: this.offset, end: this.offset += bytes.length + 1 };
    }
    if (used < chunk.length) this.#parts.push(chunk.subarray(used));
  }
}

/** The size of a file, which is 0 until it exists. */
export function sizeOf(path: string): number {
  return unlessMissing(() => statSync(path).size) ?? 0;
}

/** The whole lines of a stored file between two offsets. A last line with no line feed is torn, and is left out. */
export function* readLines(path: string, start = 0, end = sizeOf(path)): Generator<Line> {
  const splitter = new LineSplitter(start);
  for (let offset = start; offset < end; offset += BLOCK_BYTES) {
    yield* splitter.push(withStoredFile(path, (fd) => readRange(fd, offset, Math.min(end, offset + BLOCK_BYTES))));
  }
}

/** The offset from which a file holds just its last `count` lines that `isWanted` accepts. It reads from the end. */
export function offsetOfLast(path: string, count: number, isWanted: (text: string) => boolean): number {
  for (let end = sizeOf(path), length = BLOCK_BYTES, missing = count; end > 0;) {
    const start = Math.max(0, end - length);
    // The first may be only the end of a line.
    const lines = [...readLines(path, start, end)].slice(start && 1).reverse();
    for (const line of lines) if (isWanted(line.text) && --missing === 0) return line.start;
    if (start === 0) break;
    if (lines.length) end = lines.at(-1)!.start;
    else length *= 2;
  }
  return 0;
}
