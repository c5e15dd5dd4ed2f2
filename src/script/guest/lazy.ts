import { EXTRA_GLOBALS } from "../names.ts";
import { loadExtras } from "./bridge.ts";
import type allExtras from "./extras/main.ts";
import { define, defineProperty, global } from "./intrinsics.ts";

type Extras = typeof allExtras;

let loaded: Extras | undefined;

function extras(): Extras {
  return loaded ??= loadExtras() as Extras;
}

const LOCALE_METHODS: [object, keyof Extras["localeMethods"]][] = [
  [String.prototype, "localeCompare"],
  [String.prototype, "toLocaleLowerCase"],
  [String.prototype, "toLocaleUpperCase"],
  [Number.prototype, "toLocaleString"],
  [BigInt.prototype, "toLocaleString"],
  [Date.prototype, "toLocaleString"],
  [Date.prototype, "toLocaleDateString"],
  [Date.prototype, "toLocaleTimeString"],
];

/** Adds what QuickJS lacks. Few scripts use any of it, so its code is evaluated on first use. */
export function installExtras(): void {
  for (const name of EXTRA_GLOBALS) {
    defineProperty(global, name, {
      configurable: true,
      get: () => (extras().globals as Record<string, unknown>)[name],
      set: (value) => define(global, name, value),
    });
  }
  for (const [prototype, name] of LOCALE_METHODS) {
    define(prototype, name, function (this: unknown, ...values: unknown[]): unknown {
      return extras().localeMethods[name](this, values);
    });
  }
}
