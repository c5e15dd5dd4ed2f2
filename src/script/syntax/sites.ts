import type { CallExpression } from "acorn";
import type { AgentSite, Script } from "../script.ts";
import type { Constants } from "./literals.ts";
import { optionsReader, valuesOf, type WrittenOptions } from "./options.ts";

/** One `agent(...)` in the text. */
export interface AgentExpression {
  node: CallExpression;
  options: WrittenOptions;
  site: AgentSite;
}

/** Every `agent(...)` in a script. */
export function agentCalls(constants: Constants): AgentExpression[] {
  const { tree } = constants;
  const readOptions = optionsReader(constants);
  return tree.calls("agent").map((node) => {
    const options = readOptions(node);
    const site: AgentSite = {
      ...tree.source.position(node.start),
      hasSchema: valuesOf(tree, options, "schema").length > 0,
      hasKey: valuesOf(tree, options, "key").length > 0,
    };
    for (const name of ["schema", "model", "effort", "isolation"] as const) {
      const candidates = valuesOf(tree, options, name);
      const value = candidates.length === 1 ? constants.value(candidates[0]!) : undefined;
      if (typeof value === "string") site[name] = value;
      else if (name === "schema" && value !== undefined && value !== null) site.schema = value;
    }
    return { node, options, site };
  });
}

/** Every `workflow(...)` in a script. */
export function workflowSites(constants: Constants): Script["workflowSites"] {
  return constants.tree.calls("workflow").map(({ start, arguments: [first] }) => {
    const target = first && first.type !== "SpreadElement" ? constants.value(first) : undefined;
    return { ...constants.tree.source.position(start), ...target === undefined ? {} : { target } };
  });
}
