import type { Json } from "../base/json.ts";
import { cachedBySchema } from "./cache.ts";
import { normalize, type Schema } from "./normalize.ts";
import { PlaceholderBuilder } from "./placeholder-builder.ts";
import { loadValidator, type Validate } from "./validator.ts";
import { Variants } from "./variants.ts";

/**
 * A value for a valid `schema`, in the authored form. It fits the constraints that can be built for; with no
 * validator at hand it may miss those that can only be tested, such as `not` and an overlapping `oneOf`.
 */
export function placeholderValue(schema: Json): Json {
  return new PlaceholderBuilder(new Variants(normalize(schema)), () => true).root() ?? null;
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
  return JSON.stringify(value === undefined ? placeholderValue(schema) : value);
});
