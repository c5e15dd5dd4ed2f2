import type { AnyNode } from "acorn";
import type { Warning } from "../source.ts";
import { type Binding, isFunction, nameOf, type Tree } from "../syntax/tree.ts";

/** What each value flows into, as far as the text shows: the names that it is given to, and the expression around it. */
function receiversOf(tree: Tree, node: AnyNode): AnyNode[] {
  const parent = tree.parent(node);
  const parameters = (callback: AnyNode | undefined): AnyNode[] => {
    const target = callback?.type === "Identifier" ? tree.definition(callback) : callback;
    return isFunction(target) ? target.params : [];
  };
  switch (parent?.type) {
    case "VariableDeclarator":
      return [parent.id];
    case "AssignmentExpression":
      return parent.right === node ? [parent.left] : [];
    case "ForOfStatement":
      return parent.right === node ? [parent.left] : [];
    case "ReturnStatement":
      return [tree.enclosingFunction(node) ?? []].flat();
    case "ConditionalExpression":
      return parent.test === node ? [] : [parent];
    case "MemberExpression": {
      if (parent.object !== node || nameOf(parent) === "length") return [];
      return [parent, ...tree.callOf(parent)?.arguments.flatMap((callback) => parameters(callback).slice(0, 1)) ?? []];
    }
    case "CallExpression": {
      const at = parent.arguments.indexOf(node as never);
      if (at < 0 || tree.isGlobal(parent.callee, "parallel", "String")) return [parent];
      if (!tree.isGlobal(parent.callee, "pipeline")) return parameters(parent.callee).slice(at, at + 1);
      return [parent, ...parent.arguments.slice(at + 1).flatMap((stage) => parameters(stage).slice(0, at ? 1 : 2))];
    }
    default:
      return parent && /Expression$|^(TemplateLiteral|Property|SpreadElement)$/.test(parent.type) ? [parent] : [];
  }
}

/** Shell lines that hold what an agent has said, which the shell would obey. */
export function pastedAnswers(tree: Tree): Warning[] {
  const lines = tree.calls("exec").flatMap(({ arguments: [line] }) => line ?? []);
  if (!lines.length) return [];
  const declared = [...new Set(tree.nodes.flatMap((node) => tree.binding(node) ?? []))];
  const within = (pattern: AnyNode): Binding[] => {
    const own = tree.binding(pattern);
    return own ? [own] : declared.filter(({ id }) => id.start >= pattern.start && id.end <= pattern.end);
  };
  const tainted = new Set<AnyNode>(tree.calls("agent"));
  for (const node of tainted) {
    for (const receiver of receiversOf(tree, node)) {
      const isName = /^(Identifier|VariableDeclaration)$|Pattern$/.test(receiver.type);
      const named = receiver.type === "FunctionDeclaration" ? receiver.id : isName && receiver;
      for (const next of named ? within(named).flatMap(({ reads }) => reads) : [receiver]) tainted.add(next);
    }
  }
  const message = "An agent's answer is pasted into this shell line, and the shell will obey what it says. " +
    'Pass an array, as in exec(["npm", "test", name]).';
  return lines.filter((line) => tainted.has(line) && (tree.definition(line) ?? line).type !== "ArrayExpression")
    .map((node) => ({ node, message }));
}
