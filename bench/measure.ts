import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";

/** One line of the report: a measurement against its target. */
export interface Row {
  name: string;
  /** The raw figures, such as "1.52 s against 1.48 s". */
  detail: string;
  value: number;
  /** The most that `value` may be. Absent for a figure that is only reported. */
  target?: number;
  unit: "x" | "ms" | "MB" | "KB" | "%" | "";
}

/** A group of measurements. Each `bench/<name>.ts` that `main.ts` lists exports one, as `suite`. */
export type Suite = () => AsyncIterable<Row>;

/** A program to time. */
export interface Program {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

/** The middle value. */
export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** How many milliseconds `action` takes. */
export async function timed(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Runs a program to its end and gives its stdout. Throws unless it exits 0. */
export async function execute({ argv, cwd, env, input }: Program, onSpawn?: (pid: number) => void): Promise<string> {
  // Through `env`, because Deno runs itself in place of a child named `node`.
  const child = spawn("env", argv, { cwd, env });
  child.stdin.on("error", () => {}).end(input);
  onSpawn?.(child.pid!);
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, "close"),
  ]);
  if (code !== 0) {
    throw new Error(`${argv.join(" ").slice(0, 300)} exited with ${code}:\n${stderr.join("").slice(-2000)}`);
  }
  return stdout.join("");
}

/** The median milliseconds of each action. They take turns, after one warm-up each, so that noise hits all alike. */
export async function medians<const Actions extends (() => unknown)[]>(
  rounds: number,
  ...actions: Actions
): Promise<{ [Index in keyof Actions]: number }> {
  const samples = actions.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, action] of actions.entries()) samples[index]!.push(await timed(action));
  }
  return samples.map((times) => median(times.slice(1))) as { [Index in keyof Actions]: number };
}

/** A row for the ratio of two times. */
export function ratio(name: string, milliseconds: number, baseline: number, target?: number): Row {
  const detail = `${milliseconds.toFixed(0)} ms against ${baseline.toFixed(0)} ms`;
  return { name, detail, value: milliseconds / baseline, target, unit: "x" };
}

function treeKilobytes(pid: string): number {
  try {
    const own = Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "latin1"))?.[1] ?? 0);
    const children = readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "latin1").split(" ").filter(Boolean));
    return children.reduce((sum, child) => sum + treeKilobytes(child), own);
  } catch {
    return 0;
  }
}

/**
 * The peak megabytes of a program and all its descendants, sampled every `intervalMs`. Linux only. A shared page counts
 * once, and a figure must hold for two samples in a row: one taken during a fork counts the same memory twice.
 */
export async function peakMegabytes(program: Program, intervalMs = 50): Promise<number> {
  let [peak, previous] = [0, 0];
  let sampler: ReturnType<typeof setInterval> | undefined;
  await execute(program, (pid) => {
    sampler = setInterval(() => {
      const now = treeKilobytes(String(pid));
      [peak, previous] = [Math.max(peak, Math.min(previous, now)), now];
    }, intervalMs);
  }).finally(() => clearInterval(sampler));
  return peak / 1024;
}
