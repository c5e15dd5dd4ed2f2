// The service takes fewer schemas than its documentation allows. An answer is checked against the whole schema anyway,
// so one that it refuses is sent without its constraints, and then only as text.
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { mapChildren, NUMBER_KEYWORDS, STRING_KEYWORDS } from "../schema/keywords.ts";

const CONSTRAINTS = new Set([...NUMBER_KEYWORDS, ...STRING_KEYWORDS, "minItems", "maxItems"]);

function withoutConstraints(node: Json): Json {
  if (!isObject(node)) return node;
  const kept = Object.entries(node).filter(([keyword]) => !CONSTRAINTS.has(keyword));
  return { ...Object.fromEntries(kept), ...mapChildren(node, "#", (child) => withoutConstraints(child.node)) };
}

/** Remembers, for all the agents of a run, which form of each schema the provider takes. */
export class SchemaFallback {
  readonly #forms = new WeakMap<JsonObject, JsonObject | undefined>();

  /** What to send for `schema`: itself, a looser one, or none. */
  formOf(schema: JsonObject): JsonObject | undefined {
    return this.#forms.has(schema) ? this.#forms.get(schema) : schema;
  }

  /** Notes that this form of `schema` was refused. */
  refused(schema: JsonObject, form: JsonObject): void {
    if (form !== this.formOf(schema)) return;
    const looser = withoutConstraints(form) as JsonObject;
    this.#forms.set(schema, JSON.stringify(looser) === JSON.stringify(form) ? undefined : looser);
  }
}
