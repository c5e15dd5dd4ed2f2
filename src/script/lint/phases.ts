import type { AnyNode } from "acorn";
import { didYouMean } from "../../base/names.ts";
import type { ScriptMeta } from "../script.ts";
import type { Warning } from "../source.ts";
import type { Constants } from "../syntax/literals.ts";
import { metaNode } from "../syntax/meta.ts";
import { valuesOf } from "../syntax/options.ts";
import type { AgentExpression } from "../syntax/sites.ts";
import { nameOf } from "../syntax/tree.ts";

function alternatives(node: AnyNode): AnyNode[] {
  return node.type === "ConditionalExpression" ? [node.consequent, node.alternate].flatMap(alternatives) : [node];
}

/** How a title that is computed at run time must begin. */
function knownStart(node: AnyNode): string {
  return node.type === "TemplateLiteral" ? node.quasis[0]!.value.cooked!.trimEnd() : "";
}

/** Titles that `meta.phases` lacks, and declared phases that nothing starts. A script may declare none at all. */
export function phaseTitles(constants: Constants, meta: ScriptMeta, calls: AgentExpression[]): Warning[] {
  const { tree } = constants;
  const declared = meta.phases.map((phase) => phase.title);
  if (declared.length === 0) return [];
  const uses = [
    // Where `phase` is passed on rather than called, it stands for any title.
    ...tree.uses("phase").map((use) => tree.callOf(use)?.arguments[0] ?? use),
    ...calls.flatMap((call) => valuesOf(tree, call.options, "phase")),
  ].flatMap(alternatives).map((node) => ({ node, title: constants.value(node) }));

  const missing = uses.flatMap(({ node, title }) => {
    if (typeof title !== "string" || declared.includes(title)) return [];
    const advice = didYouMean(title, declared) || " Add it there.";
    return { node, message: `The phase ${JSON.stringify(title)} is not in meta.phases.${advice}` };
  });

  // Options that cannot be followed to their call may take a title from any `phase` property.
  const hasUnseenCalls = calls.some((call) => !call.options.complete) || calls.length < tree.uses("agent").length;
  const stray = (hasUnseenCalls ? tree.nodes : []).flatMap((node) =>
    node.type === "Property" && nameOf(node) === "phase" ? { node, title: constants.value(node.value) } : []
  );
  const possible = [...uses, ...stray];
  const unused = declared.flatMap((name, index) => {
    if (possible.some(({ node, title }) => title === undefined ? name.startsWith(knownStart(node)) : title === name)) {
      return [];
    }
    const message = `The phase ${JSON.stringify(name)} is declared, but no phase() call or phase option names it.`;
    return { node: metaNode(tree, ["phases", index, "title"]), message };
  });
  return [...missing, ...unused];
}
