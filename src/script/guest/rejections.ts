// QuickJS does not report unhandled rejections to us. But `await` and `then` both read a promise's `constructor`, so a
// getter there learns which promises have a handler.
import { apply, type Callable, define, defineProperty, getPrototypeOf, marks, NativePromise } from "./intrinsics.ts";

const { prototype } = NativePromise;
const nativeThen = prototype.then;
const handled = marks();
const rejections: { promise: object; error: unknown }[] = [];
let isWatching = false;

/** Notes it if `promise` is rejected, without counting as its handler. Any other value passes through. */
export function watch<T>(promise: T): T {
  if (typeof promise !== "object" || promise === null || getPrototypeOf(promise) !== prototype) return promise;
  isWatching = true;
  try {
    apply(nativeThen, promise, [undefined, (error: unknown) => {
      if (!handled.has(promise)) rejections[rejections.length] = { promise, error };
    }]);
  } finally {
    isWatching = false;
  }
  return promise;
}

/** `callback`, with each promise that it returns watched. */
export function watchCalls(callback: Callable): Callable {
  return function (this: unknown, ...values: unknown[]): unknown {
    return watch(apply(callback, this, values));
  };
}

/** The earliest rejection that still has no handler. */
export function firstUnhandled(): { error: unknown } | undefined {
  for (let index = 0; index < rejections.length; index++) {
    if (!handled.has(rejections[index]!.promise)) return rejections[index];
  }
  return undefined;
}

/** Starts to track handlers, and to watch the promises that derive from others. */
export function trackRejections(): void {
  defineProperty(prototype, "constructor", {
    configurable: false,
    get(this: object): unknown {
      if (!isWatching) handled.add(this);
      return NativePromise;
    },
  });
  define(prototype, "then", watchCalls(nativeThen));
  for (const name of ["all", "any", "race", "reject"] as const) {
    define(NativePromise, name, watchCalls(NativePromise[name]));
  }
}
