import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createWorld, REPOSITORY } from "../support/world.ts";
import { libraryTest } from "./library.ts";
import { smokeTest } from "./smoke.ts";
import { DENO, succeed } from "./support.ts";

// The cache of compiled modules. In an empty home, each test would fill one of its own.
const DENO_DIR = JSON.parse(await succeed([DENO, "info", "--json"], REPOSITORY)).denoDir;

Deno.test("the command works from source under Deno", async (t) => {
  await using world = await createWorld();
  await smokeTest(t, world, [DENO, "run", "-A", join(REPOSITORY, "cli.ts")], { DENO_DIR, DENO_NO_UPDATE_CHECK: "1" });
});

Deno.test("the library works from source under Deno", async (t) => {
  await using world = await createWorld();
  const runtime = [DENO, "run", "-A", "--config", join(REPOSITORY, "deno.json")];
  const LIBRARY = pathToFileURL(join(REPOSITORY, "mod.ts")).href;
  await libraryTest(t, world, runtime, { LIBRARY, DENO_DIR, DENO_NO_UPDATE_CHECK: "1" });
});

Deno.test("every module loads under Deno, whose resolver is stricter than the bundler's", async () => {
  const source = join(REPOSITORY, "src");
  const names = readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts") && !/^(script\/guest|workflows\/builtin)\//.test(name));
  assert.ok(names.includes("settings/jsonc.ts"));
  for (const name of names) await import(pathToFileURL(join(source, name)).href);
});
