import { invalidInput } from "../base/errors.ts";
import { callKeyOf } from "../journal/identity.ts";

/** Gives the calls of one script invocation their keys. */
export class Scope {
  readonly #occurrences = new Map<string, number>();
  readonly #keys = new Set<string>();

  /** @param id Empty for the main script. */
  constructor(readonly id: string) {}

  /** Names the next call with this identity. Throws when the script repeats a `key`. */
  next(identity: string, key?: string): { callKey: string; occurrence: number } {
    if (key !== undefined) {
      if (this.#keys.has(key)) throw invalidInput(`The agent key "${key}" is used twice; each call needs its own.`);
      this.#keys.add(key);
      return { callKey: callKeyOf(this.id, identity, key), occurrence: 0 };
    }
    const occurrence = this.#occurrences.get(identity) ?? 0;
    this.#occurrences.set(identity, occurrence + 1);
    return { callKey: callKeyOf(this.id, identity, occurrence), occurrence };
  }
}
