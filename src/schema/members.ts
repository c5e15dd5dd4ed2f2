import { compilePattern } from "./keywords.ts";
import { dependenciesOf, dependentSchemasOf, PROTO_PATTERN, type Rules, type Schema } from "./normalize.ts";
import { boundOf, type Variants } from "./variants.ts";

/** A named property, or one position of a tuple. */
export interface Member {
  name: string;
  schemas: Schema[];
  required: boolean;
}

/** What an object or an array holds. */
export interface Members {
  named: Member[];
  /** The schemas of any further properties or items. Absent when the author shows no wish for any. */
  rest?: Schema[];
}

/** The properties of an object under `parts`, including those that only a condition mentions. */
export function propertiesOf(parts: Rules[], variants: Variants): Members {
  const conditional = conditionalParts(parts, variants);
  const required = new Set(parts.flatMap((part) => part.required ?? []));
  const named = [...new Set([...parts, ...conditional].flatMap(namesIn))].map((name) => {
    const always = parts.flatMap((part) => schemasOfProperty(part, name));
    const sometimes = conditional.flatMap((part) => declared(part, name));
    const isUnlimited = conditional.some((part) => part.required?.includes(name) && declared(part, name).length === 0);
    const schemas = always.length === 0 && sometimes.length > 0 && !isUnlimited
      ? [variants.union(sometimes)]
      : [...always, ...variants.sometimes(sometimes)];
    return { name, schemas, required: required.has(name) };
  });
  const rest = parts.flatMap((part) => {
    const other = part.additionalProperties ?? part.unevaluatedProperties;
    const options = [...patternsOf(part).map(([, schema]) => schema), ...other === undefined ? [] : [other]];
    return options.length > 0 ? [variants.union(options)] : [];
  });
  const isOpen = rest.length > 0 || named.length === 0 || named.length < (boundOf(parts, "minProperties") ?? 0);
  return isOpen ? { named, rest } : { named };
}

/** The items of an array under `parts`: tuple positions, if any, and then the rest. */
export function itemsOf(parts: Rules[], variants: Variants): Members {
  const prefixOf = (part: Rules): Schema[] => Array.isArray(part.items) ? part.items : [];
  const restOf = (part: Rules): Schema | undefined => Array.isArray(part.items) ? part.additionalItems : part.items;
  const length = Math.max(0, ...parts.map((part) => prefixOf(part).length));
  const minItems = boundOf(parts, "minItems") ?? 0;
  const maxItems = boundOf(parts, "maxItems") ?? Infinity;
  const named = Array.from({ length: Math.min(length, maxItems) }, (_, index) => ({
    name: `item${index + 1}`,
    schemas: parts.flatMap<Schema>((part) => prefixOf(part)[index] ?? restOf(part) ?? []),
    required: index < minItems,
  }));
  const stated = parts.flatMap<Schema>((part) => restOf(part) ?? []);
  const rest = stated.length > 0 ? stated : parts.flatMap<Schema>((part) => part.unevaluatedItems ?? []);
  const isOpen = rest.length > 0 || length === 0 || length < minItems || parts.some((part) => "contains" in part);
  if (!isOpen || length >= maxItems) return { named };
  const sometimes = [
    ...conditionalParts(parts, variants).flatMap<Schema>((part) => restOf(part) ?? []),
    ...parts.flatMap<Schema>((part) => part.contains ?? []),
  ];
  return { named, rest: [...rest, ...variants.sometimes(sometimes)] };
}

/** The subschemas of `part` that a property called `name` must satisfy. */
export function schemasOfProperty(part: Rules, name: string): Schema[] {
  const matching = patternsOf(part).filter(([pattern]) => compilePattern(pattern).test(name));
  const schemas = [...declared(part, name), ...matching.map(([, schema]) => schema)];
  return schemas.length > 0 || part.additionalProperties === undefined ? schemas : [part.additionalProperties];
}

/** The authored `patternProperties` of `part`. */
export function patternsOf(part: Rules): [string, Schema][] {
  return Object.entries(part.patternProperties ?? {}).filter(([pattern]) => pattern !== PROTO_PATTERN);
}

function declared({ properties = {} }: Rules, name: string): Schema[] {
  return Object.hasOwn(properties, name) ? [properties[name]!] : [];
}

function namesIn(part: Rules): string[] {
  const dependent = dependenciesOf(part).flatMap(([name, needs]) => Array.isArray(needs) ? [name, ...needs] : [name]);
  return [...Object.keys(part.properties ?? {}), ...part.required ?? [], ...dependent];
}

/** The rules that apply to the same value only in some cases. */
function conditionalParts(parts: Rules[], variants: Variants): Rules[] {
  const found = new Set(parts);
  const tested: Rules[] = [];
  const partsOf = (schema: Schema): Rules[] => variants.of([schema]).flatMap((variant) => variant.parts);
  for (const part of found) {
    const schemas = [
      part.then ?? true,
      part.else ?? true,
      ...dependentSchemasOf(part),
      ...variants.skipped.get(part) ?? [],
    ];
    for (const inner of schemas.filter((schema) => schema !== true).flatMap(partsOf)) found.add(inner);
    // A condition names properties, but does not limit their values.
    const names = part.if ? partsOf(part.if).flatMap(namesIn) : [];
    if (names.length > 0) tested.push({ required: names });
  }
  return [...[...found].slice(parts.length), ...tested];
}
