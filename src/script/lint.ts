import { didYouMean } from "../base/names.ts";
import { droppedResult, missingAwaits } from "./lint/awaits.ts";
import { pastedAnswers } from "./lint/commands.ts";
import { failureHandling } from "./lint/failures.ts";
import { emptySchemas, missingOptions, unknownOptions } from "./lint/options.ts";
import { phaseTitles } from "./lint/phases.ts";
import { ENGINE_GLOBALS, EXTRA_GLOBALS, WORKFLOW_GLOBALS } from "./names.ts";
import type { Script } from "./script.ts";
import { Source, type Warning } from "./source.ts";
import { Constants } from "./syntax/literals.ts";
import { agentCalls } from "./syntax/sites.ts";
import { Tree } from "./syntax/tree.ts";

const KNOWN = new Set([...WORKFLOW_GLOBALS, ...ENGINE_GLOBALS, ...EXTRA_GLOBALS]);

/** What other runtimes have, for which no similar name is the answer. */
const ELSEWHERE = new Set("fetch fs Buffer Deno Bun crypto performance window document __dirname".split(" "));

/** Each suggestion reads every declared name, so a script with very many mistakes gets only this many. */
const MAX_SUGGESTIONS = 50;

/** Names that are neither declared, nor globals, nor tested with `typeof`. */
function undefinedNames(tree: Tree): Warning[] {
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

/** What looks wrong in a script that loads, in the order of its text. Each starts with file, line and column. */
export function lintScript(script: Script): string[] {
  const tree = new Tree(new Source(script.file, script.source));
  const constants = new Constants(tree);
  const calls = agentCalls(constants);
  const warnings: Warning[] = [
    ...undefinedNames(tree),
    ...missingAwaits(tree),
    ...droppedResult(tree),
    ...unknownOptions(calls),
    ...emptySchemas(calls),
    ...pastedAnswers(tree),
    ...phaseTitles(constants, script.meta, calls),
    ...failureHandling(tree, script.dialect, calls),
    ...script.dialect === "ultracode" ? missingOptions(calls) : [],
  ];
  warnings.sort((a, b) => a.node.start - b.node.start);
  return [...new Set(warnings.map(({ node, message }) => tree.source.locate(node.start, message)))];
}
