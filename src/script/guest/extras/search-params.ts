import { ask } from "../bridge.ts";

type Pair = [name: string, value: string];

/** Where a list of parameters lives: in itself, or in a URL. */
export interface PairStore {
  read(): Pair[];
  write(pairs: Pair[]): void;
}

const stores = new WeakMap<URLSearchParams, PairStore>();

function initialPairs(init: unknown): Pair[] {
  if (typeof init !== "object" || init === null) return ask("parseQuery", String(init ?? ""));
  const entries = Symbol.iterator in init ? [...init as Iterable<Iterable<unknown>>] : Object.entries(init);
  return entries.map((entry) => {
    const pair = [...entry].map(String);
    if (pair.length !== 2) throw new TypeError("Each query pair must be [name, value]");
    return pair as Pair;
  });
}

function matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
  return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
}

/** The standard `URLSearchParams`. */
export class URLSearchParams {
  constructor(init?: unknown) {
    let pairs = initialPairs(init);
    stores.set(this, { read: () => pairs, write: (changed) => pairs = changed });
  }

  get #pairs(): Pair[] {
    return stores.get(this)!.read();
  }
  set #pairs(pairs: Pair[]) {
    stores.get(this)!.write(pairs);
  }
  get size(): number {
    return this.#pairs.length;
  }
  append(name: unknown, value: unknown): void {
    const pairs = this.#pairs;
    pairs.push([String(name), String(value)]);
    this.#pairs = pairs;
  }
  delete(name: unknown, value?: unknown): void {
    const matches = matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
  }
  get(name: unknown): string | null {
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }
  getAll(name: unknown): string[] {
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }
  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(matcher(name, value));
  }
  set(name: unknown, value: unknown): void {
    const matches = matcher(name);
    const first = this.#pairs.findIndex(matches);
    const pairs = this.#pairs.filter((pair) => !matches(pair));
    pairs.splice(first === -1 ? pairs.length : first, 0, [String(name), String(value)]);
    this.#pairs = pairs;
  }
  sort(): void {
    this.#pairs = this.#pairs.sort(([a], [b]) => a < b ? -1 : a > b ? 1 : 0);
  }
  forEach(callback: (value: string, name: string, params: this) => void, self?: unknown): void {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }
  keys(): Iterator<string> {
    return this.#pairs.map((pair) => pair[0]).values();
  }
  values(): Iterator<string> {
    return this.#pairs.map((pair) => pair[1]).values();
  }
  entries(): Iterator<Pair> {
    return this.#pairs.map((pair): Pair => [...pair]).values();
  }
  [Symbol.iterator](): Iterator<Pair> {
    return this.entries();
  }
  toString(): string {
    return ask("formatQuery", this.#pairs);
  }
}

/** Parameters that read and write `store`. */
export function paramsIn(store: PairStore): URLSearchParams {
  const params = new URLSearchParams([]);
  stores.set(params, store);
  return params;
}
