import assert from "node:assert/strict";
import type { Json } from "../../src/base/json.ts";
import { compileContract } from "../../src/schema/contract.ts";
import { sample, type Schema, strictModeFault } from "../../tools/scripted-model/schema.ts";
import { CASES, integer, record, string } from "./cases.ts";
import { assertRoundTrip } from "./round-trip.ts";

async function refusal(schema: Json, answer: string) {
  const result = (await compileContract(schema)).read(answer);
  assert.ok("problem" in result, `${answer} was accepted`);
  return result;
}

for (const [name, [schema, valid, invalid]] of Object.entries(CASES)) {
  Deno.test(`a schema with ${name}`, async () => {
    await assertRoundTrip(schema, valid);
    const { read } = await compileContract(schema);
    // An authored value that is also a wire value is read as the latter.
    if (schema !== true) { for (const value of valid) assert.deepEqual(read(JSON.stringify(value)), { value }); }
    for (const value of invalid) await refusal(schema, JSON.stringify(value));
  });
}

Deno.test("a strict schema goes out unchanged, with no instructions", async () => {
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Report",
    ...record({
      z: { type: ["string", "null"], enum: ["a", null], description: "Z" },
      when: { ...string, format: "date", pattern: "^2" },
      kids: { type: "array", items: { anyOf: [{ $ref: "#" }, { $ref: "#/$defs/n" }] }, maxItems: 3 },
    }),
    $defs: { n: { ...integer, minimum: 0 } },
  };
  const { wireSchema, instructions } = await compileContract(schema);
  assert.equal(JSON.stringify(wireSchema), JSON.stringify(schema));
  assert.equal(instructions, "");
});

Deno.test("the wire schema keeps order, constraints and annotations", async () => {
  const { wireSchema, instructions } = await compileContract({
    properties: { why: { minLength: 2, description: "First" }, grade: { enum: ["a", "b"], default: "a" } },
    required: ["grade", "why"],
  });
  const why = { type: "string", minLength: 2, description: "First" };
  const grade = { type: "string", enum: ["a", "b"], description: 'Default: "a"' };
  assert.equal(JSON.stringify(wireSchema), JSON.stringify(record({ why, grade })));
  assert.equal(instructions, "");
});

Deno.test("instructions cover the forms in use, and quote the schema only when the wire form says less", async () => {
  const optional = await compileContract({ properties: { a: string } });
  assert.match(optional.instructions, /optional field, set it to null\.$/);
  assert.doesNotMatch(optional.instructions, /entries|"value"/);
  const unique = { type: "array", items: string, uniqueItems: true };
  const { instructions } = await compileContract(unique);
  assert.match(instructions, /whole answer in "value"/);
  assert.ok(instructions.endsWith(JSON.stringify(unique)));
});

Deno.test("the scripted model takes the wire form of common schemas, and its answers are accepted", async () => {
  const names = ["optional properties", "an array root", "a discriminated oneOf", "definitions", "a free-form object"];
  for (const name of [...names, "a recursive root", "a 2020-12 tuple", "true"]) {
    const { wireSchema, read } = await compileContract(CASES[name]![0]);
    assert.equal(strictModeFault(wireSchema as Schema), undefined);
    assert.ok("value" in read(JSON.stringify(sample(wireSchema as Schema, "seed"))), name);
  }
});

Deno.test("a recursive root is written once", async () => {
  const { wireSchema } = await compileContract({ properties: { next: { $ref: "#" } } });
  assert.deepEqual(wireSchema, record({ next: { anyOf: [{ type: "null" }, { $ref: "#" }] } }));
});

Deno.test("only the part past a limit travels as text", async () => {
  const { wireSchema } = await compileContract(CASES["too many properties"]![0]);
  assert.deepEqual(wireSchema, record({ big: { ...string, description: "JSON text" }, n: integer }));
});

Deno.test("an answer may be fenced, in either form", async () => {
  const { read } = await compileContract({ type: "array", items: string });
  for (
    const answer of ['\ufeff ["```"]\n', '```json\n["```"]\n```', 'Here:\r\n```\r\n{"value":["```"]}\r\n```\r\nDone.']
  ) {
    assert.deepEqual(read(answer), { value: ["```"] });
  }
  assert.ok("problem" in read('```\n["a"]\n```\nor\n```\n["b"]\n```'));
});

Deno.test("a problem names the path and what was expected, and the repair prompt repeats it", async () => {
  const schema = record({ rows: { items: record({ grade: { enum: ["a", "b"] }, n: { ...integer, maximum: 3 } }) } });
  const { problem, repairPrompt } = await refusal(schema, '{"rows":[{"grade":"c","n":4},{"n":1,"x":1}]}');
  const expected = [
    '/rows/0/grade must be one of ["a","b"] (found "c")',
    "/rows/0/n must be <= 3 (found 4)",
    '/rows/1 must have the property "grade"',
    '/rows/1 must not have the property "x"',
  ];
  assert.equal(problem, expected.join("; "));
  for (const line of expected) assert.ok(repairPrompt.includes(`\n- ${line}\n`));
});

Deno.test("a broken wire answer is a problem, never a value", async () => {
  const entries = (...values: Json[]) => JSON.stringify({ entries: values.map((value) => ({ key: "a", value })) });
  const cases: [Json, string, RegExp][] = [
    [{ type: "object" }, entries({ json: "{oops" }), /^\/a must be a string that holds JSON text/],
    [{ type: "object" }, entries(1, 2), /^\/a must be given only once/],
    [{ items: [string, string] }, '{"value":{"item1":null,"item2":"b"}}', /^\/0 must be given/],
    [true, '{"value":1e999}', /too large/],
    [true, "", /is not JSON/],
    [true, "[".repeat(1e5) + "]".repeat(1e5), /could not be checked/],
  ];
  for (const [schema, answer, pattern] of cases) assert.match((await refusal(schema, answer)).problem, pattern);
});

Deno.test("problems are bounded", async () => {
  const answer = Object.fromEntries(Array.from({ length: 500 }, (_, i) => [i + "k".repeat(999), "v".repeat(999)]));
  const { problem, repairPrompt } = await refusal({ additionalProperties: integer }, JSON.stringify(answer));
  assert.match(problem, /and 490 more$/);
  assert.ok(repairPrompt.length < 4000);
});

Deno.test("an invalid schema is refused with its place", async () => {
  const cases: [Json, RegExp][] = [
    ["object", /at #: must be a schema/],
    [{ properties: { a: "string" } }, /at #\/properties\/a: must be a schema/],
    [{ properties: { a: { type: "text" } } }, /at #\/properties\/a\/type: must be one of .*"string".*found "text"/],
    [{ properties: { a: { required: true } } }, /at #\/properties\/a\/required: must be array/],
    [{ properties: [] }, /at #\/properties: must be an object/],
    [{ $defs: { a: { minLength: -1 } } }, /at #\/\$defs\/a\/minLength: must be >= 0/],
    [{ prefixItems: [{ pattern: "(" }] }, /at #\/prefixItems\/0\/pattern: Invalid regular expression/],
    [{ anyOf: [] }, /at #\/anyOf: must list/],
    [{ dependentRequired: { a: "b" } }, /at #\/dependentRequired\/a: must be array/],
    [{ dependencies: { a: [1] } }, /at #\/dependencies\/a\/0: must be string/],
    [{ items: { minContains: "1" } }, /at #\/items\/minContains: must be integer/],
    [{ items: { $ref: "#/$defs/a" } }, /at #\/items\/\$ref: .* points at nothing/],
    [{ $ref: "https://example.com/a.json" }, /at #\/\$ref: .* never fetched/],
    [{ $ref: "other.json#/a" }, /never fetched/],
    [{ anyOf: [string, { $ref: "#" }] }, /refers to itself/],
    [{ not: { $ref: "#" } }, /refers to itself/],
    [{ dependentSchemas: { a: { $ref: "#" } } }, /refers to itself/],
    [false, /no value can satisfy it/],
    [record({ a: { enum: [] } }), /no value can satisfy it/],
  ];
  for (const [schema, message] of cases) {
    await assert.rejects(compileContract(schema), { reason: "workflow_input_invalid", message });
  }
});

Deno.test("contracts are shared by content, and not by $id", async () => {
  const schema = () => ({ $id: "https://example.com/answer", ...integer });
  const [one, same] = await Promise.all([compileContract(schema()), compileContract(schema())]);
  const other = await compileContract({ ...schema(), ...string });
  assert.equal(one, same);
  assert.deepEqual([one.read("1"), other.read('"a"')], [{ value: 1 }, { value: "a" }]);
  assert.ok("problem" in other.read("1"));
});
