import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { scratch } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";

Deno.test("after any crashes, no finished agent runs twice and the result is that of an unbroken run", async () => {
  using home = scratch();
  const args = ["run", "-A", "--config", join(REPOSITORY, "deno.json"), join(REPOSITORY, "tests/engine/crash.ts")];
  const env = { ...process.env, ULTRACODE_FOR_CODEX_HOME: join(home.path, "state") };
  const { stdout } = await promisify(execFile)(process.execPath, [...args, "1", "60"], { cwd: home.path, env });
  const { resumedAgents, ...others } = JSON.parse(stdout);
  assert.ok(resumedAgents > 200 && Object.values(others).every(Boolean), `too little was tried: ${stdout}`);
});
