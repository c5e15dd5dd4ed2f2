import type { Json } from "../base/json.ts";
import { cachedBySchema, normalize, type Schema } from "./normalize.ts";
import { PlaceholderBuilder } from "./placeholder-builder.ts";
import { loadValidator, type Validate } from "./validator.ts";
import { Variants } from "./variants.ts";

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
