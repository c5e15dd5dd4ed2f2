import { invalidInput } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";

/** A subschema as authored, and its JSON Pointer. */
export interface Located {
  node: Json;
  pointer: string;
}

/** The bounds that apply to numbers. */
export const NUMBER_KEYWORDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/** The constraints that apply to strings. */
export const STRING_KEYWORDS = ["minLength", "maxLength", "pattern", "format"];

/** The keywords that hold no subschema and matter to validation or to the model. */
export const PLAIN_KEYWORDS = new Set([
  ...NUMBER_KEYWORDS,
  ...STRING_KEYWORDS,
  ..."type enum const required dependentRequired minProperties maxProperties".split(" "),
  ..."minItems maxItems uniqueItems minContains maxContains title description default examples".split(" "),
]);

const HOLDS_ONE = new Set([
  ..."not if then else additionalProperties unevaluatedProperties propertyNames".split(" "),
  ..."items additionalItems unevaluatedItems contains".split(" "),
]);
const HOLDS_LIST = new Set(["allOf", "anyOf", "oneOf", "prefixItems", "items"]);
const HOLDS_MAP = new Set("properties patternProperties dependencies dependentSchemas $defs definitions".split(" "));

/** A copy of the keywords of `node` that hold subschemas, with `convert` applied to each subschema. */
export function mapChildren(node: JsonObject, pointer: string, convert: (child: Located) => Json): JsonObject {
  const mapped: JsonObject = {};
  for (const [keyword, value] of Object.entries(node)) {
    const here = pointerTo(pointer, keyword);
    const at = (child: Json, key: string | number): Json => convert({ node: child, pointer: pointerTo(here, key) });
    if (HOLDS_LIST.has(keyword) && Array.isArray(value)) {
      if (value.length === 0 && keyword.endsWith("Of")) throw schemaError(here, "must list at least one schema");
      mapped[keyword] = value.map(at);
    } else if (HOLDS_ONE.has(keyword)) {
      mapped[keyword] = convert({ node: value, pointer: here });
    } else if (HOLDS_LIST.has(keyword)) {
      throw schemaError(here, "must be an array of schemas");
    } else if (HOLDS_MAP.has(keyword)) {
      if (!isObject(value)) throw schemaError(here, "must be an object whose values are schemas");
      const isNameList = (child: Json): boolean => keyword === "dependencies" && Array.isArray(child);
      mapped[keyword] = Object.fromEntries(
        Object.entries(value).map(([name, child]) => [name, isNameList(child) ? child : at(child, name)]),
      );
    }
  }
  return mapped;
}

/** The direct subschemas of `node`. */
export function childrenOf(node: JsonObject, pointer: string): Located[] {
  const children: Located[] = [];
  mapChildren(node, pointer, (child) => children.push(child));
  return children;
}

/** `pointer` extended by one key. */
export function pointerTo(pointer: string, key: string | number): string {
  return `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The refusal of an authored schema for a fault at `pointer`. */
export function schemaError(pointer: string, fault: string): Error {
  return invalidInput(`Invalid schema at ${pointer}: ${fault}.`);
}

/** Compiles a pattern as Unicode, or in the older syntax that allows escapes such as `\_`. */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}
