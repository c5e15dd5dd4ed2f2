import assert from "node:assert/strict";
import type { Json } from "../../src/base/json.ts";
import { compileContract } from "../../src/schema/contract.ts";
import { placeholderAnswer } from "../../src/schema/placeholder.ts";
import { CASES, integer, record, string } from "./cases.ts";

async function accepted(schema: Json) {
  const result = (await compileContract(schema)).read(await placeholderAnswer(schema));
  assert.ok("value" in result, `${JSON.stringify(schema).slice(0, 300)}: ${JSON.stringify(result)}`);
  return result.value;
}

Deno.test("a placeholder is accepted for every kind of schema", async () => {
  for (const [schema] of Object.values(CASES)) await accepted(schema);
});

Deno.test("a placeholder fills optional properties and gives arrays two distinct items", async () => {
  const schema = {
    properties: { files: { items: { properties: { path: { type: ["null", "string"] }, n: integer } } } },
  };
  const expected = { files: [{ path: "path-1", n: 1 }, { path: "path-2", n: 2 }] };
  assert.deepEqual(JSON.parse(await placeholderAnswer(schema)), expected);
  assert.deepEqual(await accepted(schema), expected);
  assert.deepEqual(await accepted({ items: integer, maxItems: 1 }), [1]);
});

Deno.test("placeholders fit constraints, and stay distinct under them", async () => {
  const formats =
    "date-time date time duration email hostname ipv4 ipv6 uuid uri uri-reference json-pointer regex byte";
  const patterns = [
    "^[A-Z]{2,}-\\d+$",
    "^(fix|feat)(\\(\\w+\\))?: .+",
    "\\.ts$",
    "^[0-9a-f]{40}$",
    "^\\p{Lu}[^\\s,]*$",
  ];
  const items: Json[] = [
    ...formats.split(" ").map((format) => ({ ...string, format })),
    ...patterns.map((pattern) => ({ ...string, pattern })),
    { pattern: "^[a-z]+$", minLength: 100, maxLength: 100 },
    { maxLength: 1 },
    { minLength: 50 },
    { enum: ["a", "b", "c"] },
    { oneOf: [{ const: "a" }, { const: "b" }, { const: "c" }] },
    { exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { ...integer, exclusiveMaximum: -10, multipleOf: 7 },
    { ...integer, minimum: 1e12, multipleOf: 1.5 },
    { minimum: 0.1, maximum: 0.3, multipleOf: 0.1 },
    record({ flag: { type: "boolean" }, kind: { enum: [1, 2] } }),
  ];
  for (const item of items) await accepted({ items: item, minItems: 3, uniqueItems: true });
});

Deno.test("a placeholder stays small where a schema multiplies", async () => {
  const wide = { properties: Object.fromEntries([..."abcdefghijkl"].map((name) => [name, { items: { $ref: "#" } }])) };
  const deep = Array.from({ length: 40 }).reduce<Json>((items) => ({ type: "array", items }), string);
  for (const schema of [wide, deep]) assert.ok(JSON.stringify(await accepted(schema)).length < 50_000);
});

Deno.test("a schema that only an endless value satisfies still gets an answer, which is refused", async () => {
  const schema = record({ next: { $ref: "#" } });
  assert.ok("problem" in (await compileContract(schema)).read(await placeholderAnswer(schema)));
});
