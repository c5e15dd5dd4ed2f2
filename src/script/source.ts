import type { AnyNode } from "acorn";
import { type FailureReason, WorkflowError } from "../base/errors.ts";
import type { Position } from "./script.ts";

/** The text of a script, and the places in it. */
export class Source {
  readonly #lineStarts = [0];

  constructor(readonly file: string, readonly text: string) {
    for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) this.#lineStarts.push(at + 1);
  }

  /** The line and column of an offset. */
  position(offset: number): Position {
    let [low, high] = [0, this.#lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#lineStarts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - this.#lineStarts[low]! + 1 };
  }

  /** `message` behind its file, and its line and column when `offset` is known. */
  locate(offset: number | undefined, message: string): string {
    if (offset === undefined) return `${this.file}: ${message}`;
    const { line, column } = this.position(offset);
    return `${this.file}:${line}:${column}: ${message}`;
  }

  /** A failure at an offset. */
  error(reason: FailureReason, offset: number | undefined, message: string): WorkflowError {
    return new WorkflowError(reason, this.locate(offset, message));
  }
}

/** Something that looks wrong at one place in a script. */
export interface Warning {
  node: AnyNode;
  message: string;
}
