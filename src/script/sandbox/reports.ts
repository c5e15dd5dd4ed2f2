import { Buffer } from "node:buffer";
import { type FailureReason, isFailureReason } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { preview } from "../../base/text.ts";
import { droppedResult, missingAwaits } from "../lint/awaits.ts";
import type { Script } from "../script.ts";
import { Source, type Warning } from "../source.ts";
import { Tree } from "../syntax/tree.ts";

const MAX_MESSAGE_CHARACTERS = 64 * 1024;

/** The messages of QuickJS that name nothing. */
const BARE_MESSAGE = /^(?:not an? \w+|value is not iterable|cannot convert (?:undefined or null )?to object)$/i;

/** How much of a long line is quoted, on each side of the error. */
const QUOTED_CHARACTERS = 80;

/** A script's text for an event or an error, cut to a size that either can hold. */
export function bounded(message: string): string {
  const cut = message.length - MAX_MESSAGE_CHARACTERS;
  return cut > 0 ? `${message.slice(0, MAX_MESSAGE_CHARACTERS)}… (${cut} more characters)` : message;
}

/** Reads the guest's `FailureReport`s and `Whereabouts`, trusting no field, in terms of the script as written. */
export class Reports {
  readonly #source: Source;
  #tree: Tree | undefined;
  #missingAwaits: Warning[] | undefined;
  #lines: string[] | undefined;

  constructor(readonly script: Script) {
    this.#source = new Source(script.file, script.source);
  }

  /** `message` behind the place that `whereabouts` names. */
  locate(whereabouts: Json | undefined, message: string): string {
    return this.#source.locate(this.#offsetOf(whereabouts), message);
  }

  /** Why a script that returned nothing seems to have meant to return something, if it does. */
  droppedResult(): string[] {
    return droppedResult(this.#parsed()).map(({ node, message }) => this.#source.locate(node.start, message));
  }

  /** What a report says was thrown. The message starts with its place. */
  read(report: Json | undefined): { code?: FailureReason; name?: string; message: string; overLimit: boolean } {
    const fields = isObject(report) ? report : {};
    const name = typeof fields.name === "string" ? bounded(fields.name) : undefined;
    const text = typeof fields.message === "string" && fields.message ? bounded(fields.message) : "(no message)";
    const offset = this.#offsetOf(report);
    const told = name === "TypeError" && offset !== undefined ? this.#explain(text, offset) : text;
    const parts = [typeof fields.lead === "string" && bounded(fields.lead), name !== "Error" && name, told];
    return {
      code: isFailureReason(fields.code) ? fields.code : undefined,
      name,
      message: this.#source.locate(offset, parts.filter(Boolean).join(": ")),
      overLimit: fields.overLimit === true,
    };
  }

  #parsed(): Tree {
    return this.#tree ??= new Tree(this.#source);
  }

  /** Adds the line to a bare message, since the column is only near the fault, and names a missing `await` there. */
  #explain(message: string, offset: number): string {
    if (!BARE_MESSAGE.test(message) && !message.startsWith("cannot read property")) return message;
    const { text } = this.#source;
    const lineStart = offset - this.#source.position(offset).column + 1;
    const lineEnd = offset + text.slice(offset).search(/\n|$/);
    const [from, to] = [Math.max(lineStart, offset - QUOTED_CHARACTERS), Math.min(lineEnd, offset + QUOTED_CHARACTERS)];
    const quote = BARE_MESSAGE.test(message) ? `, in \`${preview(text.slice(from, to))}\`` : "";
    const tree = this.#parsed();
    const cause = (this.#missingAwaits ??= missingAwaits(tree)).find(({ node }) => {
      const member = tree.memberOf(node);
      const { start, end } = member ? tree.callOf(member) ?? member : node;
      return start <= to && end >= from;
    });
    return `${message}${quote}${cause ? `. ${cause.message}` : ""}`;
  }

  #offsetOf(whereabouts: Json | undefined): number | undefined {
    const { stack, offset } = isObject(whereabouts) ? whereabouts : {} as Record<string, undefined>;
    const frame = typeof stack === "string" ? /[( ]script:(\d+):(\d+)\)?$/m.exec(stack) : null;
    if (frame) return this.#sourceOffset(Number(frame[1]), Number(frame[2]));
    return typeof offset === "number" ? offset : undefined;
  }

  /** QuickJS counts columns in bytes of the compiled code, from 0 on the first line and from 1 on the others. */
  #sourceOffset(line: number, byteColumn: number): number {
    const { code, insertions } = this.script.compiled;
    const lines = this.#lines ??= code.split("\n");
    let offset =
      Buffer.from(lines[line - 1] ?? "").toString("utf8", 0, line === 1 ? byteColumn : byteColumn - 1).length;
    for (const before of lines.slice(0, line - 1)) offset += before.length + 1;
    for (const { at, length } of insertions) {
      if (offset <= at) break;
      offset = Math.max(at, offset - length);
    }
    return Math.min(offset, this.script.source.length);
  }
}
