// Notices what JavaScript lets pass in silence: a promise or a missing field of `args` that becomes text, and a result
// that JSON empties.
import { ask, invalid, sendJson } from "./bridge.ts";
import { contains, create, define, getPrototypeOf, NativeError, NativePromise, stringify } from "./intrinsics.ts";
import { holdsPromiseText, markPromiseText, PROMISE_TEXT } from "./promise-text.ts";

const [mapPrototype, setPrototype] = [Map.prototype, Set.prototype];

let serializedPromises = 0;
/** What `JSON.stringify` last made of a value with a promise in it. */
let emptiedJson: string | undefined;
/** By the place of an expression that builds text: the field of `args` that it found missing, and the text it made. */
const gaps: Record<string, { offset: number; field: string; text?: string }> = create(null);

/** Tells the user of a mistake, at this offset or else where the script is now. */
export function warn(message: string, offset?: number): void {
  ask("warning", message, { __proto__: null, offset, stack: offset === undefined ? new NativeError().stack : "" });
}

/** Starts to notice promises that become text or JSON. */
export function trackConversions(): void {
  markPromiseText();
  define(NativePromise.prototype, "toJSON", function (this: object): object {
    serializedPromises++;
    return this;
  });
  define(JSON, "stringify", (value: unknown, replacer?: never, space?: never): string => {
    const before = serializedPromises;
    const json = stringify(value, replacer, space);
    if (serializedPromises > before && !replacer) emptiedJson = json;
    return json;
  });
}

/** `{}` stands in many a good prompt, so it is only suspect until the script logs or waits. */
export function forgetEmptiedJson(): void {
  emptiedJson = undefined;
}

/** Notes it if `value`, the `field` of `args` at `offset`, is missing as it goes into the text at `place`. */
export function argsField<T>(place: string, offset: number, field: string, value: T): T {
  if (value === undefined) gaps[place] = { offset, field };
  return value;
}

/** Notes the text that the expression at `place` made, if a field was missing from it. */
export function builtText<T>(place: string, text: T): T {
  const gap = gaps[place];
  if (gap && gap.text === undefined && typeof text === "string") gap.text = text;
  return text;
}

/** Refuses a prompt that was built from a promise, and warns of one built from a missing field of `args`. */
export function checkPrompt<T>(prompt: T): T {
  if (typeof prompt !== "string") return prompt;
  const hasText = holdsPromiseText(prompt);
  if (hasText || emptiedJson !== undefined && contains(prompt, emptiedJson)) {
    const shown = hasText ? PROMISE_TEXT : "{}";
    throw invalid(
      `The prompt of agent() holds a promise, written as ${shown}. Put await before the call that made it.`,
    );
  }
  for (const place in gaps) {
    const { offset, field, text } = gaps[place]!;
    if (text === undefined || !contains(prompt, text)) continue;
    warn(
      `${field} is missing, so a prompt says "undefined" in its place. Pass it in --args, or give it a default.`,
      offset,
    );
  }
  return prompt;
}

/** What JSON loses of `value`, and how to keep it. */
function lossOf(value: object): string | undefined {
  const prototype = getPrototypeOf(value);
  if (prototype === NativePromise.prototype) return "a promise, which JSON writes as {}. Put await before it";
  if (prototype !== mapPrototype && prototype !== setPrototype || !(value as Set<unknown>).size) return undefined;
  return prototype === mapPrototype
    ? "a Map, which JSON writes as {}. Return Object.fromEntries(map)"
    : "a Set, which JSON writes as {}. Return [...set]";
}

/** Sends the script's result, returned at `offset`, after one warning for each kind of value that JSON empties. */
export function sendResult(result: unknown, offset: number | undefined): void {
  const told: Record<string, boolean> = create(null);
  const json = stringify(result, (key, value: unknown) => {
    const loss = typeof value === "object" && value !== null ? lossOf(value) : undefined;
    if (loss && !told[loss]) {
      told[loss] = true;
      warn(`${key ? `${stringify(key)} in the result` : "The result"} is ${loss}.`, offset);
    }
    return value;
  });
  if (result === undefined) ask("noResult");
  sendJson("returned", json ?? "null");
}
