import { isObject } from "../../base/json.ts";

const MAX_CHARACTERS = 2000;
const MAX_ITEMS = 30;

/** A record with each long text and list cut, and marked as cut. Commands, labels and errors have no other bound. */
export function bounded<T>(record: T): T {
  return cut(record) as T;
}

function cut(value: unknown): unknown {
  if (typeof value === "string" && value.length > MAX_CHARACTERS) {
    return `${value.slice(0, MAX_CHARACTERS)}… [${value.length - MAX_CHARACTERS} more characters]`;
  }
  if (Array.isArray(value)) {
    const rest = value.length > MAX_ITEMS ? [`… [${value.length - MAX_ITEMS} more items]`] : [];
    return [...value.slice(0, MAX_ITEMS).map(cut), ...rest];
  }
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, cut(inner)])) : value;
}
