import type { Json } from "../../src/base/json.ts";

export const string = { type: "string" };
export const integer = { type: "integer" };
const draft = (name: string) => `https://json-schema.org/draft/${name}/schema`;
const range = (length: number) => Array.from({ length }, (_, index) => index);
const nest = (levels: number, leaf: Json, wrap: (inner: Json) => Json) => range(levels).reduce<Json>(wrap, leaf);
const keyed = (count: number, value: Json, prefix = "p") =>
  Object.fromEntries(range(count).map((i) => [prefix + i, value]));

/** An object schema that requires all of its properties. */
export function record(properties: Record<string, Json>) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Schemas, with values that they allow and values that they refuse. */
export const CASES: Record<string, [schema: Json, valid: Json[], invalid: Json[]]> = {
  "optional properties": [{ type: "object", properties: { a: string, b: integer }, required: ["a"] }, [{ a: "" }, {
    a: "x",
    b: 0,
  }], [{}, { a: null }]],
  "optional and nullable": [{ properties: { a: { type: ["string", "null"] } } }, [{}, { a: null }, { a: "x" }], [{
    a: 1,
  }]],
  "nullable": [record({ a: { ...string, nullable: true }, b: { enum: ["x"], nullable: true } }), [
    { a: null, b: null },
    { a: "", b: "x" },
  ], [{ a: 1, b: "x" }]],
  "enum and const without a type": [record({ a: { enum: [1, "1", null, { b: [] }] }, c: { const: true } }), [{
    a: "1",
    c: true,
  }, { a: { b: [] }, c: true }], [{ a: 2, c: true }]],
  "listed values that need escapes": [record({ a: { enum: ['say "hi"', "a\nb"] } }), [{ a: "a\nb" }], [{ a: "b" }]],
  "names that need escapes": [record({ 'a"b': integer }), [{ 'a"b': 1 }], [{}]],
  "an array root": [{ type: "array", items: string, uniqueItems: true, minItems: 1 }, [["a", "b"]], [[], ["a", "a"]]],
  "a scalar root": [{ type: "number", exclusiveMinimum: 0, maximum: 1, multipleOf: 0.01 }, [0.07], [0, 0.075]],
  "true": [true, [null, "1", 1, [1, { a: [] }], { value: { json: "1" } }], []],
  "a false property": [{ properties: { a: false, b: true, c: { type: "array", items: { enum: [] } } } }, [{
    b: null,
    c: [],
  }], [{ a: 1 }, { c: [1] }]],
  "a free-form object": [{ type: "object" }, [{}, { a: { b: [1] }, entries: [], c: "[]" }], [[]]],
  "a map": [
    {
      additionalProperties: { type: "array", items: integer },
      propertyNames: { pattern: "^[a-z]$" },
      minProperties: 1,
    },
    [{ a: [1] }],
    [{}, { A: [] }, { entries: [] }],
  ],
  "named and free properties": [{ properties: { entries: string }, additionalProperties: integer }, [{
    entries: "x",
    n: 1,
  }], [{ n: "1" }]],
  "patternProperties": [{ patternProperties: { "^s_": string, "^n_": integer }, additionalProperties: false }, [{
    s_a: "",
    n_a: 1,
  }], [{ s_a: 1 }, { x: 1 }]],
  "required names with no schema": [{ type: "object", properties: { a: string }, required: ["b"] }, [{ b: [1] }, {
    a: "",
    b: null,
  }], [{ a: "" }]],
  "a discriminated oneOf": [
    {
      oneOf: [
        { properties: { kind: { const: "a" }, x: string }, required: ["kind"] },
        record({ kind: { const: "b" }, x: { type: "null" } }),
      ],
    },
    [{ kind: "a" }, { kind: "b", x: null }],
    [{ kind: "b" }],
  ],
  "an overlapping oneOf": [{ oneOf: [integer, { type: "number", minimum: 0 }] }, [-1, 0.5], [1]],
  "branches that look alike": [{ anyOf: [{ properties: { x: string } }, record({ x: { type: "null" } })] }, [{}, {
    x: null,
  }], [{ x: 1 }]],
  "allOf": [
    {
      allOf: [{ properties: { a: { type: "number", minimum: 5 } }, required: ["a"] }, {
        properties: { a: integer, b: string },
      }],
    },
    [{ a: 5, b: "" }],
    [{ a: 5.5 }, { a: 4 }],
  ],
  "many unions at once": [
    { type: "object", allOf: range(20).map((i) => ({ anyOf: [{ required: [`a${i}`] }, { required: [`b${i}`] }] })) },
    [keyed(20, 1, "a"), keyed(20, 1, "b")],
    [keyed(19, 1, "a")],
  ],
  "if, then and else": [
    {
      properties: { ok: { type: "boolean" } },
      required: ["ok"],
      if: { properties: { ok: { const: true } } },
      then: { properties: { n: integer }, required: ["n"], maxProperties: 2 },
      else: { required: ["why"] },
    },
    [{ ok: true, n: 1 }, { ok: false, why: "x" }],
    [{ ok: true }, { ok: false, n: 1 }],
  ],
  "conditions on nested values": [
    {
      properties: { kind: { enum: ["a", "b"] }, rows: { items: { properties: { id: integer } } } },
      if: { properties: { kind: { const: "a" } } },
      then: { properties: { rows: { items: { properties: { why: string }, required: ["why"] } }, x: false } },
      else: { required: ["x"] },
    },
    [{ kind: "a", rows: [{ why: "" }] }, { kind: "b", rows: [{ id: 1 }], x: 1 }],
    [{ kind: "a", rows: [{}] }, { kind: "a", x: 1 }],
  ],
  "contains with its own properties": [
    { items: { properties: { id: integer } }, contains: { required: ["best"] } },
    [[{ id: 1 }, { best: true }]],
    [[{ id: 1 }]],
  ],
  "a tuple or a list": [{ anyOf: [{ items: [string] }, { items: { const: {} } }] }, [["a"], [{}]], [[1]]],
  "not": [{ enum: ["a", "b"], not: { const: "a" } }, ["b"], ["a"]],
  "dependencies": [
    {
      properties: { a: string },
      dependencies: { a: ["b"] },
      dependentSchemas: { b: record({ a: string, b: integer }) },
    },
    [{}, { a: "", b: 1 }],
    [{ a: "" }, { b: 1 }],
  ],
  "contains": [{ type: "array", items: integer, contains: { minimum: 10 }, minContains: 3 }, [[1, 10, 11, 12]], [[
    10,
    11,
  ]]],
  "unevaluatedProperties": [
    { $schema: draft("2019-09"), allOf: [{ properties: { a: string } }], unevaluatedProperties: false },
    [{ a: "" }],
    [{ b: 1 }],
  ],
  "a draft 7 tuple": [{ items: [string, integer], additionalItems: false, minItems: 1 }, [["a"], ["a", 1]], [[], [
    "a",
    1,
    2,
  ]]],
  "a 2020-12 tuple": [{ $schema: draft("2020-12"), prefixItems: [string], items: { properties: { a: integer } } }, [
    [],
    ["a", {}, { a: 1 }],
  ], [[1], ["a", { a: "" }]]],
  "draft 4": [
    {
      $schema: "http://json-schema.org/draft-04/schema#",
      id: "http://example.com/a",
      definitions: { n: { id: "#n", ...integer, minimum: 1, exclusiveMinimum: true } },
      items: { $ref: "#n" },
    },
    [[2]],
    [[1]],
  ],
  "definitions": [
    {
      definitions: { "a/b c": { enum: ["x"] } },
      properties: { a: { $ref: "#/definitions/a~1b%20c", description: "A" }, b: { $ref: "#/properties/a" } },
    },
    [{ a: "x", b: "x" }],
    [{ b: "y" }],
  ],
  "a recursive root": [{ type: "object", properties: { next: { $ref: "#" }, kids: { items: { $ref: "#" } } } }, [{
    next: { kids: [{}, { next: {} }] },
  }], [{ next: { kids: [1] } }]],
  "a recursive union": [
    {
      $defs: { sum: { anyOf: [record({ left: { $ref: "#/$defs/sum" }, right: { $ref: "#/$defs/sum" } }), integer] } },
      $ref: "#/$defs/sum",
    },
    [1, { left: 1, right: { left: 2, right: 3 } }],
    [{ left: 1, right: "" }],
  ],
  "anchors and embedded ids": [
    {
      $id: "https://example.com/root.json",
      $defs: {
        a: { $anchor: "n", ...integer },
        b: { $id: "b.json", $defs: { a: string }, items: { $ref: "#/$defs/a" } },
      },
      properties: { n: { $ref: "#n" }, b: { $ref: "b.json" } },
    },
    [{ n: 1, b: ["x"] }],
    [{ n: "" }, { b: [1] }],
  ],
  "dynamic references": [
    {
      $id: "urn:outer",
      $dynamicAnchor: "node",
      $ref: "urn:tree",
      required: ["id"],
      $defs: {
        tree: { $id: "urn:tree", $dynamicAnchor: "node", properties: { id: integer, next: { $dynamicRef: "#node" } } },
      },
    },
    [{ id: 1, next: { id: 2 } }],
    [{ id: 1, next: {} }],
  ],
  "properties named like keywords": [
    {
      properties: { $ref: string, type: integer, properties: string, id: string, nullable: integer, value: string },
      required: ["$ref"],
    },
    [{ $ref: "http://example.com", type: 1 }],
    [{ type: 1 }],
  ],
  "properties named like built-ins": [
    {
      properties: { ["__proto__"]: integer, constructor: string, toString: string },
      required: ["__proto__"],
      additionalProperties: false,
    },
    [{ ["__proto__"]: 1 }, { ["__proto__"]: 1, constructor: "" }],
    [{}, { ["__proto__"]: "" }],
  ],
  "comparing objects with built-in names": [
    { type: "array", uniqueItems: true, items: { enum: [{ valueOf: 1 }, { constructor: {} }] } },
    [[{ valueOf: 1 }, { constructor: {} }]],
    [[{ constructor: {} }, { constructor: {} }], [{ valueOf: 2 }]],
  ],
  "keywords of validators": [{ $async: true, id: 7, discriminator: { propertyName: "a" }, ...integer }, [1], [""]],
  "formats and patterns outside strict mode": [
    record({ a: { format: "uri" }, b: { pattern: "^(?!x)\\w+$" }, c: { pattern: "^a\\_b$" }, d: { format: "colour" } }),
    [{ a: "https://example.com", b: "y", c: "a_b", d: "" }],
    [{ a: "no", b: "y", c: "a_b", d: "" }, { a: "a:b", b: "x", c: "a_b", d: "" }],
  ],
  "too deep": [nest(14, integer, (a) => record({ a })), [nest(14, 1, (a) => ({ a }))], [nest(14, "", (a) => ({ a }))]],
  "too deep, with wrappers": [nest(14, integer, (inner) => ({ type: "object", additionalProperties: inner })), [
    nest(14, 1, (a) => ({ a })),
  ], [nest(14, "", (a) => ({ a }))]],
  "too many properties": [record({ big: { properties: keyed(5001, true) }, n: integer }), [{ big: { p1: 1 }, n: 1 }], [{
    n: 1,
  }]],
  "too many listed values": [record({ a: { enum: range(600) }, b: { enum: range(600).map(String) } }), [{
    a: 599,
    b: "599",
  }], [{ a: 1, b: "600" }]],
  "too long an enum": [record({ a: { ...string, enum: range(300).map((i) => `${i}`.padEnd(60, "x")) } }), [{
    a: "1".padEnd(60, "x"),
  }], [{ a: "1" }]],
};
