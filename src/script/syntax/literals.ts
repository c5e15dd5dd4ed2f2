import type { AnyNode } from "acorn";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { type Binding, nameOf, type Tree } from "./tree.ts";

/** Gives the value of a node that is not itself a literal, or undefined. */
type Resolver = (node: AnyNode) => Json | undefined;

/** The value of a literal. Whatever else it holds, spreads included, is put to `resolve`. */
export function literalValue(node: AnyNode, resolve: Resolver): Json | undefined {
  switch (node.type) {
    case "Literal":
      return node.regex || node.bigint ? resolve(node) : node.value as Json;
    case "TemplateLiteral":
      return node.expressions.length === 0 ? node.quasis[0]!.value.cooked! : resolve(node);
    case "UnaryExpression": {
      const operand = node.argument.type === "Literal" ? node.argument.value : undefined;
      if (typeof operand !== "number" || !"+-".includes(node.operator)) return resolve(node);
      return node.operator === "-" ? -operand : operand;
    }
    case "ArrayExpression": {
      const parts: Json[][] = [];
      for (const element of node.elements) {
        const value = element ? literalValue(element, resolve) : null;
        const part = element?.type === "SpreadElement" ? value : [value];
        if (value === undefined || !Array.isArray(part)) return undefined;
        parts.push(part as Json[]);
      }
      return parts.flat();
    }
    case "ObjectExpression": {
      const result: JsonObject = {};
      for (const property of node.properties) {
        const name = property.type === "Property" && !property.computed ? nameOf(property) : undefined;
        const isPlain = property.type === "Property" && name !== undefined && name !== "__proto__";
        const value = isPlain ? literalValue(property.value, resolve) : resolve(property);
        if (value === undefined || !(isPlain || isObject(value))) return undefined;
        Object.assign(result, isPlain ? { [name]: value } : value);
      }
      return result;
    }
    default:
      return resolve(node);
  }
}

const MUTATORS = new Set("push pop shift unshift splice sort reverse fill copyWithin".split(" "));

/** Constants that refer to each other can stand for a value far larger than their text. */
const MAX_EXPANDED_CHARACTERS = 16 * 1024 * 1024;

/** What can be known of a script's values without running it. */
export class Constants {
  readonly #mutated = new Map<Binding, boolean>();
  readonly #expanding = new Set<AnyNode>();
  #expanded = 0;

  constructor(readonly tree: Tree) {}

  /** The value of a literal, through the constants that it names. */
  value(node: AnyNode): Json | undefined {
    return literalValue(node, (inner) => this.#resolve(inner));
  }

  /** What `read` makes of the definition of a constant that nothing changes. */
  expand<T>(name: AnyNode, read: (definition: AnyNode) => T): T | undefined {
    const definition = this.tree.definition(name);
    if (!definition || this.#expanding.has(definition) || this.#isMutated(this.tree.binding(name)!)) return undefined;
    this.#expanded += definition.end - definition.start;
    if (this.#expanded > MAX_EXPANDED_CHARACTERS) return undefined;
    this.#expanding.add(definition);
    const result = read(definition);
    this.#expanding.delete(definition);
    return result;
  }

  #resolve(node: AnyNode): Json | undefined {
    if (node.type === "Identifier") return this.expand(node, (definition) => this.value(definition));
    if (node.type === "SpreadElement") return this.value(node.argument);
    if (node.type === "MemberExpression") {
      const [owner, name] = [this.value(node.object), nameOf(node)];
      if (typeof owner !== "object" || owner === null || name === undefined) return undefined;
      return Object.hasOwn(owner, name) ? (owner as JsonObject)[name] : undefined;
    }
    if (node.type === "BinaryExpression" && node.operator === "+") {
      const [left, right] = [this.value(node.left), this.value(node.right)];
      return typeof left === "string" && typeof right === "string" ? left + right : undefined;
    }
    if (node.type === "TemplateLiteral") {
      const parts = node.expressions.map((expression) => this.value(expression));
      if (parts.some((part) => typeof part !== "string")) return undefined;
      return node.quasis.map(({ value }, index) => value.cooked! + (parts[index] ?? "")).join("");
    }
    const frozen = this.#subjectOf(node, "freeze");
    return frozen && this.value(frozen);
  }

  /** The first argument of `Object.<method>(...)`. */
  #subjectOf(node: AnyNode | undefined, method: string): AnyNode | undefined {
    if (node?.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
    const matches = this.tree.isGlobal(node.callee.object, "Object") && nameOf(node.callee) === method;
    return matches ? node.arguments[0] : undefined;
  }

  #isMutated(binding: Binding): boolean {
    if (!this.#mutated.has(binding)) this.#mutated.set(binding, binding.reads.some((use) => this.#mutates(use)));
    return this.#mutated.get(binding)!;
  }

  #mutates(node: AnyNode): boolean {
    const member = this.tree.memberOf(node);
    if (member) return this.tree.callOf(member) ? MUTATORS.has(nameOf(member) ?? "") : this.#mutates(member);
    const parent = this.tree.parent(node);
    return parent?.type === "AssignmentExpression" && parent.left === node || parent?.type === "UpdateExpression" ||
      parent?.type === "UnaryExpression" && parent.operator === "delete" || this.#subjectOf(parent, "assign") === node;
  }
}
