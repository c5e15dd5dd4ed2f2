import { MAX_ITEMS } from "../host.ts";
import { ask, errorFor, invalid, overLimitErrors } from "./bridge.ts";
import { describe } from "./failure.ts";
import { isArray, NativePromise } from "./intrinsics.ts";
import { warn } from "./mistakes.ts";
import { watch } from "./rejections.ts";

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

/** The most items in one call. The run's limit on agents may raise it. */
export const limits = { items: MAX_ITEMS };

function checkItems(combinator: string, items: unknown): asserts items is unknown[] {
  if (!isArray(items)) {
    const kind = items instanceof NativePromise ? "a promise: put await before it" : items === null ? "null" : null;
    throw invalid(`${combinator}() takes an array first; got ${kind ?? typeof items}.`);
  }
  if (items.length > limits.items) {
    const remedy = "Group them into fewer, or resume with a larger --max-agents.";
    const message = `${combinator}() got ${items.length} items; the limit is ${limits.items}. ${remedy}`;
    throw errorFor({ code: "workflow_input_invalid", message, overLimit: true });
  }
}

/** Starts every item at once. A passed cap rejects straight away, before the items under the cap are paid for. */
function fanOut(
  combinator: "parallel" | "pipeline",
  items: unknown,
  run: (item: unknown, index: number) => unknown,
): Promise<unknown[]> {
  return new NativePromise((resolve, reject) => {
    checkItems(combinator, items);
    const { length } = items;
    const results: unknown[] = [];
    let remaining = length;
    const attempt = async (index: number): Promise<void> => {
      results[index] = null;
      try {
        results[index] = await run(items[index], index);
      } catch (error) {
        if (overLimitErrors.has(error)) return reject(error);
        ask("dropped", combinator, index, describe(error));
      }
      if (--remaining === 0) resolve(results);
    };
    if (length === 0) resolve(results);
    for (let index = 0; index < length; index++) attempt(index);
  });
}

/** See `ScriptGlobals`. */
export function parallel(items: unknown, second?: unknown): Promise<unknown[]> {
  const isItem = typeof second === "function" || second instanceof NativePromise;
  if (isArray(items) && typeof second === "function") {
    throw invalid("parallel() takes no function after its array. To run one on each item, write pipeline(items, run).");
  }
  if (isItem || isArray(second)) {
    throw invalid("parallel() takes one array, not an argument for each task. Write parallel([first, second]).");
  }
  if (typeof second === "object" && second) {
    warn("parallel() has no options, and ignores its second argument.");
  }
  return watch(fanOut("parallel", items, (item) => typeof item === "function" ? item() : item));
}

/** See `ScriptGlobals`. */
export function pipeline(items: unknown, ...stages: Stage[]): Promise<unknown[]> {
  for (let step = 0; step < stages.length; step++) {
    if (typeof stages[step] === "function") continue;
    throw invalid(`Stage ${step + 1} of pipeline() must be a function; got ${typeof stages[step]}.`);
  }
  return watch(fanOut("pipeline", items, async (item, index) => {
    let value = item;
    for (let step = 0; step < stages.length; step++) {
      const stage = stages[step]!;
      value = await stage(value, item, index);
    }
    return value;
  }));
}
