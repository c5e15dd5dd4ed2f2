import { MAX_ITEMS } from "../host.ts";
import { ask, errorFor, invalid, overLimitErrors } from "./bridge.ts";
import { describe } from "./failure.ts";
import { isArray, NativePromise } from "./intrinsics.ts";
import { watch } from "./rejections.ts";

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

function checkItems(combinator: string, items: unknown): asserts items is unknown[] {
  if (!isArray(items)) {
    const kind = items instanceof NativePromise ? "a promise: put await before it" : items === null ? "null" : null;
    throw invalid(`${combinator}() takes an array first; got ${kind ?? typeof items}.`);
  }
  if (items.length > MAX_ITEMS) {
    const message = `${combinator}() got ${items.length} items; the limit is ${MAX_ITEMS}. Group them into fewer.`;
    throw errorFor({ code: "workflow_input_invalid", message, overLimit: true });
  }
}

/** Starts every item at once. A passed cap is thrown only when all have ended, so that no running agent is cut off. */
async function fanOut(
  combinator: "parallel" | "pipeline",
  items: unknown,
  run: (item: unknown, index: number) => unknown,
): Promise<unknown[]> {
  checkItems(combinator, items);
  let overLimit: unknown;
  const attempt = async (index: number): Promise<unknown> => {
    try {
      return await run(items[index], index);
    } catch (error) {
      if (overLimitErrors.has(error)) overLimit ??= error;
      else ask("dropped", combinator, index, describe(error));
      return null;
    }
  };
  const results: unknown[] = [];
  const { length } = items;
  for (let index = 0; index < length; index++) results[index] = attempt(index);
  for (let index = 0; index < length; index++) results[index] = await results[index];
  if (overLimit) throw overLimit;
  return results;
}

/** See `ScriptGlobals`. */
export function parallel(items: unknown): Promise<unknown[]> {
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
