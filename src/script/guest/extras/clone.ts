// No library does this job here: core-js calls what scripts are denied, and @ungap/structured-clone turns a promise
// into {} and loses -0, holes and an array's other fields.
const ERROR_CLASSES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

function cannotClone(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

/** A copy of `value` without the values that it holds. */
function shell(value: object, clone: <T>(inner: T) => T): object {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    const length = value instanceof DataView ? value.byteLength : (value as Uint8Array).length;
    return Reflect.construct(value.constructor, [clone(value.buffer), value.byteOffset, length]);
  }
  if (value instanceof Error) {
    const Class = ERROR_CLASSES.find(({ name }) => name === value.name) ?? Error;
    return Object.defineProperty(new Class(value.message), "stack", { value: value.stack });
  }
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (tag === "Date") return Reflect.construct(value.constructor, [value.valueOf()]);
  if (["Number", "String", "Boolean", "BigInt"].includes(tag)) return Object(value.valueOf());
  return ["Promise", "WeakMap", "WeakSet", "Generator", "Symbol"].includes(tag) ? cannotClone(`A ${tag}`) : {};
}

/** The standard `structuredClone`, without `transfer`. */
export function structuredClone<T>(root: T): T {
  const copies = new Map<unknown, object>();
  function clone<V>(value: V): V {
    if (typeof value === "function" || typeof value === "symbol") cannotClone(`A ${typeof value}`);
    if (typeof value !== "object" || value === null) return value;
    if (!copies.has(value)) copies.set(value, shell(value, clone));
    return copies.get(value) as V;
  }
  const result = clone(root);
  // The map grows as it is read, so the depth of a value costs no stack.
  for (const [original, copy] of copies) {
    if (copy instanceof Map) (original as typeof copy).forEach((value, key) => copy.set(clone(key), clone(value)));
    else if (copy instanceof Set) (original as typeof copy).forEach((value) => copy.add(clone(value)));
    else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
      for (const [key, value] of Object.entries(original as object)) {
        Object.defineProperty(copy, key, { value: clone(value), writable: true, enumerable: true, configurable: true });
      }
    }
  }
  return result;
}
