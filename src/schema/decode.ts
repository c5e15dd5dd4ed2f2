import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { pointerTo } from "./keywords.ts";
import { clip, problemAt } from "./problems.ts";
import {
  allowsNull,
  type Branch,
  type Field,
  isWrapped,
  type Layout,
  listedValuesOf,
  restName,
  type Shape,
  wireKeys,
} from "./shape.ts";

/** Parses JSON text. Throws on a number too large to hold, which would otherwise be stored as null. */
function parseJson(text: string): Json {
  return JSON.parse(text, (_key, value) => {
    if (value === Infinity || value === -Infinity) throw new SyntaxError("a number is too large");
    return value;
  });
}

/** Parses an answer that is JSON, or that has exactly one Markdown fence with JSON in it. */
export function parseAnswer(answer: string): Json {
  // No line of JSON text starts with a fence, so this never splits a bare answer.
  const pieces = answer.split(/(?:^|\n)[ \t]*(?:`{3,}|~{3,})[\w \t]*(?=\r?\n|$)/);
  return parseJson((pieces.length === 3 ? pieces[1]! : answer).trim());
}

type ObjectBranch = Extract<Branch, { fields: Field[] }>;

/**
 * Maps an answer from the wire form to the authored one. Whatever is not in the wire form stays as it is, so an
 * answer in the authored form passes through, and validation judges the rest.
 */
export function decode({ root, names }: Layout, answer: Json): { value: Json; problems: string[] } {
  const problems: string[] = [];

  function read(shape: Shape, value: Json, pointer: string): Json {
    const tagged = shape.branches.find(({ tag }) => tag && hasKeys(value, [tag]));
    if (tagged) return readBranch(tagged, (value as JsonObject)[tagged.tag!]!, pointer);
    const records = shape.branches.filter(({ kind }) => kind === "record");
    const branch = shape.branches.find((branch) => !branch.tag && matches(branch, value)) ??
      (records.length === 1 ? records[0] : undefined);
    return branch ? readBranch(branch, value, pointer) : value;
  }

  function matches(branch: Branch, value: Json): boolean {
    if (branch.kind === "scalar") return false;
    if (branch.kind === "text") return typeof value === "string";
    if (branch.kind === "list") return Array.isArray(value);
    return hasKeys(value, wireKeys(branch, names)) &&
      branch.fields.every((field) => listedValuesOf(field)?.includes(value[field.name]!) ?? true);
  }

  function readBranch(branch: Branch, value: Json, pointer: string): Json {
    if (branch.kind === "text" && typeof value === "string") return readText(value, pointer);
    if (branch.kind === "list" && Array.isArray(value)) {
      return value.map((item, index) => read(branch.items, item, pointerTo(pointer, index)));
    }
    if (branch.kind === "record" && isObject(value)) return readRecord(branch, value, pointer);
    return branch.kind === "tuple" && isObject(value) ? readTuple(branch, value, pointer) : value;
  }

  function readText(text: string, pointer: string): Json {
    try {
      return parseJson(text);
    } catch (error) {
      problems.push(problemAt(pointer, `must be a string that holds JSON text (${clip(messageOf(error), 160)})`));
      return text;
    }
  }

  function isLeftOut({ name, shape, required }: Field, object: JsonObject): boolean {
    if (!Object.hasOwn(object, name)) return true;
    return !required && (allowsNull(shape) ? hasKeys(object[name]!, [names.omit]) : object[name] === null);
  }

  function readRecord(branch: ObjectBranch, object: JsonObject, pointer: string): Json {
    const { fields, rest } = branch;
    const result = new Map(Object.entries(object));
    for (const field of fields) {
      if (isLeftOut(field, object)) result.delete(field.name);
      else result.set(field.name, read(field.shape, object[field.name]!, pointerTo(pointer, field.name)));
    }
    const entries = object[names.entries];
    // Beside a freely named property, a list of entries is the author's data, not the wire form.
    const known = new Set(wireKeys(branch, names));
    const isWireForm = Object.keys(object).every((key) => known.has(key));
    if (rest && isWireForm && Array.isArray(entries) && entries.every(isEntry)) {
      result.delete(names.entries);
      for (const { key, value } of entries) {
        if (result.has(key)) problems.push(problemAt(pointerTo(pointer, key), "must be given only once"));
        result.set(key, read(rest, value, pointerTo(pointer, key)));
      }
    }
    return Object.fromEntries(result);
  }

  function readTuple({ kind, fields, rest }: ObjectBranch, object: JsonObject, pointer: string): Json {
    const more = object[restName(kind, names)];
    const items = [
      ...fields.map((field) =>
        isLeftOut(field, object) ? undefined : { shape: field.shape, item: object[field.name]! }
      ),
      ...rest && Array.isArray(more) ? more.map((item) => ({ shape: rest, item })) : [],
    ];
    const given = items.filter((item) => item !== undefined);
    const gap = items.indexOf(undefined);
    if (gap >= 0 && gap < given.length) {
      problems.push(problemAt(pointerTo(pointer, gap), "must be given, because a later item is"));
    }
    return given.map(({ shape, item }, index) => read(shape, item, pointerTo(pointer, index)));
  }

  const body = isWrapped(root) && hasKeys(answer, [names.value]) ? answer[names.value]! : answer;
  return { value: read(root, body, ""), problems };
}

function hasKeys(value: Json, keys: string[]): value is JsonObject {
  return isObject(value) && Object.keys(value).length === keys.length && keys.every((key) => Object.hasOwn(value, key));
}

function isEntry(value: Json): value is { key: string; value: Json } {
  return hasKeys(value, ["key", "value"]) && typeof value.key === "string";
}
