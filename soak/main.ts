// Seeded rounds of kills, provider faults, cancels and resumes, through the built program on the real Codex. Linux only.
//
//   deno run -A soak/main.ts [ROUNDS] [SEED]
//
// Round n has the seed SEED + n, so `1 SEED` plays one round's choices again; its timing is the machine's.
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { integer, readValue } from "../src/base/values.ts";
import { playRound } from "./round.ts";
import { FAULTS, Tally } from "./tally.ts";

/** No round begins after this long. */
const TIME_LIMIT_MS = 60 * 60_000;

/** A round spends much of its time waiting. */
const ROUNDS_AT_ONCE = Math.min(8, availableParallelism() * 2);

if (process.platform !== "linux") throw new Error("The soak finds its processes in /proc, so it needs Linux.");
const rounds = readValue(integer(1), process.argv[2] ?? "200", "ROUNDS");
const firstSeed = readValue(integer(0), process.argv[3] ?? "1", "SEED");
const seeds = Array.from({ length: rounds }, (_, index) => firstSeed + index).values();
const startedAt = Date.now();
const total = new Tally();

// The rounds under way go on to their end, which is what removes their processes and files.
let isStopped = false;
for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => isStopped = true);

async function playRounds(): Promise<void> {
  for (const seed of seeds) {
    if (isStopped || Date.now() - startedAt > TIME_LIMIT_MS) {
      total.fault("rounds unfinished", `seed ${seed} was not played`);
      continue;
    }
    const keepAt = join(tmpdir(), `ultracode-soak-${process.pid}-${seed}`);
    const tally = await playRound(seed, keepAt);
    total.add(tally);
    console.error(`seed ${seed}: ${tally.faults.length ? `FAULTS; its state is in ${keepAt}` : "ok"}`);
    for (const { kind, detail } of tally.faults) console.error(`  ${kind}: ${detail}`);
  }
}

await Promise.all(Array.from({ length: ROUNDS_AT_ONCE }, playRounds));
const print = (name: string, count: number): void => console.log(`${String(count).padStart(6)}  ${name}`);
console.log(`${rounds} rounds from seed ${firstSeed}, in ${Math.round((Date.now() - startedAt) / 1000)} s\n`);
for (const what of [...total.deeds.keys()].sort()) print(what, total.deeds.get(what)!);
console.log("\nThese must be zero:");
for (const fault of FAULTS) print(fault, total.faults.filter(({ kind }) => kind === fault).length);
process.exit(total.faults.length ? 1 : 0);
