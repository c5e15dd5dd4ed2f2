// The smoke test on a given binary: `make smoke EXECUTABLE=dist/ultracode-for-codex`.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { createWorld } from "../support/world.ts";
import { smokeTest, withoutRuntimes } from "./smoke.ts";

const [executable] = Deno.args;

Deno.test(`${executable} works with no Node or Deno on PATH`, async (t) => {
  assert.ok(executable, "Name the executable to test.");
  await using world = await createWorld();
  await smokeTest(t, world, [resolve(executable)], withoutRuntimes(world));
});
