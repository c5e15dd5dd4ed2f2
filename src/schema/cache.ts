import type { Json } from "../base/json.ts";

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
