import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import fc from "fast-check";
import { UserError } from "../../src/base/errors.ts";
import { scratch } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";

/** `FUZZ_SCALE=100 FUZZ_SEED=7` makes a long run of a quick one. */
export function runs(count: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: count * Number(process.env.FUZZ_SCALE ?? 1) };
}

// Not `fc.nat()`, which favours its bounds and so the first bytes of a file.
const place = fc.noBias(fc.nat());

/** Changes to text whose characters stand for bytes. */
const byteDamage = fc.tuple(
  place,
  fc.constantFrom(0, 1, 1, 1, 7, 300, Infinity),
  fc.oneof(fc.constantFrom("", "\n", "\0\0\0\0", '"', "}", "9", "\xff", "\r\n"), fc.string({ maxLength: 2 })),
).map(([at, cut, text]) => (old: string) => {
  const start = at % (old.length + 1);
  return old.slice(0, start) + text + old.slice(start + cut);
});

const lineDamage = fc.tuple(place, place, fc.constantFrom("drop", "copy", "move")).map(
  ([from, to, how]) => (old: string) => {
    const lines = old.split(/(?<=\n)/);
    const line = how === "copy" ? lines[from % lines.length] : lines.splice(from % lines.length, 1)[0];
    if (how !== "drop") lines.splice(to % (lines.length + 1), 0, line);
    return lines.join("");
  },
);

function slotsOf(value) {
  if (typeof value !== "object" || !value) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]);
}

/** Still JSON, or JSON lines, with one member gone or of another type. */
export const fieldDamage = fc.tuple(place, fc.constantFrom(undefined, null, 0, -1, 1e99, "", "x", true, [], {}, [null]))
  .map(([at, replacement]) => (old: string) => {
    try {
      const values = (/^\{\n/.test(old) ? [old] : old.trimEnd().split("\n")).map((text) => JSON.parse(text));
      const slots = values.flatMap(slotsOf);
      const [holder, key] = slots[at % slots.length];
      holder[key] = replacement;
      return values.map((value) => `${JSON.stringify(value)}\n`).join("");
    } catch {
      return old;
    }
  });

/** What a disk, an editor or another version might do to a file. */
export const damage = fc.array(fc.oneof(byteDamage, lineDamage, fieldDamage), { minLength: 1, maxLength: 2 })
  .map((steps) => (text: string) => steps.reduce((damaged, step) => step(damaged), text));

/** A throwaway copy of a stored sample, at `name` in a directory of its own. */
export function copyOfSample(sample: string, name = sample) {
  const root = scratch();
  cpSync(join(REPOSITORY, "tests/fixtures/formats", sample), join(root.path, name), { recursive: true });
  return { ...root, root: root.path, path: join(root.path, name) };
}

/** Calls `check` many times, each with `file` damaged in another way. */
export async function fuzzFile(file: string, count: number, check: (text: string, sound: string) => unknown) {
  const sound = readFileSync(file, "latin1");
  await fc.assert(
    fc.asyncProperty(damage.map((change) => change(sound)), async (text) => {
      writeFileSync(file, text, "latin1");
      await check(text, sound);
    }),
    { ...runs(count), endOnFailure: true },
  );
  writeFileSync(file, sound, "latin1");
}

/** What `read` gives, or undefined if it refuses with a message that is meant for people and names `file`. */
export function unlessRefused<T>(file: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    assert.ok(error.message.includes(file), error.message);
  }
}
