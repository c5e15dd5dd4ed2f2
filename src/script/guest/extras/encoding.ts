// Bytes cross to the host as text with one character for each.
import { ask } from "../bridge.ts";

const CHUNK_BYTES = 8192;

function toBinary(input: ArrayBuffer | ArrayBufferView): string {
  if (!ArrayBuffer.isView(input) && !(input instanceof ArrayBuffer)) {
    throw new TypeError("TextDecoder decodes an ArrayBuffer or a view of one");
  }
  const { buffer, byteOffset, byteLength } = ArrayBuffer.isView(input) ? input : new Uint8Array(input);
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  let binary = "";
  for (let at = 0; at < byteLength; at += CHUNK_BYTES) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + CHUNK_BYTES));
  }
  return binary;
}

/** The standard `TextEncoder`. */
export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text: unknown = ""): Uint8Array {
    const binary = ask<string>("encode", String(text));
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }

  encodeInto(text: unknown, target: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    const fitting = bytes.subarray(0, written);
    target.set(fitting);
    return { read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(fitting).length, written };
  }
}

/** The standard `TextDecoder`. */
export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  // The host keeps no state, so a stream is decoded from its start each time.
  #stream = { binary: "", given: 0 };

  constructor(label: unknown = "utf-8", options: { fatal?: unknown; ignoreBOM?: unknown } = {}) {
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
    this.encoding = ask<{ encoding: string }>("decode", String(label), {}, "").encoding;
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), options: { stream?: unknown } = {}): string {
    const { given } = this.#stream;
    const binary = this.#stream.binary + toBinary(input);
    const settings = { fatal: this.fatal, ignoreBOM: this.ignoreBOM, stream: Boolean(options.stream) };
    this.#stream = { binary: "", given: 0 };
    const { text } = ask<{ text: string }>("decode", this.encoding, settings, binary);
    if (settings.stream) this.#stream = { binary, given: text.length };
    return text.slice(given);
  }
}

/** The standard `atob`. */
export function atob(text: unknown): string {
  return ask("atob", String(text));
}

/** The standard `btoa`. */
export function btoa(text: unknown): string {
  return ask("btoa", String(text));
}
