import { isObject, type Json } from "../base/json.ts";
import { childrenOf, type Located, pointerTo, schemaError } from "./keywords.ts";

/** The address of a schema that gives itself none. Nothing is ever fetched from it. */
const DEFAULT_BASE = "schema://authored/";

/** Finds what the references of one authored schema point at, without leaving that schema. */
export class References {
  /** Subschemas by the address that an `$id` or an anchor gives them. */
  readonly #named = new Map<string, Located>();
  /** The base address in force at each pointer. */
  readonly #bases = new Map<string, string>();

  constructor(root: Json) {
    this.#index({ node: root, pointer: "#" }, DEFAULT_BASE);
  }

  /** The target of the reference `keyword` of the subschema at `pointer`. */
  resolve(keyword: string, reference: Json, pointer: string): Located {
    const fail = (why: string): Error =>
      schemaError(pointerTo(pointer, keyword), `${JSON.stringify(reference)} ${why}`);
    const address = typeof reference === "string" && parseAddress(reference, this.#baseAt(pointer));
    if (!address) throw fail("is not a reference");
    const resource = this.#named.get(address.base);
    if (!resource) throw fail("is outside this schema and is never fetched; copy it into $defs");
    const { fragment } = address;
    const target = /^(\/|$)/.test(fragment)
      ? follow(resource, fragment)
      : this.#named.get(`${address.base}#${fragment}`);
    if (!target) throw fail("points at nothing");
    return keyword === "$ref" ? target : this.#outermost(target, fragment);
  }

  /** A dynamic reference goes to the root resource when that declares the same dynamic anchor. */
  #outermost(target: Located, anchor: string): Located {
    const outer = this.#named.get(this.#baseAt("#") + (anchor && `#${anchor}`));
    const isDynamic = ({ node }: Located): boolean =>
      isObject(node) && (anchor ? node.$dynamicAnchor === anchor : node.$recursiveAnchor === true);
    return outer && isDynamic(outer) && isDynamic(target) ? outer : target;
  }

  #baseAt(pointer: string): string {
    return this.#bases.get(pointer) ?? this.#baseAt(pointer.slice(0, pointer.lastIndexOf("/")));
  }

  #index(located: Located, outerBase: string): void {
    const node = isObject(located.node) ? located.node : {};
    const id = node.$id ?? node.id;
    const address = typeof id === "string" ? parseAddress(id, outerBase) : undefined;
    const base = address?.base ?? outerBase;
    this.#bases.set(located.pointer, base);
    if (!this.#named.has(base)) this.#named.set(base, located);
    for (const anchor of [address?.fragment, node.$anchor, node.$dynamicAnchor]) {
      if (anchor && typeof anchor === "string") this.#named.set(`${base}#${anchor}`, located);
    }
    for (const child of childrenOf(node, located.pointer)) this.#index(child, base);
  }
}

function parseAddress(reference: string, outerBase: string): { base: string; fragment: string } | undefined {
  const [path = "", ...rest] = reference.split("#");
  try {
    return { base: path ? new URL(path, outerBase).href : outerBase, fragment: decodeURIComponent(rest.join("#")) };
  } catch {
    return undefined;
  }
}

function follow(resource: Located, fragment: string): Located | undefined {
  let { node } = resource;
  for (const segment of fragment.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return undefined;
    node = Reflect.get(node, key);
  }
  return { node, pointer: resource.pointer + fragment };
}
