import { Buffer } from "node:buffer";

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
