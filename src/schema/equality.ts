import type { FuncKeywordDefinition } from "ajv";
import { canonicalJson, type Json } from "../base/json.ts";

function isOneOf(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(canonicalJson));
  return (value) => texts.has(canonicalJson(value));
}

/**
 * The keywords that compare values. Ajv's own comparison throws or errs on an object with a property named `valueOf`,
 * `toString` or `constructor`, and takes quadratic time for `uniqueItems`.
 */
export const EQUALITY_KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: "enum", errors: false, compile: isOneOf },
  { keyword: "const", errors: false, compile: (only: Json) => isOneOf([only]) },
  {
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    validate: (isUnique: boolean, items: Json[]) =>
      !isUnique || new Set(items.map(canonicalJson)).size === items.length,
  },
];
