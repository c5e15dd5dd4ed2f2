import type { AnyNode, Identifier } from "acorn";
import { type BanKind, banMessage, PHASE_TAKES_NO_FUNCTION, WORKFLOW_GLOBALS } from "../names.ts";
import { typeScriptError } from "./parse.ts";
import { isFunction, nameOf, type Tree } from "./tree.ts";

interface Ban {
  node: AnyNode;
  construct: string;
  kind: BanKind;
}

const BANNED_NAMES: Record<string, BanKind> = {
  eval: "code",
  Function: "code",
  require: "outside",
  process: "outside",
  globalThis: "global",
};

/** Where `use.member` is read, directly or by destructuring. */
function memberRead(tree: Tree, use: Identifier, member: string): AnyNode[] {
  const access = tree.memberOf(use);
  if (access) return nameOf(access) === member ? [access] : [];
  const parent = tree.parent(use);
  if (parent?.type !== "VariableDeclarator" || parent.id.type !== "ObjectPattern") return [];
  return parent.id.properties.filter((property) => property.type === "Property" && nameOf(property) === member);
}

function clockCalls(tree: Tree): Ban[] {
  return tree.uses("Date").flatMap((node): Ban[] => {
    const parent = tree.parent(node);
    if (tree.callOf(node)) return [{ node, construct: "Date()", kind: "clock" }];
    const isBare = parent?.type === "NewExpression" && parent.arguments.length === 0;
    return isBare ? [{ node: parent, construct: "new Date() with no argument", kind: "clock" }] : [];
  });
}

function moduleSyntax(tree: Tree): Ban[] {
  return tree.nodes
    .filter((node) =>
      node.type === "ImportDeclaration" || node.type === "ImportExpression" ||
      node.type === "MetaProperty" && node.meta.name === "import"
    )
    .map((node) => ({ node, construct: "import", kind: "outside" }));
}

/**
 * Refuses the first banned construct. One that the script tests with `typeof` is let through: the names returned are
 * those that the sandbox must then take away, so that the test fails.
 */
export function refuseBanned(tree: Tree): string[] {
  const absent: string[] = [];
  const isTested = (node: AnyNode): boolean => tree.isTested(node);
  const unlessTested = (name: string, tests: AnyNode[], bans: Ban[]): Ban[] => {
    if (bans.length === 0 || !tests.some(isTested)) return bans;
    absent.push(name);
    return [];
  };
  const members = (owner: string, member: string, kind: BanKind): Ban[] => {
    const nodes = tree.uses(owner).flatMap((use) => memberRead(tree, use, member));
    const name = `${owner}.${member}`;
    return unlessTested(name, nodes, nodes.map((node) => ({ node, construct: `${name}()`, kind })));
  };
  const [first] = [
    ...moduleSyntax(tree),
    ...members("Math", "random", "random"),
    ...unlessTested("Date", tree.uses("Date"), [...members("Date", "now", "clock"), ...clockCalls(tree)]),
    ...Object.entries(BANNED_NAMES).flatMap(([construct, kind]) =>
      tree.uses(construct).some(isTested) ? [] : tree.uses(construct).map((node) => ({ node, construct, kind }))
    ),
  ].sort((a, b) => a.node.start - b.node.start);
  if (!first) return absent;
  const message = banMessage(first.construct, first.kind);
  throw tree.source.error("workflow_script_nondeterministic", first.node.start, message);
}

/** Refuses what parses as a JavaScript module but cannot be meant in a script. */
export function refuseMisfits(tree: Tree): void {
  const exported = tree.program.body.slice(1).find((node) => node.type.startsWith("Export"));
  if (exported) {
    const message = "A script exports only meta. Remove this export, and give the result with a top-level return.";
    throw tree.source.error("workflow_input_invalid", exported.start, message);
  }
  const callback = tree.calls("phase").flatMap((call) => call.arguments)
    .find((argument) => isFunction(tree.definition(argument) ?? argument));
  if (callback) throw tree.source.error("workflow_input_invalid", callback.start, PHASE_TAKES_NO_FUNCTION);
  // JavaScript reads `agent<Review>(prompt)` as two comparisons.
  for (const use of WORKFLOW_GLOBALS.flatMap((name) => name === "args" ? [] : tree.uses(name))) {
    const parent = tree.parent(use);
    const operand = parent?.type === "AwaitExpression" ? parent : use;
    const outer = tree.parent(operand);
    if (outer?.type === "BinaryExpression" && outer.operator === "<" && outer.left === operand) {
      throw typeScriptError(tree.source, use.end);
    }
  }
}
