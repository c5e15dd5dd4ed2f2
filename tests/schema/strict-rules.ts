import assert from "node:assert/strict";
import type { Json, JsonObject } from "../../src/base/json.ts";

const NUMERIC = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const KEYWORDS: Record<string, string[]> = {
  object: ["properties", "required", "additionalProperties"],
  array: ["items", "minItems", "maxItems"],
  string: ["pattern", "format", "minLength", "maxLength"],
  number: NUMERIC,
  integer: NUMERIC,
  boolean: [],
  null: [],
};
const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/** Asserts the rules of the hosted API's strict mode. It shares no code with the check in the product. */
export function assertStrict(root: JsonObject) {
  assert.equal(root.type, "object");
  const { $schema: _draft, $defs = {}, definitions = {}, ...body } = root;
  const defined = { ...$defs as JsonObject, ...definitions as JsonObject };
  const names = Object.keys(defined);
  const literals: Json[] = [];
  let properties = 0;

  function visit(node: JsonObject, depth: number): void {
    const keys = Object.keys(node).filter((key) => key !== "title" && key !== "description");
    if (node.$ref) {
      assert.equal(Object.keys(node).length, 1, "$ref stands alone");
      assert.ok(node.$ref === "#" || Object.hasOwn(defined, String(node.$ref).split("/")[2]!));
      return;
    }
    if (node.anyOf) {
      assert.deepEqual(keys, ["anyOf"]);
      return (node.anyOf as JsonObject[]).forEach((branch) => visit(branch, depth));
    }
    assert.ok(node.type, "every schema has a type");
    const types = [node.type].flat() as string[];
    const allowed = ["type", "enum", "const", ...types.flatMap((type) => KEYWORDS[type]!)];
    for (const key of keys) assert.ok(allowed.includes(key), `${key} is not permitted`);
    if (node.format) assert.ok(FORMATS.includes(String(node.format)));
    if (node.pattern) assert.doesNotMatch(String(node.pattern), /\(\?<?[=!]/);
    const listed = node.enum as Json[] ?? ("const" in node ? [node.const] : []);
    assert.ok(listed.length <= 250 || listed.join("").length <= 15_000);
    literals.push(...listed);
    if (types.includes("array")) visit(node.items as JsonObject, depth);
    if (!types.includes("object")) return;
    const own = Object.keys(node.properties!);
    assert.ok(depth < 10, "at most 10 levels");
    assert.equal(node.additionalProperties, false);
    assert.deepEqual([...node.required as string[] ?? []].sort(), own.sort());
    properties += own.length;
    names.push(...own);
    for (const child of Object.values(node.properties!)) visit(child, depth + 1);
  }

  for (const schema of [body, ...Object.values(defined)]) visit(schema as JsonObject, 0);
  assert.ok(properties <= 5000 && literals.length <= 1000 && [...names, ...literals].join("").length <= 120_000);
  for (const literal of [...names, ...literals]) {
    assert.ok(literal === null || typeof literal !== "object");
    assert.doesNotMatch(String(literal), /["\n]/);
  }
}
