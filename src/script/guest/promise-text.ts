// A promise converts to its usual words, but with a no-break space, which tells them from the same words in a diff.
import { apply, contains, define, NativePromise } from "./intrinsics.ts";

/** What standard JavaScript makes of a promise. */
export const PROMISE_TEXT = "[object Promise]";
const MARKED_TEXT = "[object\u00a0Promise]";

const { replaceAll } = String.prototype;
let hasConverted = false;

/** Starts to mark the text that promises convert to. */
export function markPromiseText(): void {
  define(NativePromise.prototype, Symbol.toPrimitive, function (this: object): string {
    const text = this.toString();
    if (text !== PROMISE_TEXT) return text;
    hasConverted = true;
    return MARKED_TEXT;
  });
}

/** Whether a promise was converted into `text`. */
export function holdsPromiseText(text: string): boolean {
  return hasConverted && contains(text, MARKED_TEXT);
}

/** `text` as standard JavaScript would have made it. */
export function unmarked(text: string): string {
  return hasConverted ? apply(replaceAll, text, [MARKED_TEXT, PROMISE_TEXT]) : text;
}
