import { Buffer } from "node:buffer";
import { type FailureReason, isFailureReason } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import type { Script } from "../script.ts";
import { Source } from "../source.ts";

const MAX_MESSAGE_CHARACTERS = 64 * 1024;

/** A script's text for an event or an error, cut to a size that either can hold. */
export function bounded(message: string): string {
  const cut = message.length - MAX_MESSAGE_CHARACTERS;
  return cut > 0 ? `${message.slice(0, MAX_MESSAGE_CHARACTERS)}… (${cut} more characters)` : message;
}

/** Reads the guest's `FailureReport`s and `Whereabouts`, trusting no field, in terms of the script as written. */
export class Reports {
  #source: Source | undefined;
  #lines: string[] | undefined;

  constructor(readonly script: Script) {}

  /** `message` behind the place that `whereabouts` names. */
  locate(whereabouts: Json | undefined, message: string): string {
    const { stack, offset } = isObject(whereabouts) ? whereabouts : {} as Record<string, undefined>;
    const frame = typeof stack === "string" ? /[( ]script:(\d+):(\d+)\)?$/m.exec(stack) : null;
    const fallback = typeof offset === "number" ? offset : undefined;
    this.#source ??= new Source(this.script.file, this.script.source);
    return this.#source.locate(frame ? this.#sourceOffset(Number(frame[1]), Number(frame[2])) : fallback, message);
  }

  /** What a report says was thrown. The message starts with its place. */
  read(report: Json | undefined): { code?: FailureReason; name?: string; message: string; overLimit: boolean } {
    const fields = isObject(report) ? report : {};
    const name = typeof fields.name === "string" ? bounded(fields.name) : undefined;
    const text = typeof fields.message === "string" && fields.message ? bounded(fields.message) : "(no message)";
    const parts = [typeof fields.lead === "string" && bounded(fields.lead), name !== "Error" && name, text];
    return {
      code: isFailureReason(fields.code) ? fields.code : undefined,
      name,
      message: this.locate(report, parts.filter(Boolean).join(": ")),
      overLimit: fields.overLimit === true,
    };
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
