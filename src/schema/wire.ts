import type { JsonObject } from "../base/json.ts";
import { planLayout } from "./layout.ts";
import {
  allowsNull,
  type Branch,
  type Field,
  isWrapped,
  type Layout,
  reachableFrom,
  restName,
  type Shape,
  shapesIn,
  type WireNames,
} from "./shape.ts";
import { isStrict, type Size, STRICT_LIMITS } from "./strict.ts";
import type { Variants } from "./variants.ts";

/** Derives a strict schema, and the layout by which its answers are mapped back. */
export function deriveWire(variants: Variants, names: WireNames): { layout: Layout; wireSchema: JsonObject } {
  // Wrappers take room that the plan does not count, so a plan near a limit is made again with less.
  for (let tenths = 10;; tenths--) {
    const room = { ...STRICT_LIMITS };
    for (const measure of Object.keys(room) as (keyof Size)[]) room[measure] *= tenths / 10;
    const layout = planLayout(variants, names, room);
    const wireSchema = writeSchema(layout);
    if (tenths === 0 || isStrict(wireSchema)) return { layout, wireSchema };
  }
}

function writeSchema({ root, names }: Layout): JsonObject {
  const shared = sharedShapes(root);

  function use(shape: Shape): JsonObject {
    if (shape === root && !isWrapped(root)) return { $ref: "#" };
    return shared.has(shape) ? { $ref: `#/$defs/${shared.get(shape)}` } : define(shape);
  }

  function define({ branches, description }: Shape): JsonObject {
    const options = branches.map((branch) =>
      described(branch.tag ? closedObject([[branch.tag, write(branch)]]) : write(branch), branch.description)
    );
    return described(options.length > 1 ? { anyOf: options } : options[0] ?? { type: "null" }, description);
  }

  function write(branch: Branch): JsonObject {
    switch (branch.kind) {
      case "scalar":
        return { type: branch.type, ...branch.values && { enum: branch.values }, ...branch.constraints };
      case "list":
        return { type: "array", items: use(branch.items), ...branch.constraints };
      case "text":
        return { type: "string", description: "JSON text" };
      default: {
        const properties = branch.fields.map((field): [string, JsonObject] => [field.name, writeField(field)]);
        if (!branch.rest) return closedObject(properties);
        const value = use(branch.rest);
        const items = branch.kind === "tuple" ? value : closedObject([["key", { type: "string" }], ["value", value]]);
        return closedObject([...properties, [restName(branch.kind, names), { type: "array", items }]]);
      }
    }
  }

  function writeField({ shape, required }: Field): JsonObject {
    if (required) return use(shape);
    const { description, ...present } = use(shape);
    const absent = allowsNull(shape)
      ? closedObject([[names.omit, { type: "boolean", enum: [true] }]])
      : { type: "null" };
    const options = present.anyOf as JsonObject[] ?? [present];
    // A decoder that favours the first alternative must still be able to end a recursion.
    const isRecursive = shared.has(shape) && reachableFrom(shape.branches.flatMap(shapesIn)).has(shape);
    return { anyOf: isRecursive ? [absent, ...options] : [...options, absent], ...description && { description } };
  }

  const body = isWrapped(root) ? closedObject([[names.value, use(root)]]) : define(root);
  const defined = [...shared].filter(([shape]) => shape !== root || isWrapped(root));
  if (defined.length === 0) return body;
  return { ...body, $defs: Object.fromEntries(defined.map(([shape, name]) => [name, define(shape)])) };
}

/** Names the shapes that are used more than once and are worth a definition. Every cycle passes through one. */
function sharedShapes(root: Shape): Map<Shape, string> {
  const seen = new Set([root]);
  const shared = new Map<Shape, string>();
  for (const shape of [...reachableFrom([root])].flatMap(({ branches }) => branches.flatMap(shapesIn))) {
    const isSmall = shape.branches.every((branch) => branch.kind === "scalar" && !branch.values);
    if (seen.has(shape) && !isSmall && !shared.has(shape)) shared.set(shape, `shape${shared.size + 1}`);
    seen.add(shape);
  }
  return shared;
}

function closedObject(properties: [string, JsonObject][]): JsonObject {
  const required = properties.map(([name]) => name);
  return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
}

function described(schema: JsonObject, description: string): JsonObject {
  return description
    ? { ...schema, description: [description, schema.description].filter(Boolean).join("\n") }
    : schema;
}
