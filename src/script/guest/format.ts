import { NativeError, stringify, toText } from "./intrinsics.ts";

const MAX_DEPTH = 50;

/** JSON text, which also shows what JSON would drop or refuse. */
function inspect(root: object): string {
  const path: { original: unknown; shown: unknown }[] = [];
  return stringify(root, function (this: unknown, _key, original: unknown): unknown {
    if (typeof original !== "object" || original === null || original instanceof NativeError) {
      const isJson = original === null || typeof original === "boolean" || Number.isFinite(original);
      return isJson || original === undefined ? original : format(original);
    }
    while (path.length > 0 && path[path.length - 1]!.shown !== this) path.pop();
    if (path.length >= MAX_DEPTH) return "[Deeper]";
    if (path.some((step) => step.original === original)) return "[Circular]";
    if (original instanceof RegExp || original instanceof Promise) return toText(original);
    const shown = original instanceof Map || original instanceof Set ? [...original] : original;
    path.push({ original, shown });
    return shown;
  });
}

/** Any value as text for a person. Never throws. */
export function format(value: unknown): string {
  try {
    if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
    if (typeof value !== "object" || value === null || value instanceof NativeError) return toText(value);
    return inspect(value) ?? "undefined";
  } catch {
    return "[unprintable]";
  }
}
