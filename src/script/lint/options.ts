import { didYouMean } from "../../base/nearest.ts";
import { AGENT_OPTIONS } from "../names.ts";
import type { AgentCall } from "../syntax/sites.ts";
import { nameOf } from "../syntax/tree.ts";
import type { Warning } from "./warning.ts";

/** Options that `agent()` ignores. */
export function unknownOptions(calls: AgentCall[]): Warning[] {
  return [...new Set(calls.flatMap((call) => call.options.properties))].flatMap((node) => {
    const name = nameOf(node);
    if (name === undefined || AGENT_OPTIONS.some((option) => option === name)) return [];
    return { node, message: `agent() has no option ${name}, and ignores it.${didYouMean(name, AGENT_OPTIONS)}` };
  });
}

/** Calls that certainly lack a key or a schema. */
export function missingOptions(calls: AgentCall[]): Warning[] {
  const noKey = "This agent() call has no key. With one, a resume reuses its result even after an edit before it.";
  const noSchema = "This agent() call has no schema, so nothing checks its answer. Add one if the script reads it.";
  return calls.filter((call) => call.options.complete).flatMap(({ node, site }) => [
    ...site.hasKey ? [] : [{ node, message: noKey }],
    ...site.hasSchema ? [] : [{ node, message: noSchema }],
  ]);
}
