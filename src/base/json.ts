const MAX_DEPTH = 1000;
const MAX_INDENTATION = 16 * 1024 * 1024;

/** A value that JSON can carry. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

/** A JSON object. */
export interface JsonObject {
  [key: string]: Json;
}

/** Whether `value` is an object that is neither null nor an array. */
export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON text with every object's keys sorted, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value).filter((key) => value[key] !== undefined).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`).join(",")}}`;
}

/** How many values `value` holds at each depth, from 1. It does not recurse, so no value is too deep for it. */
function* widths(value: unknown): Generator<number> {
  for (let level = [value]; level.length;) {
    const next: unknown[] = [];
    let width = 0;
    for (const holder of level) {
      if (typeof holder !== "object" || !holder) continue;
      for (const member of Array.isArray(holder) ? holder : Object.values(holder)) {
        width++;
        if (typeof member === "object") next.push(member);
      }
    }
    if (width) yield width;
    level = next;
  }
}

/** What is wrong with `value` if it nests so deeply that writing it could overflow the stack. */
export function nestingFault(value: unknown): string | undefined {
  let depth = 0;
  for (const _ of widths(value)) if (++depth > MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`;
}

/** The form in which records and results are printed and stored: indented, unless that takes over 16 MiB of spaces. */
export function prettyJson(value: unknown): string {
  const indentation = [...widths(value)].reduce((sum, width, index) => sum + 2 * (index + 1) * width, 0);
  return `${JSON.stringify(value, null, indentation > MAX_INDENTATION ? 0 : 2)}\n`;
}

/** The JSON object in `text`, if it holds one. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  const value = parseJson(text);
  return isObject(value) ? value : undefined;
}

/** The value of JSON text; undefined if it is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether `value` is a string. */
export function isText(value: unknown): value is string {
  return typeof value === "string";
}
