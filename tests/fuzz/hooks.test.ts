import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { plantJob } from "../relay/planted.ts";
import { createWorld, REPOSITORY } from "../support/world.ts";

Deno.test("no payload makes a hook fail, or repeat what it was given", async () => {
  await using world = await createWorld();
  plantJob(world, { outcome: undefined, launchBoundary: { at: "", turnId: "turn-0001" } });
  const args = [
    "run",
    "-A",
    "--config",
    join(REPOSITORY, "deno.json"),
    join(REPOSITORY, "tests/fuzz/hook-payloads.ts"),
  ];
  const env = { ...process.env, ULTRACODE_FOR_CODEX_HOME: world.stateRoot, CODEX_HOME: world.codexHome };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { env });
  assert.equal(stderr, "");
  assert.ok(Number(stdout) > 10, "too few payloads got an answer to show anything");
});
