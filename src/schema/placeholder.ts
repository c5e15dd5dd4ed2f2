import { canonicalJson, type Json } from "../base/json.ts";
import { itemsOf, patternsOf, propertiesOf, schemasOfProperty } from "./members.ts";
import { cachedBySchema, normalize, type Rules, type Schema } from "./normalize.ts";
import { placeholderNumber, placeholderString } from "./placeholder-scalars.ts";
import { loadValidator, type Validate } from "./validator.ts";
import { boundOf, type Variant, Variants } from "./variants.ts";

/** Where a value is wanted. */
interface Place {
  /** The nearest property name, which strings show. */
  label: string;
  /** Tells the items of arrays apart. */
  serial: number;
  /** The subschemas around this one, to notice recursion. */
  ancestors: string[];
  /** Whether to build only what is required. */
  isLean: boolean;
}

/** The keywords that a value built from the others can still break. */
const NEEDS_TESTING = /^(oneOf|not|if|enum|pattern|format|depend.*|unevaluated.*|propertyNames|m..Contains)$/;
const ANY_TYPES = ["string", "number", "boolean", "object", "array", "null"];
const NUMBER_RANGES: Rules[] = [
  {},
  {},
  { maximum: 0 },
  { exclusiveMinimum: 0, exclusiveMaximum: 1 },
  { minimum: 1000 },
];
const MAX_ATTEMPTS = 40;
/** After this many values, the rest is lean; after the second count, the search ends. */
const GENEROUS_STEPS = 2000;
const MAX_STEPS = 50_000;

/** Builds a deterministic value for a schema: the fullest first, then variations until `accepts` takes one. */
class PlaceholderBuilder {
  #steps = 0;
  #seed = 1;

  constructor(readonly variants: Variants, readonly accepts: (schemas: Schema[], value: Json) => boolean) {}

  /** A value for the whole schema, or undefined if none was found. */
  root(): Json | undefined {
    return this.#value([this.variants.normal.root], { label: "placeholder", serial: 0, ancestors: [], isLean: false });
  }

  #value(schemas: Schema[], outer: Place): Json | undefined {
    const key = this.variants.keyOf(schemas);
    const visits = outer.ancestors.filter((ancestor) => ancestor === key).length;
    if (visits > 1 || ++this.#steps > MAX_STEPS) return undefined;
    const isLean = outer.isLean || visits > 0 || this.#steps > GENEROUS_STEPS;
    const place = { ...outer, isLean, ancestors: [...outer.ancestors, key] };
    const options = this.#optionsFor(schemas);
    const needsTesting = options.some(({ parts }) =>
      parts.some((part) => this.variants.skipped.has(part) || Object.keys(part).some((key) => NEEDS_TESTING.test(key)))
    );
    for (let attempt = 0; attempt < options.length + (needsTesting ? MAX_ATTEMPTS : 0); attempt++) {
      const isVaried = attempt >= options.length;
      const choices = isVaried ? this.#optionsFor([...schemas, ...this.#guessConditions(options)]) : options;
      const variant = choices[isVaried ? this.#random(choices.length) : attempt];
      const serial = place.serial + (isVaried ? this.#random(attempt + 2) : 0);
      const value = variant && this.#build(variant, { ...place, serial }, isVaried);
      if (value !== undefined && (!needsTesting || this.accepts(schemas, value))) return value;
    }
    return undefined;
  }

  /** The variants of `schemas`, with null last because it exercises the least of a script. */
  #optionsFor(schemas: Schema[]): Variant[] {
    return this.variants.of(schemas)
      .flatMap((variant) => variant.type === "any" ? ANY_TYPES.map((type) => ({ ...variant, type })) : variant)
      .sort((one, other) => Number(one.type === "null") - Number(other.type === "null"));
  }

  #guessConditions(options: Variant[]): Schema[] {
    const conditions = [...new Set(options.flatMap(({ parts }) => parts))].filter((part) => part.if !== undefined);
    return conditions.flatMap((part) =>
      this.#random(conditions.length + 1) === 0 ? [part.if!, part.then ?? true] : [part.else ?? true]
    );
  }

  #build({ type, parts, values }: Variant, place: Place, isVaried: boolean): Json | undefined {
    if (values) return values[place.serial % values.length];
    if (type === "object") return this.#object(parts, place, isVaried);
    if (type === "array") return this.#array(parts, place, isVaried ? this.#random(4) : 2);
    if (type === "string") return placeholderString(parts, place.label, place.serial);
    if (type === "boolean") return place.serial % 2 === 0;
    if (type === "null") return null;
    const range = isVaried ? NUMBER_RANGES[this.#random(NUMBER_RANGES.length)]! : {};
    return placeholderNumber([...parts, range], type === "integer", place.serial);
  }

  #object(parts: Rules[], place: Place, isVaried: boolean): Json | undefined {
    const { named, rest } = propertiesOf(parts, this.variants);
    const min = boundOf(parts, "minProperties") ?? 0;
    let spare = (boundOf(parts, "maxProperties") ?? Infinity) - named.filter(({ required }) => required).length;
    const object = new Map<string, Json>();
    for (const { name, schemas, required } of named) {
      const isWanted = object.size < min || !(place.isLean || (isVaried && this.#random(2) === 0));
      if (!required && (spare <= 0 || !isWanted)) continue;
      const value = this.#value(schemas, { ...place, label: name });
      if (value === undefined && required) return undefined;
      if (value === undefined) continue;
      object.set(name, value);
      if (!required) spare--;
    }
    const wanted = Math.max(min, named.length === 0 && !place.isLean ? Math.min(2, spare) : 0);
    const patterns = parts.flatMap(patternsOf).map(([pattern]) => pattern);
    for (let serial = 0; rest && object.size < wanted && serial < wanted + MAX_ATTEMPTS; serial++) {
      const nameRules = { type: "string", pattern: patterns[serial % patterns.length] };
      const nameSchemas = [nameRules, ...parts.flatMap<Schema>((part) => part.propertyNames ?? [])];
      const [variant] = this.#optionsFor(nameSchemas);
      const name = variant && this.#build(variant, { ...place, label: "key", serial }, false);
      if (typeof name !== "string" || object.has(name)) continue;
      const schemas = parts.flatMap((part) => schemasOfProperty(part, name));
      const value = this.#value(schemas.length > 0 ? schemas : rest, { ...place, serial: place.serial * 2 + serial });
      if (value !== undefined) object.set(name, value);
    }
    return object.size < min ? undefined : Object.fromEntries(object);
  }

  #array(parts: Rules[], place: Place, usual: number): Json | undefined {
    const { named, rest } = itemsOf(parts, this.variants);
    const contained = parts.flatMap((part) =>
      part.contains === undefined ? [] : Array<Schema>(boundOf([part], "minContains") ?? 1).fill(part.contains)
    );
    const min = boundOf(parts, "minItems") ?? 0;
    const max = boundOf(parts, "maxItems") ?? Infinity;
    const wanted = Math.max(min, place.isLean ? 0 : named.length || usual);
    const isUnique = parts.some((part) => part.uniqueItems);
    const items: Json[] = [];
    const seen = new Set<string>();
    for (let repeats = 0; items.length < max && (items.length < wanted || contained.length > 0);) {
      const schemas = named[items.length]?.schemas ?? rest;
      if (!schemas) break;
      const here = { ...place, serial: place.serial * wanted + items.length + repeats };
      const match = contained.length > 0 ? this.#value([...schemas, contained[0]!], here) : undefined;
      const item = match === undefined ? this.#value(schemas, here) : match;
      if (item === undefined) break;
      if (isUnique && seen.has(canonicalJson(item))) {
        if (++repeats > MAX_ATTEMPTS) break;
        continue;
      }
      if (match !== undefined) contained.shift();
      else if (items.length >= Math.max(wanted, named.length)) break;
      seen.add(canonicalJson(item));
      items.push(item);
    }
    return items.length < min || contained.length > 0 ? undefined : items;
  }

  #random(bound: number): number {
    this.#seed = this.#seed * 48_271 % 2_147_483_647;
    return Math.floor(this.#seed / 7) % bound;
  }
}

/** Answer text that the contract of `schema` accepts, for a dry run. If none is found, the nearest miss. */
export const placeholderAnswer: (schema: Json) => Promise<string> = cachedBySchema(async (schema) => {
  const normal = normalize(schema);
  const compile = await loadValidator(normal);
  const variants = new Variants(normal);
  const validators = new Map<string, Validate>();
  const accepts = (schemas: Schema[], value: Json): boolean => {
    const key = variants.keyOf(schemas);
    if (!validators.has(key)) validators.set(key, compile({ allOf: [true, ...schemas] }));
    return validators.get(key)!(value).length === 0;
  };
  const value = new PlaceholderBuilder(variants, accepts).root();
  if (value !== undefined) return JSON.stringify(value);
  // Untested, a value fits what can be built for, but may miss the likes of `not` and an overlapping `oneOf`.
  return JSON.stringify(new PlaceholderBuilder(variants, () => true).root() ?? null);
});
