import type { AnyNode, BlockStatement } from "acorn";
import { isObject } from "../../base/json.ts";
import type { Dialect } from "../script.ts";
import type { Warning } from "../source.ts";
import type { AgentExpression } from "../syntax/sites.ts";
import { isFunction, isNull, nameOf, type Tree } from "../syntax/tree.ts";

/** The `.catch(...)` on a call, or the block of the nearest `try` that catches for it in the same function. */
function catcherOf(tree: Tree, call: AnyNode): AnyNode | undefined {
  const member = tree.memberOf(call);
  if (member && nameOf(member) === "catch") return tree.callOf(member);
  for (const node of tree.lineage(call)) {
    const parent = tree.parent(node);
    if (isFunction(node)) break;
    if (parent?.type === "TryStatement" && parent.handler && parent.block === node) return node;
  }
  return undefined;
}

/** The expressions that hold a call's result and nothing else. */
function resultsOf(tree: Tree, call: AnyNode): AnyNode[] {
  const awaited = tree.parent(call);
  if (awaited?.type !== "AwaitExpression") return [];
  const declarator = tree.parent(awaited);
  const binding = declarator?.type === "VariableDeclarator" ? tree.binding(declarator.id) : undefined;
  return binding && !binding.reassigned ? binding.reads : [awaited];
}

/** How `node` is tested, if it is: for being null, or for being falsy. */
function testOf(tree: Tree, node: AnyNode): "null" | "falsy" | undefined {
  const parent = tree.parent(node);
  switch (parent?.type) {
    case "BinaryExpression":
      return isNull(parent.left) || isNull(parent.right) ? "null" : undefined;
    case "LogicalExpression":
      return parent.left === node && parent.operator === "??" ? "null" : undefined;
    case "UnaryExpression":
      return parent.operator === "!" ? "falsy" : undefined;
    case "IfStatement":
    case "ConditionalExpression":
      return parent.test === node ? "falsy" : undefined;
    default:
      return undefined;
  }
}

/** Whether a `try` block has no plain reason to be there but `call`. */
function guardsOnly(tree: Tree, block: BlockStatement, call: AnyNode): boolean {
  const steps = block.body.map((statement): AnyNode | null | undefined => {
    if (statement.type === "ExpressionStatement") {
      return statement.expression.type === "AssignmentExpression" ? statement.expression.right : statement.expression;
    }
    if (statement.type === "ReturnStatement") return statement.argument;
    return statement.type === "VariableDeclaration" ? statement.declarations[0]!.init : statement;
  });
  const isHarmless = (node: AnyNode | null | undefined): boolean =>
    !node || ["Identifier", "Literal", "ObjectExpression", "BreakStatement"].includes(node.type) ||
    node.type === "CallExpression" && tree.isGlobal(node.callee, "log", "phase");
  const awaited = tree.parent(call);
  return steps.includes(awaited) && steps.every((node) => node === awaited || isHarmless(node));
}

function catchesInVain(tree: Tree, { node }: AgentExpression): Warning[] {
  const catcher = catcherOf(tree, node);
  if (!catcher || catcher.type === "BlockStatement" && !guardsOnly(tree, catcher, node)) return [];
  // The budget does throw, and a script that expects null as well is ready for either dialect.
  if (tree.uses("budget").length > 0) return [];
  const holder = catcher.type === "BlockStatement" ? node : catcher;
  const assignment = tree.parent(tree.parent(holder)!);
  const assigned = assignment?.type === "AssignmentExpression" ? tree.binding(assignment.left)?.reads : undefined;
  if ((assigned ?? resultsOf(tree, holder)).some((result) => testOf(tree, result))) return [];
  const fallback = catcher.type === "CallExpression" ? catcher.arguments[0] : undefined;
  if (isFunction(fallback) && isNull(fallback.body)) return [];
  const message = "This script is portable, so a failed agent resolves null and is never caught here. " +
    'Test the result for null, or set meta.dialect to "ultracode".';
  return [{ node, message }];
}

function testsInVain(tree: Tree, { node, site, options }: AgentExpression): Warning[] {
  const isInsideItem = [...tree.lineage(node)].some((outer) =>
    outer.type === "CallExpression" && tree.isGlobal(outer.callee, "parallel", "pipeline")
  );
  if (isInsideItem || catcherOf(tree, node)) return [];
  // A test means something else when a good answer can be null or falsy.
  const type = isObject(site.schema) ? site.schema.type : undefined;
  const isAlwaysTruthy = type === "object" || type === "array";
  if (!isAlwaysTruthy && (site.hasSchema || !options.complete)) return [];
  const test = resultsOf(tree, node).find((result) => {
    const kind = testOf(tree, result);
    return kind === "null" || kind === "falsy" && isAlwaysTruthy;
  });
  const message = "This script is in the ultracode dialect, so a failed agent throws and never reaches this test. " +
    'Catch the error, or set meta.dialect to "portable".';
  return test ? [{ node: test, message }] : [];
}

/** Handling of a failed agent that only works in the other dialect. */
export function failureHandling(tree: Tree, dialect: Dialect, calls: AgentExpression[]): Warning[] {
  return calls.flatMap((call) => dialect === "portable" ? catchesInVain(tree, call) : testsInVain(tree, call));
}
