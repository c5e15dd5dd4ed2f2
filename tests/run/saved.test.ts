import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { atTerminal, lacksTerminal } from "../support/terminal.ts";
import { ACCEPT, createWorld } from "../support/world.ts";

const returning = (value, name = "unnamed") =>
  `export const meta = { name: "${name}", description: "Gives ${value}", whenToUse: "Tests" }\nreturn "${value}"`;

Deno.test("a name is looked up from the project outwards, by file stem and then by meta.name", async () => {
  await using world = await createWorld();
  commitFiles(world.project, {
    "app/.claude/workflows/near.js": returning("app"),
    ".codex/workflows/near.js": returning("top"),
    ".codex/workflows/both.js": returning("codex"),
    ".claude/workflows/both.js": returning("claude"),
    ".claude/workflows/File.MJS": returning("by meta", "titled"),
    ".claude/workflows/broken.js": "return 1",
  });
  writeFiles(world.codexHome, {
    "workflows/mine.js": returning("user"),
    "plugins/cache/market/kit/1.0.0/workflows/tool.js": returning("plugin"),
  });
  writeFiles(world.root, { ".codex/workflows/outside.js": returning("above the repository") });
  const cwd = ["--cwd", join(world.project, "app")];
  const expected = { "near": "app", "both": "codex", "titled": "by meta", "mine": "user", "kit:tool": "plugin" };
  for (const [name, result] of Object.entries(expected)) {
    assert.equal((await world.run("--name", name, "--permission", "allow", ...cwd)).json, result);
  }
  assert.match((await world.run("--name", "outside", ...cwd)).stderr, /There is no workflow named "outside"/);
  assert.match((await world.run("--name", "bacth", ...cwd)).stderr, /Did you mean batch\?/);
  assert.match((await world.run("mine", ...cwd)).stderr, /does not exist\. Did you mean --name mine\?/);
  assert.match((await world.run(".codex/workflows/both")).stderr, /Did you mean both\.js\?/);
  assert.match((await world.run("--name", ".codex/workflows/both.js")).stderr, /is a file, not a name/);
  assert.match((await world.run("--name", "broken", ...cwd)).stderr, /broken\.js:1:1/);

  const { workflows } = (await world.cli("workflows", ...cwd)).json;
  assert.deepEqual(
    workflows.slice(0, 9).map(({ name, source, shadowed }) => `${name} ${source}${shadowed ? " shadowed" : ""}`),
    [
      ...[
        "near project",
        "both project",
        "near project shadowed",
        "File project",
        "both project shadowed",
        "broken project",
      ],
      ...["mine user", "kit:tool plugin", "batch built_in"],
    ],
  );
  assert.deepEqual([workflows[0].description, workflows[0].whenToUse], ["Gives app", "Tests"]);
  assert.match(workflows[5].error, /broken\.js:1:1/);
  assert.match(
    (await world.cli("workflows", "--plain")).stdout,
    /^\[workflows\] mine \(user\) Gives user\. Use for: Tests$/m,
  );
});

Deno.test("an approval holds for one script and one set of capabilities, and an explicit answer beats it", async () => {
  await using world = await createWorld();
  const save = (value) => writeFiles(world.project, { ".codex/workflows/flow.js": returning(value) });
  const verdict = async (...flags) => {
    const { json } = await world.run(...flags);
    return json.failure?.reason ?? json;
  };
  const DENIED = "workflow_permission_denied";
  save("one");
  const unattended = await world.cli("run", ACCEPT, "--name", "flow");
  assert.deepEqual([unattended.code, unattended.events[0].event], [1, "workflow.permission.required"]);
  assert.match(unattended.events[0].riskSummary, /cannot write files/);
  assert.match(unattended.stderr, /needs a terminal.*--permission allow/);
  assert.equal(existsSync(world.stateRoot), false);

  assert.equal(await verdict("--name", "flow", "--permission", "allow"), "one");
  assert.equal(await verdict("--name", "flow"), "one");
  assert.equal(await verdict("--name", "flow", "--permission", "deny"), DENIED);
  assert.equal(await verdict("--name", "flow", "--agent-network", "enabled"), DENIED);
  const { runId } = await world.run("--name", "flow");
  assert.equal(await verdict("--resume-from-run-id", runId, "--agent-file-write", "workspace"), DENIED);
  save("two");
  assert.equal(await verdict("--name", "flow"), DENIED);
  assert.equal(await verdict(".codex/workflows/flow.js"), "two");
  assert.equal(await verdict(".codex/workflows/flow.js", "--permission", "deny"), DENIED);
  assert.equal(await verdict("--script", returning("inline"), "--permission", "deny"), "inline");
});

Deno.test("a review names the attempt that it is for, and is reported when it is denied too", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { ".codex/workflows/flow.js": returning("ran") });
  const [review, started] = (await world.run("--name", "flow", "--permission", "allow")).events;
  assert.deepEqual([review.event, started.event], ["workflow.permission.required", "workflow.started"]);
  assert.deepEqual([review.taskId, review.runId], [started.taskId, started.runId]);

  world.writeSettings({ workflow: { permission: "deny" } });
  const { json, events } = await world.run("--name", "flow");
  assert.equal(json.failure.reason, "workflow_permission_denied");
  assert.deepEqual(events.map(({ event }) => event), ["workflow.permission.required"]);
});

Deno.test(
  { name: "at a terminal the review asks, and only yes runs the workflow", ignore: lacksTerminal },
  async () => {
    await using world = await createWorld();
    writeFiles(world.project, { ".codex/workflows/flow.js": returning("it ran") });
    for (const [answer, exitCode] of [["", 1], ["Y", 0]]) {
      const { code, screen } = await atTerminal(world, ["--name", "flow"], "[y/N]", answer);
      assert.match(screen, /\[permission\] .*flow\.js has 0 agent\(\) call sites/);
      assert.deepEqual([code, screen.includes('"it ran"')], [exitCode, exitCode === 0]);
    }
    assert.equal((await world.run("--name", "flow")).json, "it ran");
  },
);
