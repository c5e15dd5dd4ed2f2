import { isObject, type Json } from "../../base/json.ts";
import { INTL_CLASSES } from "../guest/protocol.ts";

type Methods = Record<string, (...values: unknown[]) => unknown>;

const VALUE_METHODS = ["LowerCase", "UpperCase", "String", "DateString", "TimeString"].map((end) => `toLocale${end}`);

/** A sort compares with the same collator many times, and one is slow to make. */
let latest: { key: string; formatter: Methods } | undefined;

function untyped(pair: Json): unknown {
  const [type, value] = pair as [string, Json];
  if (type === "list") return value;
  if (type === "date") return new Date(Number(value));
  if (type === "number") return Number(value);
  if (type === "bigint") return BigInt(String(value));
  return type === "undefined" ? undefined : String(value);
}

/** Calls a method of an `Intl` class, or a `toLocale` method of a value, in en-US and UTC unless told otherwise. */
export function intl([name, wanted, options, method, typedValues]: Json[]): unknown {
  // Last in the list, so that an unknown locale does not fall back to this machine's.
  const locales = [...[wanted ?? []].flat(), "en-US"];
  const settings = { timeZone: "UTC", ...isObject(options) ? options : {} };
  const values = (typedValues as Json[]).map(untyped);
  const [className, methodName] = [String(name), String(method)];
  if (className === "value" && VALUE_METHODS.includes(methodName)) {
    return (values[0] as Methods)[methodName]!(locales, settings);
  }
  if (
    !Object.hasOwn(INTL_CLASSES, className) || !["resolvedOptions", ...INTL_CLASSES[className]!].includes(methodName)
  ) {
    throw new TypeError(`Intl.${className} has no method ${methodName}`);
  }
  const key = JSON.stringify([className, locales, settings]);
  if (latest?.key !== key) {
    latest = { key, formatter: Reflect.construct(Reflect.get(Intl, className), [locales, settings]) };
  }
  const result = latest.formatter[methodName]!(...values);
  if (methodName !== "segment") return result;
  // Each segment would otherwise carry a copy of the whole input.
  return Array.from(result as Intl.Segments, ({ segment, index, isWordLike }) => ({ segment, index, isWordLike }));
}
