import { isObject } from "../../base/json.ts";
import { mapChildren, PLAIN_KEYWORDS } from "../../schema/keywords.ts";
import { AGENT_OPTIONS } from "../names.ts";
import { ignoredOptionNotice } from "../sandbox/arguments.ts";
import type { Warning } from "../source.ts";
import type { AgentExpression } from "../syntax/sites.ts";
import { nameOf } from "../syntax/tree.ts";

/** Options that `agent()` ignores. */
export function unknownOptions(calls: AgentExpression[]): Warning[] {
  return [...new Set(calls.flatMap((call) => call.options.properties))].flatMap((node) => {
    const name = nameOf(node);
    if (name === undefined || AGENT_OPTIONS.some((option) => option === name)) return [];
    return { node, message: ignoredOptionNotice(name) };
  });
}

/** Keywords that constrain nothing, and that are as likely to be meant as the names of fields. */
const ANNOTATIONS = ["title", "description", "default", "examples"];

/** Schemas that list fields where keywords belong, as `{ name: "string" }` does. */
export function emptySchemas(calls: AgentExpression[]): Warning[] {
  return calls.flatMap(({ node, site: { schema } }) => {
    if (!isObject(schema)) return [];
    const holders = mapChildren(schema, "", () => true);
    const names = Object.keys(schema).filter((name) => !ANNOTATIONS.includes(name) && name !== "$schema");
    const isKeyword = (name: string): boolean =>
      name.startsWith("$") || PLAIN_KEYWORDS.has(name) || Object.hasOwn(holders, name);
    if (names.length === 0 || names.some(isKeyword)) return [];
    const field = JSON.stringify(names[0]);
    const message = "This schema has no JSON Schema keyword that limits the answer, so any answer fits it. " +
      `Write { type: "object", properties: { ${field}: { type: … } }, required: [${field}] }.`;
    return { node, message };
  });
}

/** Calls that certainly lack a key or a schema. */
export function missingOptions(calls: AgentExpression[]): Warning[] {
  const noKey = "This agent() call has no key. With one, a resume reuses its result even after an edit before it.";
  const noSchema = "This agent() call has no schema, so nothing checks its answer. Add one if the script reads it.";
  return calls.filter((call) => call.options.complete).flatMap(({ node, site }) => [
    ...site.hasKey ? [] : [{ node, message: noKey }],
    ...site.hasSchema ? [] : [{ node, message: noSchema }],
  ]);
}
