import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { compilePattern, NUMBER_KEYWORDS, STRING_KEYWORDS } from "./keywords.ts";
import { typeOf } from "./variants.ts";

/** How much of each limited thing a schema holds, or may hold. */
export interface Size {
  /** Objects inside objects. */
  depth: number;
  properties: number;
  enumValues: number;
  /** The total length of property names, definition names and listed strings. */
  characters: number;
}

/** The size limits of the hosted API's strict mode. */
export const STRICT_LIMITS: Readonly<Size> = { depth: 10, properties: 5000, enumValues: 1000, characters: 120_000 };

const FORMATS = new Set(["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"]);

/** The constraints that strict mode takes for each type. */
export const STRICT_KEYWORDS: Readonly<Record<string, string[]>> = {
  string: STRING_KEYWORDS,
  number: NUMBER_KEYWORDS,
  integer: NUMBER_KEYWORDS,
  array: ["minItems", "maxItems"],
};

const STRUCTURE: Readonly<Record<string, string[]>> = {
  array: ["items"],
  object: ["properties", "required", "additionalProperties"],
};

/** Whether strict mode takes this value for one of the `STRICT_KEYWORDS`. */
export function isStrictConstraint(keyword: string, value: unknown): boolean {
  if (keyword === "format") return FORMATS.has(String(value));
  if (keyword !== "pattern") return typeof value === "number";
  // Lookarounds, named groups, backreferences, word boundaries, and Unicode properties and code points in braces.
  const isBeyondTheService = /\(\?[^:]|\\[1-9kbBpP]|\\u\{/.test(String(value).replaceAll("\\\\", ""));
  return !isBeyondTheService && compilePattern(String(value)).unicode;
}

/** Whether strict mode takes `value` as a property name or a listed value: a scalar that needs no escape. */
export function isStrictLiteral(value: Json): boolean {
  return (value === null || typeof value !== "object") && !JSON.stringify(value).includes("\\");
}

/** Whether strict mode takes `values` as one `enum`. */
export function isStrictEnum(values: Json[]): boolean {
  return values.length > 0 && values.every(isStrictLiteral) && (values.length <= 250 || lengthOf(values) <= 15_000);
}

/** The characters that `values` count towards the limit. */
export function lengthOf(values: Json[]): number {
  return values.reduce<number>((sum, value) => sum + String(value).length, 0);
}

/** Whether strict mode takes a valid schema as it stands. */
export function isStrict(root: Json): root is JsonObject {
  if (!isObject(root) || root.type !== "object") return false;
  const { $schema: _draft, $defs = {}, definitions = {}, ...body } = root;
  const named = Object.entries({ $defs, definitions }).flatMap(([group, schemas]) =>
    Object.entries(schemas as JsonObject).map(([name, schema]) => ({ name, schema, $ref: `#/${group}/${name}` }))
  );
  const references = new Set<Json>(["#", ...named.map(({ $ref }) => $ref)]);
  const size: Size = { depth: 0, properties: 0, enumValues: 0, characters: lengthOf(named.map(({ name }) => name)) };

  function check(node: Json | undefined, depth: number): boolean {
    if (!isObject(node)) return false;
    if (node.$ref !== undefined) return Object.keys(node).length === 1 && references.has(node.$ref);
    const { title: _title, description: _description, ...rules } = node;
    if (Array.isArray(rules.anyOf)) {
      return Object.keys(rules).length === 1 && rules.anyOf.every((branch) => check(branch, depth));
    }
    const types = [rules.type ?? []].flat() as string[];
    const isAllowed = (key: string): boolean =>
      ["type", "enum", "const"].includes(key) ||
      types.some((type) =>
        STRUCTURE[type]?.includes(key) || (STRICT_KEYWORDS[type]?.includes(key) && isStrictConstraint(key, rules[key]))
      );
    return types.length > 0 && Object.keys(rules).every(isAllowed) && checkValues(rules, types) &&
      (!types.includes("array") || check(rules.items, depth)) &&
      (!types.includes("object") || checkObject(rules, depth + 1));
  }

  function checkValues(rules: JsonObject, types: string[]): boolean {
    if (rules.enum === undefined && rules.const === undefined) return true;
    const values = [...rules.enum as Json[] ?? [], ...rules.const === undefined ? [] : [rules.const]];
    size.enumValues += values.length;
    size.characters += lengthOf(values);
    const hasType = (value: Json): boolean =>
      types.includes(typeOf(value)) || (Number.isInteger(value) && types.includes("integer"));
    return isStrictEnum(values) && values.every(hasType);
  }

  function checkObject({ properties, required = [], additionalProperties }: JsonObject, depth: number): boolean {
    if (!isObject(properties) || additionalProperties !== false || !Array.isArray(required)) return false;
    const names = Object.keys(properties);
    const listed = new Set(required);
    size.depth = Math.max(size.depth, depth);
    size.properties += names.length;
    size.characters += lengthOf(names);
    return required.length === names.length &&
      names.every((name) => listed.has(name) && isStrictLiteral(name) && check(properties[name], depth));
  }

  return [body, ...named.map(({ schema }) => schema)].every((schema) => check(schema, 0)) &&
    (Object.keys(size) as (keyof Size)[]).every((measure) => size[measure] <= STRICT_LIMITS[measure]);
}
