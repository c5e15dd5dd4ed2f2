import assert from "node:assert/strict";
import fc from "fast-check";
import type { Json, JsonObject } from "../../src/base/json.ts";
import { compileContract } from "../../src/schema/contract.ts";
import { placeholderAnswer } from "../../src/schema/placeholder.ts";
import { assertRoundTrip } from "./round-trip.ts";

/** A schema, and values that it allows by construction. */
interface Sample {
  schema: Json;
  values: fc.Arbitrary<Json>;
}

// Few names, so that branches collide with each other and with the names that the wire form adds.
const name = fc.constantFrom("a", "a", "b", "value", "entries", "json", "omit", "option1", "type", "__proto__");
const text = fc.constantFrom("", "a", "null", "[]", '{"a":1}', "é\n");
const scalar = fc.oneof(text, fc.integer({ min: -2, max: 2 }), fc.constantFrom(null, true, false, 0.5));
const pairs = (values: fc.Arbitrary<Json>, keys: fc.Arbitrary<string> = name) =>
  fc.array(fc.tuple(keys, values), { maxLength: 2 });
const anything = fc.oneof(scalar, fc.array(scalar, { maxLength: 2 }), pairs(scalar).map(Object.fromEntries));

const leaf: fc.Arbitrary<Sample> = fc.oneof(
  fc.constantFrom<Sample[]>(
    { schema: true, values: anything },
    { schema: { type: "string" }, values: text },
    { schema: { type: "null" }, values: fc.constant(null) },
    { schema: { type: "string", nullable: true }, values: fc.option(text) },
    { schema: { type: ["boolean", "integer"], minimum: 3 }, values: fc.constantFrom<Json[]>(true, 3, 9) },
    { schema: { type: "object" }, values: pairs(anything).map(Object.fromEntries) },
    { schema: { type: "array" }, values: fc.array(anything, { maxLength: 2 }) },
  ),
  fc.array(anything, { minLength: 1, maxLength: 3 }).map((list) => ({
    schema: { enum: list },
    values: fc.constantFrom(...list),
  })),
);

function objectOf(fields: [string, Sample, boolean][], rest: Sample | false | undefined): Sample {
  const schema: JsonObject = {
    type: "object",
    properties: Object.fromEntries(fields.map(([key, { schema }]) => [key, schema])),
    required: fields.filter(([, , required]) => required).map(([key]) => key),
    ...rest !== undefined && { additionalProperties: rest && rest.schema },
  };
  const named = fc.tuple(
    ...fields.map(([key, { values }, required]) =>
      fc.array(fc.tuple(fc.constant(key), values), { minLength: Number(required), maxLength: 1 })
    ),
  );
  const more = rest
    ? pairs(rest.values, name.filter((key) => fields.every(([taken]) => taken !== key)))
    : fc.constant([]);
  return {
    schema,
    values: fc.tuple(named, more).map(([own, others]) => Object.fromEntries([...own.flat(), ...others])),
  };
}

function tupleOf(prefix: Sample[], rest: Sample, minItems: number): Sample {
  const full = fc.tuple(...[...prefix, rest].map(({ values }) => values));
  return {
    schema: { type: "array", prefixItems: prefix.map(({ schema }) => schema), items: rest.schema, minItems },
    values: fc.tuple(full, fc.nat(3)).map(([items, length]) => items.slice(0, minItems + length)),
  };
}

function sampleOf(depth: number): fc.Arbitrary<Sample> {
  if (depth === 0) return leaf;
  const inner = sampleOf(depth - 1);
  const some = fc.array(inner, { minLength: 1, maxLength: 3 });
  const fields = fc.uniqueArray(fc.tuple(name, inner, fc.boolean()), { maxLength: 2, selector: ([key]) => key });
  const object = fc.tuple(fields, fc.oneof(fc.constantFrom(false as const, undefined), inner)).map((args) =>
    objectOf(...args)
  );
  const union = (branches: Sample[]): Sample => ({
    schema: { anyOf: branches.map(({ schema }) => schema) },
    values: fc.oneof(...branches.map(({ values }) => values)),
  });
  return fc.oneof(
    leaf,
    object,
    some.map(union),
    fc.array(object, { minLength: 2, maxLength: 3 }).map(union),
    inner.map(({ schema, values }) => ({
      schema: { type: "array", items: schema },
      values: fc.array(values, { maxLength: 2 }),
    })),
    fc.tuple(some, inner, fc.nat(1)).map((args) => tupleOf(...args)),
    inner.map(({ schema, values }) => ({ schema: { allOf: [schema, { not: { const: 99 } }] }, values })),
  );
}

/** Puts a sample behind a reference, in a linked list that recurs through the root. */
function linked({ schema, values }: Sample): Sample {
  return {
    schema: { $defs: { item: schema }, properties: { item: { $ref: "#/$defs/item" }, next: { $ref: "#" } } },
    values: fc.array(values, { maxLength: 3 }).map((items) => items.reduce<Json>((next, item) => ({ item, next }), {})),
  };
}

const samples = fc.oneof(sampleOf(3), sampleOf(2).map(linked)).chain(({ schema, values }) =>
  fc.tuple(fc.constant(schema), fc.array(values, { minLength: 5, maxLength: 5 }))
).map((sample): [Json, Json[]] => JSON.parse(JSON.stringify(sample)));

Deno.test("any schema has a strict wire form that its values survive, and a placeholder", async () => {
  await fc.assert(
    fc.asyncProperty(samples, async ([schema, values]) => {
      await assertRoundTrip(schema, values);
      const answer = await placeholderAnswer(schema);
      assert.deepEqual((await compileContract(schema)).read(answer), { value: JSON.parse(answer) });
    }),
    { seed: 2027, numRuns: 400, endOnFailure: true },
  );
});
