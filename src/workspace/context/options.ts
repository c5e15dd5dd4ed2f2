import { invalidInput } from "../../base/errors.ts";
import { isText, type Json, type JsonObject } from "../../base/json.ts";
import { preview } from "../../base/text.ts";

const LIMITS = {
  maxFiles: { usual: 24, min: 1, max: 100 },
  maxFileBytes: { usual: 12_000, min: 1_000, max: 50_000 },
  maxBytes: { usual: 80_000, min: 10_000, max: 200_000 },
  maxDiffBytes: { usual: 60_000, min: 1_000, max: 200_000 },
};

/** The options of `workspaceContext()`, checked and clamped. */
export interface ContextOptions extends Record<keyof typeof LIMITS, number> {
  query: string;
  files: string[];
  includeDiff: boolean;
  diffBaseRef: string | undefined;
}

const isNumber = (value: Json): value is number => typeof value === "number";
const isBoolean = (value: Json): value is boolean => typeof value === "boolean";
const isStrings = (value: Json): value is string[] => Array.isArray(value) && value.every(isText);

/** Reads what a script passed. Null counts as absent, and a value of the wrong type is refused. */
export function readContextOptions(options: JsonObject): ContextOptions {
  function read<T extends Json>(name: string, accepts: (value: Json) => value is T, expected: string): T | undefined {
    const value = options[name];
    if (value === undefined || value === null) return undefined;
    if (accepts(value)) return value;
    throw invalidInput(`workspaceContext(): ${name} must be ${expected}; got ${preview(JSON.stringify(value), 80)}.`);
  }
  function limit(name: keyof typeof LIMITS): number {
    const { usual, min, max } = LIMITS[name];
    return Math.min(max, Math.max(min, Math.floor(read(name, isNumber, "a number") ?? usual)));
  }
  return {
    query: read("query", isText, "a string") ?? "",
    files: read("files", isStrings, "an array of paths") ?? [],
    includeDiff: read("includeDiff", isBoolean, "true or false") ?? false,
    diffBaseRef: read("diffBaseRef", isText, "a string") || undefined,
    maxFiles: limit("maxFiles"),
    maxFileBytes: limit("maxFileBytes"),
    maxBytes: limit("maxBytes"),
    maxDiffBytes: limit("maxDiffBytes"),
  };
}
