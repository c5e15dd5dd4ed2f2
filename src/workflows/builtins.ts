import batch from "../../generated/batch.js" with { type: "text" };
import codeReview from "../../generated/code-review.js" with { type: "text" };
import goal from "../../generated/goal.js" with { type: "text" };
import task from "../../generated/task.js" with { type: "text" };
import { isObject, type Json } from "../base/json.ts";
import { isIncomplete, isReview } from "../view/review/summary.ts";
import { type ArgumentRule, countUpTo, oneOf, TEXT_ARGUMENT, textOrTexts, TEXTS } from "./arguments.ts";

/** A workflow that ships with the program. Its script is built from `builtin/<name>/`. */
export interface Builtin {
  source: string;
  rules: Record<string, ArgumentRule>;
  /** What a result of it says is missing, if anything. The run is then partial. */
  unfinishedIn?(result: Json): string | false;
}

/** The built-ins, by name. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
  ["batch", { source: batch, rules: { prompts: TEXTS } }],
  ["code-review", {
    source: codeReview,
    rules: { prompt: TEXT_ARGUMENT, level: oneOf(["high", "xhigh"]), diffBaseRef: TEXT_ARGUMENT },
    unfinishedIn: (result) => isReview(result) && isIncomplete(result) && "the review is incomplete",
  }],
  ["goal", {
    source: goal,
    rules: {
      task: { ...TEXT_ARGUMENT, isRequired: true },
      check: TEXT_ARGUMENT,
      criteria: textOrTexts(50),
      maxRounds: countUpTo(50),
    },
    unfinishedIn: (result) => isObject(result) && result.converged === false && "the goal did not converge",
  }],
  ["task", { source: task, rules: { prompt: TEXT_ARGUMENT } }],
]);
