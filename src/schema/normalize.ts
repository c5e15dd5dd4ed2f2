import { messageOf } from "../base/errors.ts";
import { canonicalJson, isObject, type Json, type JsonObject } from "../base/json.ts";
import { compilePattern, type Located, mapChildren, PLAIN_KEYWORDS, pointerTo, schemaError } from "./keywords.ts";
import { References } from "./references.ts";

/** A subschema in the one dialect that every draft is brought to: 2019-09, with no ids or anchors. */
export type Schema = boolean | Rules;

/** The keywords of a normalized subschema that code reads by name. */
export interface Rules {
  [keyword: string]: unknown;
  $ref?: string;
  type?: string | string[];
  enum?: Json[];
  const?: Json;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema;
  unevaluatedProperties?: Schema;
  propertyNames?: Schema;
  required?: string[];
  dependencies?: Record<string, Schema | string[]>;
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
  items?: Schema | Schema[];
  additionalItems?: Schema;
  unevaluatedItems?: Schema;
  contains?: Schema;
  pattern?: string;
  format?: string;
}

/** An authored schema in the common dialect. */
export interface NormalSchema {
  root: Schema;
  /** The target of each `$ref`, by its text. */
  targets: Map<string, { schema: Schema; pointer: string }>;
  /** Each subschema's keywords that hold no subschema, still to be checked against the meta-schema. */
  plainParts: Located[];
  /** Every keyword in use. */
  keywords: Set<string>;
}

/** Ajv skips a property named `__proto__`, so its schema is repeated under this pattern. */
export const PROTO_PATTERN = "^(?:__proto__)$";

/** Brings a schema of any draft to the common dialect. Throws when its structure or a reference is wrong. */
export function normalize(authored: Json): NormalSchema {
  const references = new References(authored);
  const normal: NormalSchema = { root: true, targets: new Map(), plainParts: [], keywords: new Set() };
  const referenced = new Map<string, Located & { $ref: string }>();

  function refer(target: Located): JsonObject {
    const entry = referenced.get(target.pointer) ?? { ...target, $ref: `#/$defs/${referenced.size}` };
    referenced.set(target.pointer, entry);
    return { $ref: entry.$ref };
  }

  function convert({ node, pointer }: Located): Json {
    if (typeof node === "boolean") return node;
    if (!isObject(node)) {
      throw schemaError(
        pointer,
        `must be a schema, such as {"type":"string"}, not ${JSON.stringify(node).slice(0, 60)}`,
      );
    }
    const plain = plainKeywords(node);
    normal.plainParts.push({ node: plain, pointer });
    const { $defs: _defs, definitions: _definitions, prefixItems, ...children } = mapChildren(node, pointer, convert);
    const rules: JsonObject = { ...plain, ...children };
    checkPatterns(rules, pointer);
    if (prefixItems) {
      Object.assign(rules, { items: prefixItems }, "items" in node && { additionalItems: children.items });
    }
    if (isObject(rules.properties) && Object.hasOwn(rules.properties, "__proto__")) {
      rules.patternProperties = {
        ...rules.patternProperties as JsonObject,
        [PROTO_PATTERN]: rules.properties["__proto__"]!,
      };
    }
    for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef"].filter((keyword) => keyword in node)) {
      rules.allOf = [refer(references.resolve(keyword, node[keyword]!, pointer)), ...rules.allOf as Json[] ?? []];
    }
    for (const keyword of Object.keys(rules)) normal.keywords.add(keyword);
    const schema = Array.isArray(node.enum) && node.enum.length === 0 ? false : rules;
    return node.nullable === true ? orNull(schema) : schema;
  }

  normal.root = convert({ node: authored, pointer: "#" }) as Schema;
  // Converting one target can add others, which the iterator then reaches.
  for (const target of referenced.values()) {
    const schema = target.pointer === "#" ? normal.root : convert(target) as Schema;
    normal.targets.set(target.$ref, { schema, pointer: target.pointer });
  }
  return normal;
}

/** What the presence of a property asks for, under any of the three keywords: other properties, or a schema. */
export function dependenciesOf(part: Rules): [string, Schema | string[]][] {
  return [part.dependencies, part.dependentRequired, part.dependentSchemas].flatMap((map) => Object.entries(map ?? {}));
}

/** The schemas that apply when some property is present. */
export function dependentSchemasOf(part: Rules): Schema[] {
  return dependenciesOf(part).flatMap<Schema>(([, needs]) => Array.isArray(needs) ? [] : [needs]);
}

function plainKeywords(node: JsonObject): JsonObject {
  const plain = Object.fromEntries(Object.entries(node).filter(([keyword]) => PLAIN_KEYWORDS.has(keyword)));
  if (isObject(node.dependencies)) {
    plain.dependencies = Object.fromEntries(Object.entries(node.dependencies).filter(([, to]) => Array.isArray(to)));
  }
  // Draft 4 marks a bound as exclusive with a flag beside it.
  for (const [flag, bound] of [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]] as const) {
    if (plain[flag] === false) delete plain[flag];
    if (plain[flag] === true && plain[bound] !== undefined) {
      plain[flag] = plain[bound];
      delete plain[bound];
    }
  }
  for (const keyword of ["enum", "required"]) {
    const list = plain[keyword];
    if (!Array.isArray(list)) continue;
    plain[keyword] = [...new Map(list.map((item) => [canonicalJson(item), item])).values()];
    if (list.length === 0) delete plain[keyword];
  }
  return plain;
}

function checkPatterns(rules: JsonObject, pointer: string): void {
  const patterns = { pattern: [rules.pattern], patternProperties: Object.keys(rules.patternProperties ?? {}) };
  for (const [keyword, list] of Object.entries(patterns)) {
    try {
      for (const pattern of list) if (typeof pattern === "string") compilePattern(pattern);
    } catch (error) {
      throw schemaError(pointerTo(pointer, keyword), messageOf(error));
    }
  }
}

/** OpenAPI's `nullable`. A wider `type` gives shorter problems than a union, where it is enough. */
function orNull(schema: false | JsonObject): JsonObject {
  const couldRefuseNull = ["enum", "const", "allOf", "anyOf", "oneOf", "not", "if"];
  if (!schema || !schema.type || couldRefuseNull.some((keyword) => keyword in schema)) {
    return { anyOf: [schema, { type: "null" }] };
  }
  return { ...schema, type: [...new Set([schema.type, "null"].flat())] };
}

const MAX_ENTRIES = 256;

/** Remembers what `compute` gave for the schemas used last. Key order counts, as the model writes in that order. */
export function cachedBySchema<Result>(compute: (schema: Json) => Result): (schema: Json) => Result {
  const results = new Map<string, Result>();
  return (schema) => {
    const text = JSON.stringify(schema);
    // A copy, so that a caller who later changes its schema cannot change the result.
    const result = results.get(text) ?? compute(JSON.parse(text));
    results.delete(text);
    results.set(text, result);
    if (results.size > MAX_ENTRIES) results.delete(results.keys().next().value!);
    return result;
  };
}
