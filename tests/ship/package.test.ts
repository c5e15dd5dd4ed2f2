import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { scratch, writeFiles } from "../support/scratch.ts";
import { createWorld, type World } from "../support/world.ts";
import { libraryTest } from "./library.ts";
import { smokeTest, useCodexOfNpm } from "./smoke.ts";
import { copyCheckout, DENO, execute, npmEnvironment, succeed } from "./support.ts";

const { name, version } = manifest;

// Each expected error proves that the types around it are not `any`.
const TYPED_USERS = {
  "library.mts": `
    import { type AgentBackend, type ProgressEvent, run, standIn } from "${name}";
    const backend: AgentBackend = standIn((prompt, { label }) => ({ prompt, label: label ?? null }));
    const { events, outcome } = await run({ selector: { name: "batch" }, backend, agentFileWrite: "workspace" });
    for await (const event of events) if (event.event === "workflow.agent.completed") event.tokens.toFixed();
    const end = await outcome;
    if (end.status === "completed") end.summary.preservedWorktrees[0]?.path.trim();
    // @ts-expect-error: not a value of the option
    await run({ agentFileWrite: "always" });
    // @ts-expect-error: not a grant
    export type Absent = ProgressEvent<"workflow.started">["grants"]["absent"];
  `,
  "workflow.mjs": `// @ts-check
    /// <reference types="${name}/globals" />
    export const meta = { name: "typed" };
    const [answer] = await parallel([() => agent("a", { effort: "low" })]);
    log(answer?.trim(), budget.remaining().toFixed(), args);
    // @ts-expect-error: not an effort
    await agent("a", { effort: "huge" });
  `,
};

function npm(world: World, cwd: string, ...args: string[]) {
  return succeed(["npm", "--offline", ...args], cwd, npmEnvironment(world));
}

Deno.test("the npm package", async (t) => {
  using work = scratch();
  await using maintainer = await createWorld();
  const checkout = copyCheckout(join(work.path, "checkout"));
  const [packed] = JSON.parse(await npm(maintainer, checkout, "pack", "--json", "--pack-destination", work.path));
  const tarball = join(work.path, packed.filename);
  rmSync(checkout, { recursive: true });

  await t.step("holds what users need, and no source", () => {
    const files = packed.files.map(({ path }) => path);
    for (const file of ["LICENSE", "settings.json", "ULTRACODE_INSTALL.md"]) assert.ok(files.includes(file), file);
    assert.deepEqual(files.filter((path) => /(?<!\.d)\.ts$/.test(path)), []);
  });

  await t.step("works from a global install, with the Codex of npm", async (t) => {
    await using world = await createWorld();
    const prefix = join(world.root, "prefix");
    await npm(world, world.root, "install", "--global", "--prefix", prefix, tarball);
    useCodexOfNpm(world);
    await smokeTest(t, world, [join(prefix, "bin", name)]);
  });

  await t.step("works through npm exec without an install", async () => {
    const args = ["exec", "--yes", "--cache", join(work.path, "cache"), "--package", tarball, "--", name, "--version"];
    assert.equal(await npm(maintainer, maintainer.project, ...args), `${name} ${version}\n`);
  });

  await using world = await createWorld();
  const { project } = world;
  const installed = join(project, "node_modules", name);
  writeFiles(project, { "package.json": "{}" });
  await npm(world, project, "install", "--save-dev", tarball);

  await t.step("installs into a project with no other package, and works through npm exec", async () => {
    assert.deepEqual(readdirSync(join(project, "node_modules")).filter((entry) => entry[0] !== "."), [name]);
    assert.equal(await npm(world, project, "exec", "--no", "--", name, "--version"), `${name} ${version}\n`);
  });

  await t.step("says on an upgrade that what Codex has is out of date", async () => {
    const plugin = `${name}-marketplace/plugins/codex-process-jobs/.codex-plugin/plugin.json`;
    writeFiles(world.codexHome, { [plugin]: '{"version":"0.0.1"}' });
    const { stderr, code } = await execute(["npm", "rebuild", "--foreground-scripts"], project, npmEnvironment(world));
    assert.match(`${code} ${stderr}`, /^0 [^]*plugin is at 0\.0\.1/);
  });

  await t.step("carries the licences of what it bundles, however deep", () => {
    const notices = readFileSync(join(installed, "npm/dist/THIRD_PARTY_NOTICES.txt"), "utf8");
    for (const notice of [/^acorn \d/m, /^isexe \d/m, /^fast-uri \d/m, /Fabrice Bellard/]) {
      assert.match(notices, notice);
    }
    assert.doesNotMatch(notices, /^fast-check /m);
  });

  await t.step("has types for the library and for scripts", async () => {
    writeFiles(project, TYPED_USERS);
    await succeed([DENO, "check", "--all", ...Object.keys(TYPED_USERS)], project);
  });

  await t.step("is a library for Node", async (t) => {
    await libraryTest(t, world, ["node"], { LIBRARY: name });
    assert.equal(await succeed(["node", "-p", `typeof require("${name}").run`], project), "function\n");
  });
});
