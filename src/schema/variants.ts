import { canonicalJson, type Json } from "../base/json.ts";
import { NUMBER_KEYWORDS, schemaError, STRING_KEYWORDS } from "./keywords.ts";
import { dependentSchemasOf, type NormalSchema, type Rules, type Schema } from "./normalize.ts";

/** One way to satisfy a schema: a single type, and the rules that then apply together. */
export interface Variant {
  /** A JSON Schema type name, or `any` when nothing hints at one. */
  type: string;
  parts: Rules[];
  /** The values that `enum` and `const` leave, if either is present. */
  values?: Json[];
}

/** Past these counts a union is not multiplied out; validation still enforces it. */
const MAX_PRODUCT = 16;
const MAX_ALTERNATIVES = 1000;

/** The keywords that show which type an author had in mind when `type` is missing. */
const IMPLIED_TYPES = Object.entries({
  object: ["properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties"],
  array: ["items", "minItems", "maxItems", "uniqueItems", "contains"],
  string: STRING_KEYWORDS,
  number: NUMBER_KEYWORDS,
});

/** Flattens `$ref`, `allOf`, `anyOf` and `oneOf` into variants. A list of schemas always means all of them at once. */
export class Variants {
  readonly #ids = new Map<Schema, number>();
  readonly #interned = new Map<string, Schema>();
  readonly #expanded = new WeakMap<Rules, Rules[][]>();
  readonly #entered = new Set<string>();
  /** The branches of unions that were too many to multiply out, by the rules that hold them. */
  readonly skipped = new WeakMap<Rules, Schema[]>();

  constructor(readonly normal: NormalSchema) {
    for (const $ref of normal.targets.keys()) this.#expand({ $ref });
  }

  /** The ways to satisfy all of `schemas`. Empty when there is plainly none. */
  of(schemas: Schema[]): Variant[] {
    return this.#expand({ allOf: schemas }).flatMap(splitByType);
  }

  /** Text that is equal for lists of the same subschemas, which is how recursion is noticed. */
  keyOf(schemas: Schema[]): string {
    const ids = schemas.map((schema) => this.#idOf(this.#behindReference(schema)));
    return [...new Set(ids)].sort().join();
  }

  /** A schema that allows any of `schemas`, with a stable identity. */
  union(schemas: Schema[]): Schema {
    if (schemas.length < 2) return schemas[0] ?? false;
    return this.#intern(`any ${this.keyOf(schemas)}`, { anyOf: schemas });
  }

  /** Rules that limit nothing, but make room for the properties of `schemas`, which apply only in some cases. */
  sometimes(schemas: Schema[]): Schema[] {
    return schemas.length === 0 ? [] : [this.#intern(`then ${this.keyOf(schemas)}`, { then: this.union(schemas) })];
  }

  #intern(key: string, schema: Schema): Schema {
    if (!this.#interned.has(key)) this.#interned.set(key, schema);
    return this.#interned.get(key)!;
  }

  #idOf(schema: Schema): number {
    if (!this.#ids.has(schema)) this.#ids.set(schema, this.#ids.size);
    return this.#ids.get(schema)!;
  }

  #behindReference(schema: Schema): Schema {
    if (typeof schema === "boolean" || Object.keys(schema).length !== 1) return schema;
    const inner = schema.allOf?.length === 1 ? schema.allOf[0] : this.normal.targets.get(schema.$ref ?? "")?.schema;
    return inner === undefined ? schema : this.#behindReference(inner);
  }

  #expand(schema: Schema): Rules[][] {
    if (typeof schema === "boolean") return schema ? [[]] : [];
    if (schema.$ref) return this.#expandReference(schema.$ref);
    let alternatives = this.#expanded.get(schema);
    if (alternatives) return alternatives;
    alternatives = [[schema]];
    // These add no variants, but apply to the same value, so a loop through them would never end either.
    for (const inner of [schema.not, schema.if, schema.then, schema.else, ...dependentSchemasOf(schema)]) {
      this.#expand(inner ?? true);
    }
    for (const branches of [...(schema.allOf ?? []).map((member) => [member]), schema.anyOf, schema.oneOf]) {
      if (!branches) continue;
      const options = branches.flatMap((branch) => this.#expand(branch));
      const limit: number = alternatives.length > 1 && options.length > 1 ? MAX_PRODUCT : MAX_ALTERNATIVES;
      if (alternatives.length * options.length > limit) {
        this.skipped.set(schema, [...this.skipped.get(schema) ?? [], ...branches]);
      } else {
        alternatives = alternatives.flatMap((parts) => options.map((more) => [...new Set([...parts, ...more])]));
      }
    }
    this.#expanded.set(schema, alternatives);
    return alternatives;
  }

  #expandReference($ref: string): Rules[][] {
    const { schema, pointer } = this.normal.targets.get($ref)!;
    if (this.#entered.has($ref)) throw schemaError(pointer, "refers to itself with no property or item in between");
    this.#entered.add($ref);
    const alternatives = this.#expand(schema);
    this.#entered.delete($ref);
    return alternatives;
  }
}

/** The tightest value that `parts` give a lower or upper bound such as `minItems`. */
export function boundOf(parts: Rules[], keyword: string): number | undefined {
  const bounds = parts.map((part) => part[keyword]).filter((bound) => typeof bound === "number");
  if (bounds.length === 0) return undefined;
  return /max/i.test(keyword) ? Math.min(...bounds) : Math.max(...bounds);
}

/** The JSON Schema type of a value, taking every number as `number`. */
export function typeOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function splitByType(parts: Rules[]): Variant[] {
  const declared = parts.flatMap(({ type }) => type ? [[type].flat()] : []);
  const allows = (type: string): boolean =>
    declared.every((types) => types.includes(type) || (type === "integer" && types.includes("number")));
  const values = listedValues(parts)?.filter((value) => allows(Number.isInteger(value) ? "integer" : typeOf(value)));
  if (values) {
    const types = [...new Set(values.map(typeOf))];
    return types.map((type) => ({ type, parts, values: values.filter((value) => typeOf(value) === type) }));
  }
  if (declared.length > 0) return [...new Set(declared.flat())].filter(allows).map((type) => ({ type, parts }));
  const implied = IMPLIED_TYPES.filter(([, keywords]) => keywords.some((key) => parts.some((part) => key in part)));
  return implied.length > 0 ? implied.map(([type]) => ({ type, parts })) : [{ type: "any", parts }];
}

function listedValues(parts: Rules[]): Json[] | undefined {
  const lists = parts.flatMap((part) => [part.enum, part.const === undefined ? undefined : [part.const]]);
  const [first, ...others] = lists.filter((list) => list !== undefined);
  const sets = others.map((list) => new Set(list.map(canonicalJson)));
  return first?.filter((value) => sets.every((set) => set.has(canonicalJson(value))));
}
