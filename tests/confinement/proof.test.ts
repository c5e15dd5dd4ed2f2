// The sandbox that agents will really have either works, or stops the run before any spend and says why.
import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, git, writeFiles, writeShellScript } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { asking, assertRefused, lacks, managedCodex, noticesOf, printed, WRITE } from "./support.ts";

Deno.test("commands run where a secret links into ~/.ssh, in the home itself, and under use_legacy_landlock", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "alpha\n" });
  writeFiles(world.home, { ".ssh/id_rsa": "HIDDEN", ".aws/credentials": "HIDDEN", "a.txt": "alpha\n" });
  symlinkSync(join(world.home, ".ssh/id_rsa"), join(world.project, "deploy.pem"));
  world.editConfig((text) => `${text}use_legacy_landlock = true\n`);
  const command = "cat a.txt; cat deploy.pem ~/.ssh/id_rsa ~/.aws/credentials ~/.codex/auth.json 2>/dev/null; true";
  for (const cwd of [world.project, world.home]) {
    assert.match((await world.cli("setup", "--cwd", cwd)).json.detail, /^Codex is ready to run agents on \S+$/);
    for (const flags of [[], WRITE]) {
      assert.equal(printed(await world.run(...asking(command), "--cwd", cwd, ...flags)), "alpha\n");
    }
  }
  const writes =
    "for path in made .codex/hooks.json .ultracode-for-codex/made; do touch $path 2>/dev/null && echo $path; done; true";
  assert.equal(printed(await world.run(...asking(writes), "--cwd", world.home, ...WRITE)), "made\n");
});

Deno.test("where .agents is a link, readers and worktrees work, and writing in place is refused by name", async () => {
  await using world = await createWorld();
  symlinkSync("shared", join(world.project, ".agents"));
  commitFiles(world.project, { "shared/note": "alpha\n" });
  await assertRefused(world, /project\/\.agents is a symbolic link.*Replace it with a real folder/, ...WRITE);
  const { ready, detail } = (await world.cli("setup")).json;
  assert.deepEqual([ready, /With --agent-file-write workspace it would not be.*symbolic link/.test(detail)], [
    true,
    true,
  ]);
  assert.equal(printed(await world.run(...asking("cat .agents/note"))), "alpha\n");

  const run = await world.run(
    ...asking("touch made; git status --short -uno; cat shared/note", `{ isolation: "worktree" }`),
    "--agent-file-write",
    "enabled",
  );
  assert.equal(printed(run), "alpha\n");
  assert.equal((await world.cli("worktrees", "apply", run.runId)).code, 0);
  assert.equal(git(world.project, "status", "--short"), "?? made\n");
});

Deno.test("a sandbox that cannot start is named by setup and the launch, and a command that only says so is not", async () => {
  await using world = await createWorld();
  const complaint = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1";
  const help = `[ "$1" = --help ] && echo '--argv0 --perms --as-pid-1 --ro-bind-fd' && exit`;
  const bwrap = writeShellScript(join(world.root, "bin/bwrap"), `${help}\n${complaint}`);
  const cause = /sandbox cannot run agents' commands in .* \(bwrap: No permissions/;
  assert.match((await world.cli("setup")).json.detail, cause);
  await assertRefused(world, cause);
  rmSync(bwrap);
  assert.match(printed(await world.run(...asking(complaint))), /No permissions/);
});

Deno.test("a sandbox that breaks during the run stops it, and the resume keeps nothing of the model's guess", async () => {
  let isBreaking = true;
  await using world = await createWorld({
    script({ outputs }) {
      if (isBreaking && !outputs.length) symlinkSync("elsewhere", join(world.project, ".codex"));
      return undefined;
    },
  });
  const run = await world.run(...asking("echo ran"), ...WRITE);
  assert.match(run.json.failure?.error, /\.codex is a symbolic link/);
  isBreaking = false;
  rmSync(join(world.project, ".codex"));
  assert.equal(printed(await world.run("--resume-from-run-id", run.runId, ...WRITE)), "ran\n");
});

Deno.test("a managed policy that agents cannot run under is named by setup and the launch", async (t) => {
  await using world = await createWorld();
  const cases = [
    [
      `default_permissions = ":workspace"\n[allowed_permission_profiles]\n":workspace" = true`,
      /allowed_permission_profiles lacks/,
    ],
    [`[features]\nuse_legacy_landlock = true`, /turns on the feature use_legacy_landlock/],
    [`[features]\napps = true`, /turns on the feature apps/],
    [`allowed_sandbox_modes = ["read-only"]`, /forbids writing/, ...WRITE],
    [`allowed_web_search_modes = ["cached"]`, /forbids live web search/, "--agent-web-search", "enabled"],
  ];
  const ignore = lacks(managedCodex(world, ""), "--version");
  await t.step({
    name: "each kind (needs unshare)",
    ignore,
    async fn() {
      for (const [policy, cause, ...flags] of cases) {
        const command = ["--command", managedCodex(world, policy)];
        await assertRefused(world, cause, ...command, ...flags);
        const { ready, detail } = (await world.cli("setup", ...command)).json;
        assert.deepEqual([ready, ready || cause.test(detail)], [flags.length > 0, true]);
      }
      const run = await world.run(
        ...asking("echo ran"),
        "--command",
        managedCodex(world, `allowed_sandbox_modes = ["read-only"]`),
      );
      assert.equal(printed(run), "ran\n");
      assert.match(noticesOf(run), /forbids all writing, so agents get no temporary folder/);
      assert.equal(
        printed(
          await world.run(
            ...asking("echo ran"),
            "--command",
            managedCodex(world, `allowed_approval_policies = ["on-request"]`),
          ),
        ),
        "ran\n",
      );
    },
  });
});
