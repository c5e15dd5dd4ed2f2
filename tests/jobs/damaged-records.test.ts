import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";

Deno.test("a pipe in place of the relay's record hangs nothing, and a group with no boot is damage", async () => {
  await using world = await createWorld();
  const { id } = (await world.cli("process", "start", "--json", "--", "true")).json.job;
  await until("the worker is gone", () => world.processes().length === 0);
  const [record, relay] = ["job.json", "relay.json"].map((name) => join(world.stateRoot, "processes", id, name));
  rmSync(relay);
  execFileSync("mkfifo", [relay]);
  assert.equal((await world.cli("process", "status", id, "--json")).json.job.status, "completed");

  writeFileSync(record, readFileSync(record, "utf8").replace('"boot"', '"other"'));
  assert.equal((await world.cli("process", "status", id)).code, 1);
});
