import assert from "node:assert/strict";
import { Ajv } from "ajv";
import { isObject, type Json, type JsonObject } from "../../src/base/json.ts";
import { compileContract } from "../../src/schema/contract.ts";
import { normalize } from "../../src/schema/normalize.ts";
import { allowsNull, type Branch, isWrapped, restName, type Shape, wireNamesFor } from "../../src/schema/shape.ts";
import { typeOf, Variants } from "../../src/schema/variants.ts";
import { deriveWire } from "../../src/schema/wire.ts";
import { assertStrict } from "./strict-rules.ts";

const ajv = new Ajv({
  strict: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
});

/** Asserts that the wire schema is strict, and that each value can be written in it and comes back equal. */
export async function assertRoundTrip(schema: Json, values: Json[]) {
  const contract = await compileContract(schema);
  assertStrict(contract.wireSchema);
  // Ajv cannot see a property named __proto__.
  const renamed = (value: Json) => JSON.parse(JSON.stringify(value).replaceAll("__proto__", "proto"));
  const fitsWire = ajv.compile({ ...renamed(contract.wireSchema), $schema: undefined });
  const isUnchanged = JSON.stringify(contract.wireSchema) === JSON.stringify(schema);
  for (const value of values) {
    const answer = isUnchanged ? value : encode(schema, value);
    assert.ok(answer !== undefined, `${JSON.stringify(value)} has no wire form`);
    assert.ok(fitsWire(renamed(answer)), `${JSON.stringify(answer)}: ${ajv.errorsText(fitsWire.errors)}`);
    assert.deepEqual(contract.read(JSON.stringify(answer)), { value });
  }
}

/** Writes a value in the wire form, as a model would. */
function encode(schema: Json, root: Json): Json | undefined {
  const names = wireNamesFor(schema);
  const { layout } = deriveWire(new Variants(normalize(schema)), names);
  const all = (items: (Json | undefined)[]) => items.includes(undefined) ? undefined : items as Json[];

  function write(shape: Shape, value: Json): Json | undefined {
    for (const branch of shape.branches) {
      const written = writeBranch(branch, value);
      if (written !== undefined) return branch.tag ? { [branch.tag]: written } : written;
    }
  }

  function writeBranch(branch: Branch, value: Json): Json | undefined {
    if (branch.kind === "text") return value && typeof value === "object" ? JSON.stringify(value) : undefined;
    if (branch.kind === "scalar") {
      const hasType = branch.type === "integer" ? Number.isInteger(value) : branch.type === typeOf(value);
      return hasType && (branch.values?.includes(value) ?? true) && obeys(branch.constraints, value)
        ? value
        : undefined;
    }
    if (branch.kind === "record" ? !isObject(value) : !Array.isArray(value)) return undefined;
    if (branch.kind === "list") {
      return obeys(branch.constraints, value)
        ? all((value as Json[]).map((item) => write(branch.items, item)))
        : undefined;
    }
    const { kind, fields, rest } = branch;
    const left = new Map(
      Object.entries(value!).map(([key, item]) => [kind === "tuple" ? `item${+key + 1}` : key, item]),
    );
    const written = fields.map(({ name, shape, required }) => {
      const item = left.get(name);
      if (left.delete(name)) return write(shape, item);
      return required ? undefined : allowsNull(shape) ? { [names.omit]: true } : null;
    });
    const more = all([...left.values()].map((item) => rest && write(rest, item)));
    if (!more || !all(written)) return undefined;
    const object = Object.fromEntries(fields.map(({ name }, index) => [name, written[index]!]));
    const entries = [...left.keys()].map((key, index) => ({ key, value: more[index]! }));
    return rest ? { ...object, [restName(kind, names)]: kind === "tuple" ? more : entries } : object;
  }

  const body = write(layout.root, root);
  return body !== undefined && isWrapped(layout.root) ? { [names.value]: body } : body;
}

function obeys(constraints: JsonObject, value: Json) {
  return Object.keys(constraints).length === 0 || ajv.validate(constraints, value);
}
