import { Buffer } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { LineSplitter } from "./lines.ts";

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
