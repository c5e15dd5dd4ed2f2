import { ask, banned } from "../bridge.ts";
import { INTL_CLASSES } from "../protocol.ts";

/** JSON has no bigint, NaN, infinity or date, so each argument goes with its type. */
function typed(value: unknown): [type: string, value: unknown] {
  if (Object.prototype.toString.call(value) === "[object Date]") return ["date", String(Number(value))];
  if (typeof value === "object" && value !== null && Symbol.iterator in value) {
    return ["list", [...value as Iterable<unknown>]];
  }
  return [typeof value, Object.is(value, -0) ? "-0" : String(value)];
}

function intl(name: string, locales: unknown, options: unknown, method: string, values: unknown[]): unknown {
  return ask("intl", name, locales, options, method, values.map(typed));
}

function intlClass(name: string, methods: readonly string[]): unknown {
  const Class = function (locales?: unknown, options?: unknown): object {
    const instance = Object.create(Class.prototype);
    const settings = { ...options as object };
    for (const method of [...methods, "resolvedOptions"]) {
      const value = (...values: unknown[]): unknown => {
        const readsClock = name === "DateTimeFormat" && method !== "resolvedOptions" && values[0] === undefined;
        if (readsClock) banned("Formatting the current time", "clock");
        return intl(name, locales, settings, method, values);
      };
      Object.defineProperty(instance, method, { value });
    }
    // Bad options are refused here rather than at first use.
    instance.resolvedOptions();
    return instance;
  };
  return Class;
}

/** The formatting classes of the standard `Intl`. */
export const Intl = Object.fromEntries(
  Object.entries(INTL_CLASSES).map(([name, methods]) => [name, intlClass(name, methods)]),
);

type LocaleMethod = (self: unknown, values: unknown[]) => unknown;

function onValue(method: string, convert: (self: unknown) => unknown = (self) => self): LocaleMethod {
  return (self, [locales, options]) => intl("value", locales, options, method, [convert(self)]);
}

/** The methods of strings, numbers and dates that depend on a locale. */
export const localeMethods = {
  localeCompare: (self: unknown, [other, locales, options]: unknown[]): unknown =>
    intl("Collator", locales, options, "compare", [String(self), String(other)]),
  toLocaleLowerCase: onValue("toLocaleLowerCase", String),
  toLocaleUpperCase: onValue("toLocaleUpperCase", String),
  toLocaleString: onValue("toLocaleString", (self) => self instanceof Number ? self.valueOf() : self),
  toLocaleDateString: onValue("toLocaleDateString"),
  toLocaleTimeString: onValue("toLocaleTimeString"),
};
