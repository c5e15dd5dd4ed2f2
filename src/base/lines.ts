import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";

/** Cuts a byte stream into lines at 0x0A alone. `readline` also cuts at U+2028, which JSON text may hold. */
export class LineSplitter {
  #parts: Buffer[] = [];

  /** The lines that `chunk` completes, without their line feeds. The splitter keeps a view of `chunk`. */
  push(chunk: Buffer): string[] {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(0x0a); end !== -1; end = chunk.indexOf(0x0a, start)) {
      const part = chunk.subarray(start, end);
      lines.push((this.#parts.length ? Buffer.concat([...this.#parts.splice(0), part]) : part).toString());
      start = end + 1;
    }
    if (start < chunk.length) this.#parts.push(chunk.subarray(start));
    return lines;
  }

  /** How many bytes wait for their line feed. */
  get pendingBytes(): number {
    return this.#parts.reduce((sum, part) => sum + part.length, 0);
  }
}

const CHUNK_BYTES = 256 * 1024;

/** The whole lines of a file, one at a time. A last line with no line feed is a torn write, and is left out. */
export function* readLines(path: string): Generator<string> {
  const descriptor = openSync(path, "r");
  try {
    const splitter = new LineSplitter();
    while (true) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, chunk, 0, CHUNK_BYTES, null);
      if (length === 0) return;
      yield* splitter.push(chunk.subarray(0, length));
    }
  } finally {
    closeSync(descriptor);
  }
}
