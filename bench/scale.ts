// Very large runs, on the stand-in backend: running, replaying, storing and looking at them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename, join } from "node:path";
import { readStanding } from "../src/run/summary.ts";
import { renderScreen } from "../src/view/live/render.ts";
import { until } from "../tests/support/scratch.ts";
import { createWorld, REPOSITORY, type World } from "../tests/support/world.ts";
import { execute, medians, ratio, type Row } from "./measure.ts";
import { cli, COMMANDS, measured, program } from "./programs.ts";

const SCALE_RUN = join(REPOSITORY, "bench/scale-run.mjs");
const [FEW, MANY] = [100, 50_000];

interface Replayed {
  directories: [first: string, replay: string];
  cpuMs: number;
  megabytes: number;
}

async function runAndReplay(world: World, count: number): Promise<Replayed> {
  return JSON.parse(await execute(program(world, "node", SCALE_RUN, String(count))));
}

/** The directory of a run that has done half of its agents and waits. It ends with the world. */
async function heldRun({ project: cwd, env }: World, count: number): Promise<string> {
  const child = spawn("env", ["node", SCALE_RUN, String(count), "hold"], { cwd, env });
  const directory = String(await once(child.stdout, "data")).trim();
  await until("it stands still", () => readStanding(directory).census.done === count / 2);
  return directory;
}

async function* library(world: World): AsyncIterable<Row> {
  const [small, large] = [await runAndReplay(world, MANY / 10), await runAndReplay(world, MANY)];
  yield ratio("CPU to run and replay 50,000 agents, against 5,000", large.cpuMs, small.cpuMs, 12);
  yield { name: "Memory for those 50,000", detail: "peak resident", value: large.megabytes, target: 600, unit: "MB" };
  const bytesIn = async (path: string): Promise<number> => parseInt(await execute(program(world, "du", "-sb", path)));
  const [stored, added] = await Promise.all(small.directories.map(bytesIn)) as [number, number];
  const detail = `${(added / 1000).toFixed(0)} KB against ${(stored / 1000).toFixed(0)} KB, for 5,000 agents`;
  yield { name: "What a replay stores, against its run", detail, value: added / stored, target: 0.1, unit: "x" };
}

/** See the top of the file. */
export async function* suite(): AsyncIterable<Row> {
  await using world = await createWorld();
  const isNpm = measured.command === COMMANDS.npm;
  if (isNpm) yield* library(world);
  const [few, many] = [await heldRun(world, FEW), await heldRun(world, MANY)];
  const status = (directory: string) => (): unknown => cli(world, "status", basename(directory));
  yield ratio("`status` at 50,000 agents, against 100", ...await medians(15, status(many), status(few)), 2);
  const frames = (directory: string) => (): void => {
    const viewport = { width: 120, height: 40, hasColor: true };
    for (let frame = 0; frame < 100; frame++) renderScreen(readStanding(directory), viewport, Date.now(), "");
  };
  if (isNpm) yield ratio("100 frames of `watch`, likewise", ...await medians(5, frames(many), frames(few)), 2);
}
