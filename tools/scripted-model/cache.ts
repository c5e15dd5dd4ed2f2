// A model of the provider's published rules for prompt caching. No hosted cache was measured.
import { createHash } from "node:crypto";
import type { RequestBody } from "./request.ts";

const BYTES_PER_TOKEN = 4;
const READ_PRICE = 0.1;
const WRITE_PRICE = 1.25;
const SMALLEST_ENTRY = 1024;
const ENTRIES_SEARCHED = 21;

/** What one request's input comes to, in tokens. */
export interface CacheUse {
  total: number;
  read: number;
  written: number;
}

/** Remembers what requests have cached. An entry ends at a user's message or a tool's output. */
export class PromptCache {
  /** All input so far, at the price of as many uncached tokens. */
  bill = 0;
  readonly #entries = new Set<string>();

  /** Takes in a request that was answered. */
  take(body: RequestBody): CacheUse {
    const { input, prompt_cache_key: key, model, reasoning, text, instructions, tools } = body as
      & RequestBody
      & Record<string, unknown>;
    const pieces = [[key, model, reasoning?.effort, text, instructions, tools], ...input]
      .map((piece) => JSON.stringify(piece, (name, value) => /^id$|_passthrough$/.test(name) ? undefined : value));
    const ends: [digest: string, tokens: number][] = [];
    let [digest, total] = ["", 0];
    for (const [index, piece] of pieces.entries()) {
      digest = createHash("sha256").update(digest + piece).digest("hex");
      total += Math.ceil(piece.length / BYTES_PER_TOKEN);
      const { role, type = "" } = input[index - 1] ?? {};
      if (total >= SMALLEST_ENTRY && (role === "user" || type.endsWith("_call_output"))) ends.push([digest, total]);
    }
    const [, read = 0] = ends.slice(-ENTRIES_SEARCHED).findLast(([end]) => this.#entries.has(end)) ?? [];
    const [last, upTo = read] = ends.at(-1) ?? [];
    if (last) this.#entries.add(last);
    this.bill += READ_PRICE * read + WRITE_PRICE * (upTo - read) + total - upTo;
    return { total, read, written: upTo - read };
  }
}
