import assert from "node:assert/strict";
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, REPOSITORY, type World } from "../support/world.ts";

const [MAIN, COMMANDS, AUTHORING] = ["ultracode-for-codex", "ultracode-for-codex-cli", "agent-script-authoring"];
const OLD_FOLDER = join(REPOSITORY, "tests/fixtures/formats/skill-folder-v1");

async function states(world: World, ...flags: string[]) {
  return (await world.cli("skills", ...flags)).json.skills.map(({ state }: { state: string }) => state).join(" ");
}

Deno.test("skills go from missing or stale to current, with a reminder only while one is stale", async () => {
  await using world = await createWorld();
  const root = join(world.codexHome, "skills");
  const reminder = async () => (await world.cli("postinstall")).stderr;
  assert.deepEqual([await states(world), await reminder()], ["missing missing missing", ""]);

  cpSync(OLD_FOLDER, join(root, COMMANDS), { recursive: true });
  writeFiles(root, { [`${COMMANDS}/notes.md`]: "mine" });
  mkdirSync(join(root, AUTHORING));
  assert.match(await reminder(), /out of date \(ultracode-for-codex-cli\).*skills --install/);
  const { json: setup, code } = await world.cli("setup");
  assert.deepEqual([code, setup.codexSkillsRoot, setup.skills[1]], [0, root, { name: COMMANDS, state: "stale" }]);
  assert.match((await world.cli("setup", "--plain")).stdout, /out of date.*skills --install/);

  assert.deepEqual([await states(world, "--install"), await reminder()], ["current current current", ""]);
  assert.deepEqual(readdirSync(join(root, COMMANDS)).sort(), [".ultracode-for-codex.json", "SKILL.md", "notes.md"]);
  for (const name of [MAIN, COMMANDS, AUTHORING]) {
    for (const file of readdirSync(join(REPOSITORY, "skills", name), { recursive: true, encoding: "utf8" })) {
      const read = (top: string) => readFileSync(join(top, name, file), "utf8");
      if (file.endsWith(".md")) assert.equal(read(root), read(join(REPOSITORY, "skills")));
    }
  }
  rmSync(join(root, MAIN, "references"), { recursive: true });
  assert.deepEqual([await states(world), await states(world, "--install")], [
    "stale current current",
    "current current current",
  ]);
});

Deno.test("a folder that is someone else's, edited or a link is never overwritten", async () => {
  await using world = await createWorld();
  const root = join(world.codexHome, "skills");
  writeFiles(root, { [`${MAIN}/SKILL.md`]: "theirs" });
  cpSync(OLD_FOLDER, join(root, COMMANDS), { recursive: true });
  appendFileSync(join(root, COMMANDS, "SKILL.md"), "My edit.");
  cpSync(OLD_FOLDER, join(world.home, "dotfiles"), { recursive: true });
  symlinkSync(join(world.home, "dotfiles"), join(root, AUTHORING));
  const texts = () => [MAIN, COMMANDS, AUTHORING].map((name) => readFileSync(join(root, name, "SKILL.md"), "utf8"));
  const before = texts();

  const { code, stderr } = await world.cli("skills", "--install");
  assert.deepEqual([code, await states(world), texts()], [1, "unmanaged unmanaged unmanaged", before]);
  assert.match(stderr, /Left alone.*Move it away/);
});

Deno.test("postinstall mentions an old plugin, and succeeds even if Codex's home cannot be read", async () => {
  await using world = await createWorld();
  const manifest = "ultracode-for-codex-marketplace/plugins/codex-process-jobs/.codex-plugin/plugin.json";
  writeFiles(world.codexHome, { [manifest]: '{"version":"0.0.1+abc"}' });
  assert.match((await world.cli("postinstall")).stderr, /plugin is at 0\.0\.1.*plugin --install/);
  symlinkSync("skills", join(world.codexHome, "skills"));
  assert.deepEqual([(await world.cli("skills")).code, (await world.cli("postinstall")).code], [1, 0]);
});
