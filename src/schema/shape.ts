import type { Json, JsonObject } from "../base/json.ts";

/** How the values of a subschema are written on the wire: as any one of its branches. Shapes can form cycles. */
export interface Shape {
  description: string;
  branches: Branch[];
}

/** A property of a record, or a position of a tuple. */
export interface Field {
  name: string;
  shape: Shape;
  required: boolean;
}

/** One wire form. Records and tuples are both objects on the wire, with their `rest` in one more property. */
export type Form =
  | { kind: "scalar"; type: string; constraints: JsonObject; values?: Json[] }
  | { kind: "list"; items: Shape; constraints: JsonObject }
  | { kind: "record" | "tuple"; fields: Field[]; rest?: Shape }
  | { kind: "text" };

/** A form inside a shape. With a `tag` it travels as `{[tag]: value}`, so that no sibling can be mistaken for it. */
export type Branch = Form & { description: string; tag?: string };

/** The property names that the wire form adds. None of them occurs in the authored schema. */
export type WireNames = Record<"value" | "entries" | "rest" | "omit" | "json" | "option", string>;

/** The wire form of a whole schema. */
export interface Layout {
  root: Shape;
  names: WireNames;
  /** Whether the wire schema says all that the authored one does. */
  isComplete: boolean;
}

/** Chooses the added property names for `authored`. */
export function wireNamesFor(authored: Json): WireNames {
  const text = JSON.stringify(authored);
  const unused = (name: string): string => new RegExp(`"${name}\\d*"`).test(text) ? unused(`${name}_`) : name;
  const names = ["value", "entries", "rest", "omit", "json", "option"];
  return Object.fromEntries(names.map((name) => [name, unused(name)])) as WireNames;
}

/** Whether the root needs an object around it, as strict mode takes nothing else there. */
export function isWrapped({ branches }: Shape): boolean {
  return branches.length !== 1 || branches[0]!.kind !== "record";
}

/** Whether null is a value of `shape`, and so cannot stand for "left out". */
export function allowsNull({ branches }: Shape): boolean {
  return branches.some((branch) => branch.kind === "scalar" && branch.type === "null");
}

/** The shapes directly inside `branch`. */
export function shapesIn(branch: Branch): Shape[] {
  if (branch.kind === "list") return [branch.items];
  return "fields" in branch ? [...branch.fields.map(({ shape }) => shape), ...branch.rest ? [branch.rest] : []] : [];
}

/** The shapes in `start` and all those inside them. */
export function reachableFrom(start: Shape[]): Set<Shape> {
  const found = new Set(start);
  for (const shape of found) for (const inner of shape.branches.flatMap(shapesIn)) found.add(inner);
  return found;
}

/** The name of the wire property that holds the `rest` of a record or a tuple. */
export function restName(kind: "record" | "tuple", names: WireNames): string {
  return kind === "record" ? names.entries : names.rest;
}

/** The property names of a record or a tuple on the wire. */
export function wireKeys({ kind, fields, rest }: Extract<Form, { fields: Field[] }>, names: WireNames): string[] {
  return [...fields.map(({ name }) => name), ...rest ? [restName(kind, names)] : []];
}

/** The only values that `field` can have on the wire, if they are listed. */
export function listedValuesOf({ shape, required }: Field): Json[] | undefined {
  const lists = shape.branches.map((branch) => branch.kind === "scalar" ? branch.values : undefined);
  return required && lists.every((list) => list !== undefined) ? lists.flat() : undefined;
}
