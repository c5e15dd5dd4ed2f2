import { createHash } from "node:crypto";

/** Choices that follow from a name alone. */
export class Dice {
  #throws = 0;

  constructor(private readonly name: string) {}

  /** Dice whose throws do not depend on when these are thrown. */
  fork(name: string): Dice {
    return new Dice(`${this.name}/${name}`);
  }

  /** A whole number from `min` to `max`. */
  between(min: number, max: number): number {
    return min +
      createHash("sha256").update(`${this.name}#${this.#throws++}`).digest().readUInt32LE() % (max - min + 1);
  }

  /** True once in `times`. */
  oneIn(times: number): boolean {
    return this.between(1, times) === 1;
  }

  /** One of `choices`. */
  pick<const T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }
}
