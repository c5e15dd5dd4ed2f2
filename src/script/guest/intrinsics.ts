// Taken before the script runs, which may replace any of them.
export const { parse, stringify } = JSON;
export const { apply, construct } = Reflect;
export const { create, defineProperty, freeze, getPrototypeOf, keys } = Object;
export const { isArray } = Array;
export const NativeError = Error;
export const NativePromise = Promise;
export const toText = String;
export const global = globalThis as unknown as Record<string, unknown>;

/** Any function. */
export type Callable = (...values: never[]) => unknown;

/** Sets a property as a built-in has it: writable, but not enumerable. */
export function define(owner: object, name: PropertyKey, value: unknown): void {
  defineProperty(owner, name, { __proto__: null, value, writable: true, configurable: true } as PropertyDescriptor);
}

const { add, has } = WeakSet.prototype;

/** A weak set that still works when a script has changed `WeakSet.prototype`. */
export function marks(): { add(value: object): void; has(value: unknown): boolean } {
  const set = new WeakSet();
  return { add: add.bind(set), has: has.bind(set) as (value: unknown) => boolean };
}

const { includes } = String.prototype;

/** `text.includes(part)`, whatever a script has done to `String.prototype`. */
export function contains(text: string, part: string): boolean {
  return apply(includes, text, [part]);
}
