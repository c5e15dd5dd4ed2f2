import type { AnyNode, CallExpression, Property } from "acorn";
import type { Constants } from "./literals.ts";
import { isFunction, isNull, nameOf, type Tree } from "./tree.ts";

/** What the text shows of the options of one `agent()` call. */
export interface WrittenOptions {
  /** Every property that may be among them. */
  properties: Property[];
  /** False when there may be more. */
  complete: boolean;
}

const NONE: WrittenOptions = { properties: [], complete: true };
const UNKNOWN: WrittenOptions = { properties: [], complete: false };

function merge(parts: WrittenOptions[]): WrittenOptions {
  const properties = [...new Set(parts.flatMap((part) => part.properties))];
  return { properties, complete: parts.every((part) => part.complete) };
}

/** What the callers of a named function pass for the parameter `name`, as when a helper wraps `agent()`. */
function passedFor(tree: Tree, name: AnyNode): AnyNode[] {
  const id = tree.binding(name)?.id;
  const holder = id && tree.parent(id);
  const parameter = holder?.type === "AssignmentPattern" ? holder : id;
  const owner = parameter && tree.parent(parameter);
  if (!isFunction(owner)) return [];
  const declarator = tree.parent(owner);
  const ownerName = declarator?.type === "VariableDeclarator" ? declarator.id : owner.id;
  const index = owner.params.indexOf(parameter as never);
  const reads = ownerName && tree.binding(ownerName)?.reads || [];
  return reads.flatMap((use) => tree.callOf(use)?.arguments[index] ?? []);
}

/** What later statements such as `options.key = id` add to the object that `name` holds. */
function assignedTo(tree: Tree, name: AnyNode): Property[] {
  return (tree.binding(name)?.reads ?? []).flatMap((use) => {
    const member = tree.memberOf(use);
    const assignment = member && tree.parent(member);
    if (!member || assignment?.type !== "AssignmentExpression" || assignment.left !== member) return [];
    const { property: key, computed } = member;
    return [{ ...member, type: "Property", key, computed, value: assignment.right } as unknown as Property];
  });
}

/** Returns a reader of the options of a script's `agent()` calls. */
export function optionsReader(constants: Constants): (call: CallExpression) => WrittenOptions {
  const { tree } = constants;
  const named = new Map<unknown, WrittenOptions>();

  function readName(name: AnyNode): WrittenOptions {
    const binding = tree.binding(name);
    if (!binding) return tree.isGlobal(name, "undefined") ? NONE : UNKNOWN;
    if (!named.has(binding)) {
      named.set(binding, UNKNOWN);
      const sources = [tree.definition(name) ?? [], passedFor(tree, name)].flat();
      const changing = (): WrittenOptions =>
        merge([...sources.map(read), { properties: assignedTo(tree, name), complete: false }]);
      named.set(binding, constants.expand(name, read) ?? changing());
    }
    return named.get(binding)!;
  }

  function read(node: AnyNode): WrittenOptions {
    switch (node.type) {
      case "Literal":
        return NONE;
      case "Identifier":
        return readName(node);
      case "ConditionalExpression":
        return merge([read(node.consequent), read(node.alternate)]);
      case "LogicalExpression":
        return node.operator === "&&" ? read(node.right) : merge([read(node.left), read(node.right)]);
      case "ObjectExpression":
        return merge(node.properties.map((property) => {
          if (property.type === "SpreadElement") return read(property.argument);
          return nameOf(property) === undefined ? UNKNOWN : { properties: [property], complete: true };
        }));
      default:
        return UNKNOWN;
    }
  }

  return ({ arguments: [prompt, options] }) => {
    if (prompt?.type === "SpreadElement") return UNKNOWN;
    return options ? read(options) : NONE;
  };
}

/** The expressions that an option may have, other than `undefined` and `null`. */
export function valuesOf(tree: Tree, { properties }: WrittenOptions, option: string): AnyNode[] {
  return properties
    .filter((property) => nameOf(property) === option)
    .map((property) => property.value)
    .filter((value) => !tree.isGlobal(value, "undefined") && !isNull(value));
}
