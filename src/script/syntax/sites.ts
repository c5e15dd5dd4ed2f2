import type { CallExpression } from "acorn";
import type { AgentSite, Position, Script } from "../script.ts";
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
      mayChooseProvider: !options.complete ||
        ["provider", "agentType"].some((name) => valuesOf(tree, options, name).length),
    };
    for (const name of ["schema", "provider", "model", "effort", "isolation"] as const) {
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

/** The command of each use of `exec`: its value if the text gives that, and otherwise that text. */
export function commandsIn(constants: Constants): string[] {
  const { tree } = constants;
  return tree.uses("exec").map((use) => {
    const node = tree.callOf(use)?.arguments[0] ?? tree.parent(use)!;
    return JSON.stringify(constants.value(node)) ?? tree.source.text.slice(node.start, node.end);
  });
}

/** The first call that certainly has a worktree. */
export function firstWorktree(constants: Constants, calls: AgentExpression[]): Position | undefined {
  const { tree } = constants;
  const readOptions = optionsReader(constants);
  const named = [...tree.calls("agent"), ...tree.calls("exec")].find((call) =>
    valuesOf(tree, readOptions(call), "worktree").length
  );
  return calls.find(({ site }) => site.isolation === "worktree")?.site ?? (named && tree.source.position(named.start));
}
