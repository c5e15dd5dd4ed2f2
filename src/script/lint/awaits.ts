import type { AnyNode } from "acorn";
import { preview } from "../../base/text.ts";
import type { Warning } from "../source.ts";
import { textOperands } from "../syntax/args-text.ts";
import { isAsync, isFunction, isNull, nameOf, type Tree } from "../syntax/tree.ts";

const ASYNC_GLOBALS = [
  "agent",
  "exec",
  "ask",
  "parallel",
  "pipeline",
  "workflow",
  "workspaceContext",
  "changeEvidence",
];
const CHAINING = ["then", "catch", "finally"];
const PROMISE_MEMBERS = [...CHAINING, "constructor", "toString"];

/** The most constants and chained calls to follow. */
const MAX_STEPS = 8;

/** Whether `node` is certainly a promise. */
function isPromise(tree: Tree, node: AnyNode | undefined, steps = MAX_STEPS): boolean {
  if (!node || steps === 0) return false;
  if (node.type === "Identifier") return isPromise(tree, tree.definition(node), steps - 1);
  if (node.type !== "CallExpression") return false;
  const { callee } = node;
  if (callee.type !== "MemberExpression") return tree.isGlobal(callee, ...ASYNC_GLOBALS) || isAsync(tree, callee);
  const method = nameOf(callee) ?? "";
  if (tree.isGlobal(callee.object, "Promise")) return ["all", "allSettled", "any", "race"].includes(method);
  return CHAINING.includes(method) && isPromise(tree, callee.object, steps - 1);
}

/** The parts of array and object literals, at any depth, or else `node` itself. */
function leavesOf(node: AnyNode | null | undefined): AnyNode[] {
  if (node?.type === "ArrayExpression") return node.elements.flatMap(leavesOf);
  if (node?.type !== "ObjectExpression") return node ? [node] : [];
  return node.properties.flatMap((property) => property.type === "Property" ? leavesOf(property.value) : []);
}

/** The operands of `node` that make no sense as promises. */
function valuesNeededBy(tree: Tree, node: AnyNode, assigned: Set<string | undefined>): AnyNode[] {
  switch (node.type) {
    case "MemberExpression": {
      const name = nameOf(node);
      const isKnown = name === undefined || PROMISE_MEMBERS.includes(name) || assigned.has(name);
      return isKnown ? [] : [node.object];
    }
    case "ForOfStatement":
      return [node.right];
    case "SpreadElement":
      return [node.argument];
    case "VariableDeclarator":
      return node.init && node.id.type !== "Identifier" ? [node.init] : [];
    case "ReturnStatement":
      // A promise that is itself returned is awaited.
      return tree.enclosingFunction(node) ? [] : leavesOf(node.argument).filter((leaf) => leaf !== node.argument);
    case "CallExpression": {
      const { callee, arguments: [first, replacer] } = node;
      if (tree.isGlobal(callee, "agent", "parallel", "pipeline")) return first ? [first] : [];
      const isJson = callee.type === "MemberExpression" && tree.isGlobal(callee.object, "JSON");
      return isJson && !isFunction(replacer) ? leavesOf(first) : [];
    }
    default:
      return textOperands(tree, node);
  }
}

/** Promises that are used as if they were their values. */
export function missingAwaits(tree: Tree): Warning[] {
  // A script may hang fields of its own on a promise.
  const assigned = new Set(
    tree.nodes.flatMap((node) =>
      node.type === "AssignmentExpression" && node.left.type === "MemberExpression" ? nameOf(node.left) : []
    ),
  );
  return tree.nodes
    .flatMap((node) => valuesNeededBy(tree, node, assigned))
    .filter((node) => isPromise(tree, node))
    .map((node) => {
      const isName = node.type === "Identifier";
      const advice = isName ? "Put await before the call that makes it." : "Put await before it, as in (await …).";
      return { node, message: `${preview(tree.source.text.slice(node.start, node.end), 40)} is a promise. ${advice}` };
    });
}

/** Whether `node` returns a value, and is not just a way out, as `return log("none")` is. */
function returnsValue(tree: Tree, node: AnyNode): boolean {
  if (node.type !== "ReturnStatement" || !node.argument || isNull(node.argument)) return false;
  const head = node.argument.type === "CallExpression" ? node.argument.callee : node.argument;
  return !tree.isGlobal(head.type === "MemberExpression" ? head.object : head, "log", "console", "undefined");
}

/** A script that ends by calling its main function, and drops the value which that returns. */
export function droppedResult(tree: Tree): Warning[] {
  const returns = tree.nodes.filter((node) => returnsValue(tree, node));
  const last = tree.program.body.findLast(({ type }) => type !== "FunctionDeclaration" && type !== "EmptyStatement");
  if (last?.type !== "ExpressionStatement" || returns.some((node) => !tree.enclosingFunction(node))) return [];
  let call: AnyNode = last.expression.type === "AwaitExpression" ? last.expression.argument : last.expression;
  while (call.type === "CallExpression" && call.callee.type === "MemberExpression") {
    if (!["catch", "finally"].includes(nameOf(call.callee) ?? "")) return [];
    call = call.callee.object;
  }
  // A function that takes arguments, or that is used elsewhere too, is a helper whose value may not matter.
  if (call.type !== "CallExpression" || (tree.binding(call.callee)?.reads.length ?? 1) > 1) return [];
  if (call.arguments.some((argument) => !tree.isGlobal(argument, "args"))) return [];
  const main = tree.definition(call.callee) ?? call.callee;
  if (!returns.some((node) => tree.enclosingFunction(node) === main)) return [];
  return [{ node: last, message: "The value of this call is dropped, so the result is null. Put return before it." }];
}
