import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { World } from "../support/world.ts";
import { type Environment, execute } from "./support.ts";

/** Runs `library-user.mjs` in the world's project, and reports each of its cases as a step. */
export async function libraryTest(t: Deno.TestContext, world: World, runtime: string[], env: Environment) {
  const [program, report] = [join(world.project, "user.mjs"), join(world.root, "report.json")];
  copyFileSync(new URL("library-user.mjs", import.meta.url), program);
  const ending = await execute([...runtime, program, report], world.project, { ...world.env, ...env });
  await t.step("it prints nothing, and lets the program end", () => {
    assert.deepEqual(ending, { stdout: "", stderr: "", code: 0 });
  });
  for (const [name, failure] of Object.entries(JSON.parse(readFileSync(report, "utf8")))) {
    await t.step(name, () => assert.equal(failure, null, failure));
  }
  await t.step("only the run with no backend reached the model, and its resume did not", () => {
    assert.deepEqual(world.model.requests.map(({ prompt }) => /say:(\w+)/.exec(prompt)?.[1]), ["real"]);
    assert.deepEqual(world.processes(), []);
  });
}
