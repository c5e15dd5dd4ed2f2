// What a script's text shows of the power that it counts on. Options and prompts reach `agent()` through helpers and
// tables, so every object and every string is looked at, not only the arguments of a call.
import type { AnyNode, ObjectExpression, Property } from "acorn";
import { toolNames, wordsCallingFor } from "../claude-tools.ts";
import type { AgentShape, Demand } from "../script.ts";
import type { Constants } from "./literals.ts";
import { metaInitializer } from "./parse.ts";
import type { AgentExpression } from "./sites.ts";
import { nameOf, type Tree } from "./tree.ts";

/** Text under these keys, or given to these globals, is for people. */
const CAPTIONS = ["label", "phase", "title", "disallowedTools"];
const NARRATORS = ["log", "phase", "console", "Error"];
const NAME = /^[\w:.-]{1,100}$/;

function isNarration(tree: Tree, node: AnyNode): boolean {
  if (node.type === "Property") return CAPTIONS.includes(nameOf(node) ?? "");
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return node === metaInitializer(tree.program);
  return tree.isGlobal(node.callee.type === "MemberExpression" ? node.callee.object : node.callee, ...NARRATORS);
}

/** The text of a string, with an ellipsis for each part that is computed. */
function textOf(node: AnyNode): string | undefined {
  if (node.type === "TemplateLiteral") return node.quasis.map(({ value }) => value.cooked).join("…");
  return node.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
}

/** The string that `+` puts just before this one, in which its sentence may begin. */
function textBefore(tree: Tree, node: AnyNode): string {
  const sum = tree.parent(node);
  if (sum?.type !== "BinaryExpression" || sum.right !== node) return "";
  return textOf(sum.left.type === "BinaryExpression" ? sum.left.right : sum.left) ?? "";
}

/** The first prompt that calls for `what`. */
export function promptCallingFor(
  tree: Tree,
  what: Parameters<typeof wordsCallingFor>[0],
): Omit<Demand, "need"> | undefined {
  for (const node of tree.nodes) {
    const text = textOf(node);
    const words = text && wordsCallingFor(what, text) && wordsCallingFor(what, textBefore(tree, node) + text);
    if (!words || [...tree.lineage(node)].some((outer) => isNarration(tree, outer))) continue;
    const at = tree.source.text.indexOf(words, node.start);
    return {
      ...tree.source.position(at >= 0 && at < node.end ? at : node.start),
      why: `a prompt says ${JSON.stringify(words)}`,
    };
  }
}

/** What prompts call for, or seem to. */
export function promptDemands(tree: Tree): Demand[] {
  return (["search", "sources", "write", "network"] as const).flatMap((what) => {
    const found = promptCallingFor(tree, what);
    return found ? { ...found, need: what === "sources" ? "search" : what, isGuess: what !== "search" } : [];
  });
}

/** The strings that `node` may come to. Where that cannot be followed, it may be any of `names`. */
function possibleTexts(constants: Constants, node: AnyNode, names: () => string[]): string[] {
  const value = constants.value(node);
  const of = (inner: AnyNode): string[] => possibleTexts(constants, inner, names);
  if (value !== undefined) return typeof value === "string" ? [value] : [];
  if (constants.tree.isGlobal(node, "undefined")) return [];
  if (node.type === "ConditionalExpression") return [...of(node.consequent), ...of(node.alternate)];
  if (node.type === "LogicalExpression") return [...node.operator === "&&" ? [] : of(node.left), ...of(node.right)];
  if (node.type === "Identifier") return constants.expand(node, of) ?? names();
  const parts = node.type === "TemplateLiteral"
    ? node.quasis.flatMap(({ value }, at) => [[value.cooked!], ...node.expressions.slice(at, at + 1).map(of)])
    : node.type === "BinaryExpression" && [of(node.left), of(node.right)];
  if (!parts || parts.filter(({ length }) => length > 1).length > 1) return names();
  return parts.reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => start + end)));
}

/** Each object that gives an agent a type or a worktree. */
export function agentShapes(constants: Constants, calls: AgentExpression[]): AgentShape[] {
  const { tree } = constants;
  let every: string[] | undefined;
  const names = (): string[] =>
    every ??= [...new Set(tree.nodes.flatMap((node) => NAME.exec(textOf(node) ?? "") ?? []))];
  const own = ({ properties }: ObjectExpression): Property[] => properties.filter((one) => one.type === "Property");
  const callOf = new Map(calls.flatMap((call) => call.options.properties.map((property) => [property, call])));
  // Much data has a field called `worktree`.
  const isShaping = (property: Property): boolean =>
    ["agentType", "isolation", ...callOf.has(property) ? ["worktree"] : []].includes(nameOf(property) ?? "");
  const objects = tree.nodes.filter((node) => node.type === "ObjectExpression").filter((node) =>
    own(node).some(isShaping)
  );

  return objects.map((object) => {
    const place = own(object).find(isShaping)!;
    const call = callOf.get(place);
    // Where a helper merges the options of many callers, only those written together go together.
    const properties = call?.options.complete ? call.options.properties : own(object);
    const option = (name: string, among = properties): AnyNode[] =>
      among.filter((property) => nameOf(property) === name).map(({ value }) => value);
    const isNamed = call !== undefined && option("worktree").length > 0;
    const [type] = option("agentType", own(object));
    return {
      ...tree.source.position(place.start),
      types: type ? [...new Set(possibleTexts(constants, type, names))] : [],
      isLiteral: call !== undefined && type !== undefined && typeof constants.value(type) === "string",
      isIsolated: isNamed ||
        option("isolation").some((node) => possibleTexts(constants, node, names).includes("worktree")),
      mayShare: !isNamed && !option("isolation").some((node) =>
        constants.value(node) === "worktree" &&
        !/Conditional|Logical/.test(tree.parent(tree.parent(tree.parent(node)!)!)!.type)
      ),
      isReadOnly: option("readOnly").some((node) => constants.value(node) === true),
      disallowedTools: option("disallowedTools").flatMap((node) => toolNames(constants.value(node))),
    };
  });
}
