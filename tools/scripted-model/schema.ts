import type { Json } from "../../src/base/json.ts";

/** The keywords of JSON Schema that the scripted model reads. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  type?: string | string[];
  const?: Json;
  enum?: Json[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
}

const BANNED_KEYWORDS = ["oneOf", "allOf", "not", "if", "patternProperties", "uniqueItems"];

function resolveReference(root: Schema, reference: string): Schema {
  return reference.split("/").slice(1).reduce((node, key) => (node as Record<string, Schema>)[key]!, root);
}

/** The smallest useful value that fits `schema`; `seed` makes its strings distinct. */
export function sample(schema: Schema, seed: string, root: Schema = schema, depth = 0): Json {
  const child = (inner: Schema, innerSeed = seed): Json => sample(inner, innerSeed, root, depth + 1);
  if (schema.$ref) return child(resolveReference(root, schema.$ref));
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return schema.enum[0] ?? null;
  const branches = schema.anyOf ?? schema.oneOf;
  // Deep down, a null branch is what ends a recursive schema.
  if (branches?.[0]) return depth > 12 && branches.some(({ type }) => type === "null") ? null : child(branches[0]);
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(
        Object.entries(schema.properties ?? {}).map(([key, value]) => [key, child(value, `${key}-${seed.slice(-8)}`)]),
      );
    case "array": {
      const length = Math.min(schema.maxItems ?? Infinity, Math.max(schema.minItems ?? 0, depth < 6 ? 2 : 0));
      return Array.from({ length }, (_, index) => child(schema.items ?? {}, `${seed}${index}`));
    }
    case "integer":
    case "number":
      return schema.minimum ?? Math.min(1, schema.maximum ?? 1);
    case "boolean":
      return true;
    case "null":
      return null;
    default:
      return seed.padEnd(schema.minLength ?? 0, "x").slice(0, schema.maxLength);
  }
}

/** Why the documented rules of strict structured output refuse `schema`, or undefined. */
export function strictModeFault(schema: Schema, isRoot = true): string | undefined {
  if (isRoot && (schema.type !== "object" || schema.anyOf)) return "the root must be an object";
  const banned = BANNED_KEYWORDS.find((key) => key in schema);
  if (banned) return `'${banned}' is not permitted`;
  if (/\\[pP]\{|\(\?</.test(schema.pattern?.replaceAll("\\\\", "") ?? "")) {
    return `'${schema.pattern}' is not a 'regex'`;
  }
  if (!schema.type && !schema.anyOf && !schema.$ref) return "every schema needs a 'type'";
  if ([schema.type].flat().includes("object")) {
    if (schema.additionalProperties !== false) return "'additionalProperties' must be false";
    const optional = Object.keys(schema.properties ?? {}).find((key) => !schema.required?.includes(key));
    if (optional !== undefined) return `'required' must list '${optional}'`;
  }
  const children = [schema.properties, schema.$defs, schema.anyOf].flatMap((group) => Object.values(group ?? {}));
  if (schema.items) children.push(schema.items);
  return children.map((child) => strictModeFault(child, false)).find(Boolean);
}
