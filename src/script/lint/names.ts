import { didYouMean } from "../../base/names.ts";
import { ENGINE_GLOBALS, EXTRA_GLOBALS, WORKFLOW_GLOBALS } from "../names.ts";
import type { Warning } from "../source.ts";
import type { Tree } from "../syntax/tree.ts";

const KNOWN = new Set([...WORKFLOW_GLOBALS, ...ENGINE_GLOBALS, ...EXTRA_GLOBALS]);

/** What other runtimes have, for which no similar name is the answer. */
const ELSEWHERE = new Set("fetch fs Buffer Deno Bun crypto performance window document __dirname".split(" "));

/** Each suggestion reads every declared name, so a script with very many mistakes gets only this many. */
const MAX_SUGGESTIONS = 50;

/** Names that are neither declared, nor globals, nor tested with `typeof`. */
export function undefinedNames(tree: Tree): Warning[] {
  const declared = new Set(tree.nodes.flatMap((node) => tree.binding(node)?.id.name ?? []));
  const suggest = (name: string): string => {
    if (ELSEWHERE.has(name)) return " A script cannot touch the outside world; have an agent do that work.";
    if (declared.has(name)) return " Its declaration is inside another block or function.";
    return didYouMean(name, [...declared, ...KNOWN]);
  };
  return [...tree.freeNames]
    .filter(([name, uses]) => !KNOWN.has(name) && !uses.some((use) => tree.isTested(use)))
    .map(([name, uses], index) => ({
      node: uses[0]!,
      message: `${name} is not defined.${index < MAX_SUGGESTIONS ? suggest(name) : ""}`,
    }));
}
