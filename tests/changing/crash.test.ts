import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import fc from "fast-check";
import { pathsIn } from "../../src/base/paths.ts";
import { lineageOf } from "../../src/journal/attempts.ts";
import { readRun } from "../../src/journal/reader.ts";
import { until } from "../support/scratch.ts";
import { CLI } from "../support/world.ts";
import { projectWorld } from "./support.ts";

Deno.test("a kill at any write repeats no finished step of a worktree, and changes no result", async () => {
  await using world = await projectWorld({ "tracked": "" });
  const log = join(world.root, "log");
  async function attempt(killAt: number, runId = "") {
    writeFileSync(log, "");
    const args = ["node", join(import.meta.dirname!, "crashing.mjs"), join(CLI, "../mod.js"), log, `${killAt}`, runId];
    const { stdout, stderr, signal } = await promisify(execFile)("env", args, { cwd: world.project, env: world.env })
      .catch((error) => error);
    assert.ok(stdout || signal, stderr);
    await until("its git has ended", () => world.processes().length === 0);
    return { ...stdout && JSON.parse(stdout), ran: readFileSync(log, "utf8").split("\n").slice(0, -1) };
  }
  function storedRun() {
    const [workspace] = pathsIn(join(world.stateRoot, "workspaces"));
    return (workspace ? pathsIn(join(workspace, "subagents/workflows")) : []).flatMap((directory) => {
      try {
        return [readRun(lineageOf(directory).newest)];
      } catch {
        return [];
      }
    }).sort((a, b) => b.attempt.start.attemptIndex - a.attempt.start.attemptIndex)[0];
  }

  const whole = await attempt(0);
  assert.deepEqual(whole.outcome.result[1][0], [
    "first,tracked",
    "built,first,tracked",
    ...Array(3).fill("second,tracked"),
  ]);
  const points = fc.nat().map((number) => 1 + number % whole.points);
  await fc.assert(
    fc.asyncProperty(fc.noBias(fc.tuple(points, points)), async (kills) => {
      rmSync(world.stateRoot, { recursive: true });
      let last;
      for (const killAt of [kills[0], Math.ceil(kills[1] / 2), 0]) {
        const run = storedRun();
        const finished = run?.everyStep.filter(({ ending }) => ending).map(({ agent, started }) =>
          (agent ?? started.command)?.label
        );
        last = await attempt(killAt, run && basename(run.directories[0]));
        assert.deepEqual(last.ran.filter((label) => finished?.includes(label)), [], "a finished step ran again");
      }
      assert.deepEqual(last.outcome.result, whole.outcome.result, JSON.stringify(last.outcome));
      assert.match((await world.cli("worktrees", "diff", last.outcome.runId, "c")).stdout, /\+c2\n.*\+c1\n.*\+c3\n/s);
    }),
    { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: 6 * Number(process.env.FUZZ_SCALE ?? 1), endOnFailure: true },
  );
});
