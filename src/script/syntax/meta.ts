import type { AnyNode } from "acorn";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { HOST_NAME } from "../../base/values.ts";
import { type Demand, type Dialect, DIALECTS, type ScriptMeta } from "../script.ts";
import { literalValue } from "./literals.ts";
import { metaInitializer } from "./parse.ts";
import { nameOf, type Tree } from "./tree.ts";

type Path = (string | number)[];

const NEED = /^(worktree|write|search|network|provider:\w[\w.-]*|mcp:[\w-]+|read:[^,\p{C}]+)$/u;

/** The node at `path` inside `meta`, or the nearest around it that exists. */
export function metaNode(tree: Tree, path: Path): AnyNode {
  let node = metaInitializer(tree.program)!;
  for (const step of path) {
    const properties = node.type === "ObjectExpression" ? node.properties.filter((p) => p.type === "Property") : [];
    const element = node.type === "ArrayExpression" ? node.elements[step as number] : undefined;
    const inner = element ?? properties.findLast((property) => nameOf(property) === step)?.value;
    if (!inner) break;
    node = inner;
  }
  return node;
}

/** Reads and checks `export const meta`. */
export function readMeta(tree: Tree): { meta: ScriptMeta; dialect?: Dialect; demands: Demand[] } {
  function refuse(node: AnyNode | undefined, message: string): never {
    throw tree.source.error("workflow_meta_invalid", node?.start ?? 0, message);
  }
  function expect(path: Path, expected: string): never {
    const name = path.map((step) => typeof step === "number" ? `[${step}]` : `.${step}`).join("");
    refuse(metaNode(tree, path), `meta${name} must be ${expected}.`);
  }
  function required(owner: JsonObject, path: Path, key: string): string {
    const value = owner[key];
    return typeof value === "string" && value.trim() ? value : expect([...path, key], "a string that is not empty");
  }
  function optional<Key extends string>(owner: JsonObject, path: Path, key: Key): { [K in Key]?: string } {
    const value = owner[key] ?? "";
    if (typeof value !== "string") expect([...path, key], "a string, or left out");
    return value.trim() ? { [key]: value } as { [K in Key]: string } : {};
  }
  function readPhase(phase: Json, index: number): ScriptMeta["phases"][number] {
    const path = ["phases", index];
    if (typeof phase === "string" && phase.trim()) return { title: phase };
    if (!isObject(phase)) expect(path, 'a title, or an object such as { title: "Scan" }');
    return { title: required(phase, path, "title"), ...optional(phase, path, "detail") };
  }
  function readNeed(need: Json, index: number): Demand {
    const [path, host] = [["needs", index], /^network:(.*)/.exec(String(need))?.[1]];
    if (typeof need !== "string" || !(host === undefined ? NEED.test(need) : HOST_NAME.test(host))) {
      expect(
        path,
        '"worktree", "write", "search", "network", "network:HOST", "mcp:SERVER", "provider:NAME" or "read:PATH"',
      );
    }
    return { ...tree.source.position(metaNode(tree, path).start), need, why: `meta.needs has "${need}"` };
  }

  const init = metaInitializer(tree.program) ??
    refuse(tree.program.body[0], 'A script must start with export const meta = { name: "my-workflow" }.');
  const fields = literalValue(init, (node) => {
    const rule = "no variables, calls, spreads, computed keys or ${}";
    refuse(node, `meta must be a pure literal, because it is read without running the script: ${rule}.`);
  });
  if (!isObject(fields)) expect([], "an object");
  const phases = fields.phases ?? [];
  if (!Array.isArray(phases)) expect(["phases"], "an array");
  const dialect = DIALECTS.find((name) => name === fields.dialect);
  if (!dialect && (fields.dialect ?? null) !== null) expect(["dialect"], '"portable" or "ultracode"');
  const meta = {
    name: required(fields, [], "name"),
    ...optional(fields, [], "description"),
    ...optional(fields, [], "whenToUse"),
    phases: phases.map(readPhase),
  };
  const needs = fields.needs ?? [];
  if (!Array.isArray(needs)) expect(["needs"], 'an array such as ["search", "worktree"]');
  return { meta, dialect, demands: needs.map(readNeed) };
}
