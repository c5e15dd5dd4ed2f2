import type { AnyNode } from "acorn";
import { nameOf, type Tree } from "./tree.ts";

/** The most members and constants to follow back to `args`. */
const MAX_STEPS = 8;

/** The operands that `node` turns into text, if it is a template or a `+`. */
export function textOperands(tree: Tree, node: AnyNode): AnyNode[] {
  if (node.type === "BinaryExpression") return node.operator === "+" ? [node.left, node.right] : [];
  const isPlain = node.type === "TemplateLiteral" && tree.parent(node)?.type !== "TaggedTemplateExpression";
  return isPlain ? node.expressions : [];
}

/** For a name declared as in `const { file } = owner`: the owner and the property. */
function destructured(tree: Tree, name: AnyNode): { owner: AnyNode; key: string | undefined } | undefined {
  const binding = tree.binding(name);
  const pattern = binding && !binding.reassigned ? tree.parent(binding.id) : undefined;
  const declarator = pattern && tree.parent(pattern);
  if (pattern?.type !== "ObjectPattern" || declarator?.type !== "VariableDeclarator" || !declarator.init) return;
  const property = pattern.properties.find((one) => one.type === "Property" && one.value === binding!.id);
  return property?.type === "Property" ? { owner: declarator.init, key: nameOf(property) } : undefined;
}

/** The part of `args` that `node` reads, such as `args.file`, directly or through constants. */
export function argsPath(tree: Tree, node: AnyNode | undefined, steps = MAX_STEPS): string | undefined {
  if (!node || steps === 0) return undefined;
  const field = (owner: AnyNode, key: string | undefined): string | undefined => {
    const path = key === undefined ? undefined : argsPath(tree, owner, steps - 1);
    return path && `${path}.${key}`;
  };
  switch (node.type) {
    case "ChainExpression":
      return argsPath(tree, node.expression, steps);
    case "MemberExpression":
      return field(node.object, nameOf(node));
    case "LogicalExpression": {
      // As in `args ?? {}`, which supplies no field.
      const isEmpty = node.right.type === "ObjectExpression" && node.right.properties.length === 0;
      return isEmpty ? argsPath(tree, node.left, steps - 1) : undefined;
    }
    case "Identifier": {
      if (tree.isGlobal(node, "args")) return "args";
      const part = destructured(tree, node);
      return part ? field(part.owner, part.key) : argsPath(tree, tree.definition(node), steps - 1);
    }
    default:
      return undefined;
  }
}
