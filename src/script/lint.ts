import { droppedResult, missingAwaits } from "./lint/awaits.ts";
import { failureHandling } from "./lint/failures.ts";
import { undefinedNames } from "./lint/names.ts";
import { emptySchemas, missingOptions, unknownOptions } from "./lint/options.ts";
import { phaseTitles } from "./lint/phases.ts";
import type { Script } from "./script.ts";
import { Source, type Warning } from "./source.ts";
import { Constants } from "./syntax/literals.ts";
import { agentCalls } from "./syntax/sites.ts";
import { Tree } from "./syntax/tree.ts";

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
    ...phaseTitles(constants, script.meta, calls),
    ...failureHandling(tree, script.dialect, calls),
    ...script.dialect === "ultracode" ? missingOptions(calls) : [],
  ];
  warnings.sort((a, b) => a.node.start - b.node.start);
  return [...new Set(warnings.map(({ node, message }) => tree.source.locate(node.start, message)))];
}
