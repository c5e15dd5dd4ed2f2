// `make test-git-install`. It needs the npm registry, or a full npm cache.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { smokeTest } from "./smoke.ts";
import { copySource, npmEnvironment, succeed } from "./support.ts";

const { name } = manifest;
const INSTALL = ["npm", "install", "--prefer-offline"];

Deno.test("the git repository", async (t) => {
  using origin = scratch();
  commitFiles(copySource(origin.path), {});
  const url = `git+${pathToFileURL(origin.path)}`;

  await t.step("installs into a project", async (t) => {
    await using world = await createWorld();
    const app = join(world.root, "app");
    writeFiles(app, { "package.json": "{}" });
    await succeed([...INSTALL, "--save-dev", url], app, npmEnvironment(world));
    assert.deepEqual(readdirSync(join(app, "node_modules")).filter((entry) => entry[0] !== "."), [name]);
    await smokeTest(t, world, [join(app, "node_modules/.bin", name)]);
  });

  await t.step("installs globally", async (t) => {
    await using world = await createWorld();
    const prefix = join(world.root, "prefix");
    await succeed(
      [...INSTALL, "--global", "--install-links", "--prefix", prefix, url],
      world.root,
      npmEnvironment(world),
    );
    await smokeTest(t, world, [join(prefix, "bin", name)]);
  });

  await t.step("builds once, after one install, in a fresh clone", async () => {
    await using world = await createWorld();
    git(world.project, "clone", "-q", origin.path, ".");
    const env = { ...npmEnvironment(world), MAKEFLAGS: "" };
    const commands = async () => (await succeed(["make", "build"], world.project, env)).match(/npm[ /]\w+/g);
    assert.deepEqual([await commands(), await commands()], [["npm ci", "npm/build"], ["npm/build"]]);
  });
});
