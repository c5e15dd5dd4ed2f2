import type { ScriptGlobals } from "../../script/globals.ts";

declare const hash: ScriptGlobals["hash"];

/** A short digest of any JSON value, fit for an agent's key. */
export function shortHash(value: unknown): string {
  return hash(value).slice(-16);
}

/** `text` between tags that carry its own digest, so that it cannot hold its closing tag. */
export function quoted(name: string, text: string): string {
  const tag = `${name}-${shortHash(text)}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

/** A prompt made of these paragraphs. Those that are `false` are left out. */
export function paragraphs(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** The schema of a text that must say something. */
export const PROSE = { type: "string", minLength: 1 };

/** The schema of an object with exactly these properties. A model writes them in this order. */
export function record(properties: Record<string, object>): object {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
