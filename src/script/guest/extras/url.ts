import { ask } from "../bridge.ts";
import { paramsIn, type URLSearchParams } from "./search-params.ts";

type Parts = Record<string, string>;

function parse(url: unknown, base: unknown): Parts {
  return ask("url", String(url), base === undefined ? null : String(base));
}

/** The standard `URL`. */
export class URL {
  #parts: Parts;
  readonly #params = paramsIn({
    read: () => ask("parseQuery", this.#parts.search),
    write: (pairs) => this.#set("search", ask("formatQuery", pairs)),
  });

  constructor(url: unknown, base?: unknown) {
    this.#parts = parse(url, base);
  }

  static {
    for (const name of Object.keys(parse("a:", undefined))) {
      Object.defineProperty(this.prototype, name, {
        get(this: URL): string {
          return this.#parts[name]!;
        },
        set(this: URL, value: unknown): void {
          this.#set(name, String(value));
        },
      });
    }
  }

  static parse(url: unknown, base?: unknown): URL | null {
    try {
      return new URL(url, base);
    } catch {
      return null;
    }
  }
  static canParse(url: unknown, base?: unknown): boolean {
    return URL.parse(url, base) !== null;
  }

  #set(name: string, value: string): void {
    this.#parts = ask("url", this.#parts.href, null, name, value);
  }
  get searchParams(): URLSearchParams {
    return this.#params;
  }
  toString(): string {
    return this.#parts.href!;
  }
  toJSON(): string {
    return this.toString();
  }
}
