import type { Json, JsonObject } from "../base/json.ts";
import { itemsOf, type Members, patternsOf, propertiesOf } from "./members.ts";
import type { Rules, Schema } from "./normalize.ts";
import {
  type Branch,
  type Field,
  type Form,
  type Layout,
  listedValuesOf,
  reachableFrom,
  type Shape,
  shapesIn,
  wireKeys,
  type WireNames,
} from "./shape.ts";
import { isStrictConstraint, isStrictEnum, isStrictLiteral, lengthOf, type Size, STRICT_KEYWORDS } from "./strict.ts";
import { boundOf, type Variant, type Variants } from "./variants.ts";

/** Tags each branch that must be mapped back and that looks like one of its siblings on the wire. */
function tagAmbiguousBranches(root: Shape, names: WireNames): void {
  for (const { branches } of reachableFrom([root])) {
    branches.forEach((branch, index) => {
      if (branch.kind === "scalar") return;
      const isAmbiguous = branches.some((other) => other !== branch && looksLike(branch, other, names));
      if (!isAmbiguous || !needsMapping(branch)) return;
      branch.tag = branch.kind === "text" ? names.json : `${names.option}${index + 1}`;
    });
  }
}

function looksLike(one: Branch, other: Branch, names: WireNames): boolean {
  if (one.kind === "text") return other.kind === "scalar" && other.type === "string";
  // A tuple that arrives in the authored form is an array too.
  if (one.kind === "list" && other.kind === "tuple") return true;
  if (!("fields" in one && "fields" in other)) return one.kind === other.kind;
  const [keys, otherKeys] = [wireKeys(one, names), new Set(wireKeys(other, names))];
  if (keys.length !== otherKeys.size || !keys.every((key) => otherKeys.has(key))) return false;
  const isToldApart = one.fields.some((field) => {
    const values = listedValuesOf(field);
    const twin = values && other.fields.find(({ name }) => name === field.name);
    return twin && listedValuesOf(twin)?.every((value) => !values.includes(value));
  });
  return !isToldApart;
}

function needsMapping(branch: Branch): boolean {
  const inner = [...reachableFrom(shapesIn(branch))].flatMap((shape) => shape.branches);
  return [branch, ...inner].some((form) =>
    form.kind === "text" || form.kind === "tuple" ||
    (form.kind === "record" && (form.rest || form.fields.some(({ required }) => !required)))
  );
}

/** The keywords that no wire form carries. */
const UNEXPRESSED = /^(oneOf|not|if|contains|uniqueItems|propertyNames|m..Properties|depend.*|unevaluated.*)$/;

/** Plans the wire form of a schema. What does not fit in `room` travels as JSON text. */
export function planLayout(variants: Variants, names: WireNames, room: Size): Layout {
  const planner = new Planner(variants, { ...room });
  const root = planner.shapeOf([variants.normal.root], 0);
  tagAmbiguousBranches(root, names);
  return { root, names, isComplete: planner.isComplete };
}

class Planner {
  isComplete = true;
  readonly #shapes = new Map<string, Shape>();
  readonly #impossible = new Set<Shape>();

  constructor(readonly variants: Variants, readonly room: Size) {}

  shapeOf(schemas: Schema[], depth: number): Shape {
    const key = this.variants.keyOf(schemas);
    const known = this.#shapes.get(key);
    if (known) return known;
    const options = this.variants.of(schemas);
    const shared = options[0]?.parts.filter((part) => options.every(({ parts }) => parts.includes(part))) ?? [];
    const shape: Shape = { description: describe(shared), branches: [] };
    this.#shapes.set(key, shape);
    for (const variant of options) {
      const description = describe(variant.parts.filter((part) => !shared.includes(part)));
      for (const form of this.#formsOf(variant, depth)) {
        const isText = ({ kind }: Form | Branch): boolean => kind === "text";
        if (!(isText(form) && shape.branches.some(isText))) shape.branches.push({ ...form, description });
      }
    }
    if (shape.branches.length === 0) this.#impossible.add(shape);
    return shape;
  }

  #formsOf({ type, parts, values }: Variant, depth: number): Form[] {
    const isUnexpressed = (part: Rules): boolean =>
      Object.keys(part).some((key) => UNEXPRESSED.test(key)) || patternsOf(part).length > 0 ||
      this.variants.skipped.has(part);
    if (parts.some(isUnexpressed)) this.isComplete = false;
    if (type === "any") {
      return [...["string", "number", "boolean", "null"].map((type) => this.#scalar(type, [])), { kind: "text" }];
    }
    if (type !== "object" && type !== "array") return [this.#scalar(type, parts, values)];

    const members = type === "object" ? propertiesOf(parts, this.variants) : itemsOf(parts, this.variants);
    const isList = type === "array" && members.named.length === 0;
    const names = members.named.map(({ name }) => name);
    const fits = !values && (isList || depth < this.room.depth) && names.every(isStrictLiteral) &&
      this.#reserve("properties", Math.max(names.length, 1), names);
    if (!fits) {
      this.isComplete = false;
      return [{ kind: "text" }];
    }
    if (isList) return this.#list(parts, members, depth);
    if (type === "array" && members.rest) this.isComplete = false;
    return this.#object(type === "object" ? "record" : "tuple", members, depth + 1);
  }

  #scalar(type: string, parts: Rules[], values?: Json[]): Form {
    const form = { kind: "scalar", type, constraints: this.#constraints(type, parts) } as const;
    if (!values || type === "null") return form;
    if (isStrictEnum(values) && this.#reserve("enumValues", values.length, values)) return { ...form, values };
    this.isComplete = false;
    return form;
  }

  #list(parts: Rules[], { rest = [false] }: Members, depth: number): Form[] {
    const items = this.shapeOf(rest, depth);
    if (!this.#impossible.has(items)) return [{ kind: "list", items, constraints: this.#constraints("array", parts) }];
    return boundOf(parts, "minItems") ? [] : [{ kind: "list", items, constraints: { maxItems: 0 } }];
  }

  #object(kind: "record" | "tuple", members: Members, depth: number): Form[] {
    const fields: Field[] = [];
    for (const { name, schemas, required } of members.named) {
      const shape = this.shapeOf(schemas, depth);
      if (!this.#impossible.has(shape)) fields.push({ name, shape, required });
      else if (required) return [];
      else if (kind === "tuple") return [{ kind, fields }];
    }
    const rest = members.rest && this.shapeOf(members.rest, depth + 1);
    return [rest && !this.#impossible.has(rest) ? { kind, fields, rest } : { kind, fields }];
  }

  #constraints(type: string, parts: Rules[]): JsonObject {
    const constraints: JsonObject = {};
    for (const keyword of STRICT_KEYWORDS[type] ?? []) {
      const stated = new Set(parts.map((part) => part[keyword] as Json).filter((value) => value !== undefined));
      const kept = boundOf(parts, keyword) ?? [...stated].find((value) => isStrictConstraint(keyword, value));
      if (kept !== undefined) constraints[keyword] = kept;
      if (stated.size > (kept === undefined ? 0 : 1)) this.isComplete = false;
    }
    return constraints;
  }

  #reserve(measure: "properties" | "enumValues", count: number, literals: Json[]): boolean {
    const characters = lengthOf(literals);
    if (count > this.room[measure] || characters > this.room.characters) return false;
    this.room[measure] -= count;
    this.room.characters -= characters;
    return true;
  }
}

/** The annotations of `parts` as one description, which is the only annotation that strict mode is sure to take. */
function describe(parts: Rules[]): string {
  const lines = parts.flatMap((part) => [
    part.title,
    part.description,
    "default" in part && `Default: ${JSON.stringify(part.default)}`,
    "examples" in part && `Examples: ${JSON.stringify(part.examples)}`,
  ]);
  return [...new Set(lines.filter(Boolean))].join("\n");
}
