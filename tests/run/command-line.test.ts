import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable, REPOSITORY, ultracode } from "../support/world.ts";

const ONE_AGENT = ["--script", ultracode(`return agent("hello")`)];

Deno.test("bad input gets one clear message, and nothing is spent or stored", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { "broken.json": "{", "utf16.json": new Uint8Array([0xff, 0xfe, 0x7b, 0, 0x7d, 0]) });
  const cases = [
    [["--agent-concurency", "4"], /^run has no flag --agent-concurency\. Did you mean --agent-concurrency\?$/],
    [["--cwd", "nowhere"], /^--cwd must be a directory, but .*nowhere does not exist\.$/],
    [["--command", "/nowhere/codex"], /\/nowhere\/codex/],
    [["--args", "{oops}"], /^--args is not valid JSON: .*Quote it/],
    [["--args-file", "broken.json"], /^broken\.json is not valid JSON/],
    [["--args-file", "utf16.json"], /is not UTF-8; save it as UTF-8/],
    [["--args", "1", "--args-file", "broken.json"], /only one of --args/],
    [["--name", "batch"], /^Give only one of/],
    [["--budget", "lots"], /^--budget must be a number of tokens.*got "lots"/],
    [["--reasoning-effort", "huge"], /^--reasoning-effort must be one of none, minimal/],
    [["--model", "--plain"], /^--model needs a value/],
    [["--timeout-ms", "-5"], /^--timeout-ms must be a whole number/],
    [["--validate=yes"], /^--validate takes no value/],
  ];
  for (const [flags, message] of cases) {
    const { code, stdout, stderr } = await world.cli("run", ACCEPT, ...ONE_AGENT, ...flags);
    assert.deepEqual([code, stdout, stderr.split("\n").length], [1, "", 2], stderr);
    assert.match(stderr.trim(), message);
  }
  const withoutCodex = world.env.PATH.split(":").filter((directory) => !existsSync(join(directory, "codex"))).join(":");
  const missing = await world.start(["run", ACCEPT, ...ONE_AGENT], { env: { PATH: withoutCodex } }).done;
  assert.deepEqual([missing.code, missing.stderr.split("\n").length], [1, 2]);
  assert.match(missing.stderr, /npm install -g @openai\/codex/);
  assert.deepEqual([world.model.requests, existsSync(world.stateRoot)], [[], false]);
});

Deno.test("a script that cannot load is refused with its reason and its place", async () => {
  await using world = await createWorld();
  const cases = [
    ["return 1", "workflow_meta_invalid", /flow\.js:1:1: /],
    [ultracode("return Date.now()"), "workflow_script_nondeterministic", /flow\.js:2:8: /],
    [ultracode("const n: number = 1"), "workflow_input_invalid", /flow\.js:2:\d+: .*TypeScript/],
    [
      ultracode(`await agent("paid")\nawait agent("x", { schema: { type: "strng" } })`),
      "workflow_input_invalid",
      /flow\.js:3:7: /,
    ],
  ];
  for (const [source, reason, message] of cases) {
    writeFiles(world.project, { "flow.js": source });
    for (const mode of [[], ["--validate"], ["--dry-run"]]) {
      const { code, json, stderr } = await world.cli("run", ACCEPT, "flow.js", ...mode);
      assert.deepEqual([code, json.failure.reason], [1, reason]);
      assert.match(stderr, message);
    }
  }
  assert.deepEqual(world.model.requests, []);
});

Deno.test("run is gated by the guide; help and version are not", async () => {
  await using world = await createWorld();
  const guide = readFileSync(join(REPOSITORY, "ULTRACODE_INSTALL.md"), "utf8");
  for (const flags of [[], ["--accept-llm-guide=v2"]]) {
    const { code, stdout, stderr } = await world.cli("run", ...ONE_AGENT, ...flags);
    assert.deepEqual([code, stdout], [1, guide]);
    assert.match(stderr, /--accept-llm-guide=v1/);
  }
  assert.equal((await world.cli("--llm-guide")).stdout, guide);
  assert.match(
    (await world.cli("run", "--bogus", "--help")).stdout,
    /^Usage: ultracode-for-codex run .*--agent-concurrency/s,
  );
  assert.match((await world.cli("worktrees", "--help")).stdout, /worktrees apply/);
  assert.match((await world.cli("stauts")).stderr, /Did you mean status\?/);

  const { version } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
  assert.equal((await world.cli("--version")).stdout, `ultracode-for-codex ${version}\n`);
  const fromSource = execFileSync(process.execPath, ["run", "-A", "cli.ts", "--version"], {
    cwd: REPOSITORY,
    encoding: "utf8",
  });
  assert.equal(fromSource, `ultracode-for-codex ${version}\n`);
});

Deno.test("args are any JSON value, from files as people save them", async () => {
  await using world = await createWorld();
  writeFiles(world.project, {
    "echo.js": `\ufeff// A comment\r\n${portable("return [typeof args, args]").replace("\n", "\r\n")}`,
    "args.json": `\ufeff{\r\n"b": "\u2028", "a": 1}\r\n\r\n`,
  });
  assert.deepEqual((await world.run("echo.js")).json, ["undefined", null]);
  assert.deepEqual((await world.run("echo.js", "--args", "null")).json, ["object", null]);
  assert.deepEqual((await world.run("echo.js", "--args", '"text"')).json, ["string", "text"]);
  assert.deepEqual((await world.run("echo.js", "--args-file", "args.json")).json, ["object", { b: "\u2028", a: 1 }]);
  const inProject = ["--execution", "attached", "--cwd", world.project, "echo.js", "--args-file", "args.json"];
  assert.equal((await world.start(["run", ACCEPT, ...inProject], { cwd: world.home }).done).json[1].a, 1);
});

Deno.test("the user's settings overlay the packaged ones, and a flag beats both", async () => {
  await using world = await createWorld();
  const script = ["run", ACCEPT, "--script", ultracode("return budget.agentConcurrency")];
  const save = (text) => writeFiles(world.stateRoot, { "settings.json": text });
  save(`\ufeff// Mine\r\n{ "workflow": { "executionMode": "Attached", "agentConcurrency": 3, }, }`);
  writeFiles(world.project, { "settings.json": `{ "workflow": { "agentConcurrency": 9 } }` });
  assert.equal((await world.cli(...script)).json, 3);
  assert.equal((await world.cli(...script, "--agent-concurrency", "auto")).json, 16);

  for (
    const [text, message] of [
      [`{ "workflow": { "retryLimt": 1 } }`, /workflow has no setting "retryLimt"\. Did you mean retryLimit\?/],
      [`{ "workflow": { "retryLimit": "many" } }`, /settings\.json: workflow\.retryLimit must be a whole number/],
      [`{\n  "workflow" {} }`, /settings\.json:2:14: not valid JSON: colon expected/],
    ]
  ) {
    save(text);
    const { code, stderr } = await world.cli(...script);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

Deno.test("--validate reports call sites and warnings, and --strict fails on them", async () => {
  await using world = await createWorld();
  const script = `export const meta = { name: "check", description: "d", phases: [{ title: "Scan" }] }
    phase("Scna"); await agent("a", { schema: { type: "string" } }); await agent(promt); await workflow("batch")`;
  const { code, json } = await world.cli(
    "run",
    ACCEPT,
    "--validate",
    "--script",
    script,
    "--budget",
    "1.5m",
    "--nested-workflows",
    "disabled",
  );
  const { kind, status, dialect, agentCallSites, schemaCallSites, keyedCallSites, warnings, obstacles } = json;
  assert.deepEqual([code, kind, status, dialect], [0, "ultracode.workflow.validate", "valid", "portable"]);
  assert.deepEqual([agentCallSites, schemaCallSites, keyedCallSites], [2, 1, 0]);
  assert.match(warnings.join("\n"), /Scna/);
  assert.match(warnings.join("\n"), /promt/);
  assert.match(obstacles[0], /--nested-workflows enabled/);

  const strict = await world.cli("run", ACCEPT, "--validate", "--strict", "--plain", "--script", script);
  assert.equal(strict.code, 1);
  assert.match(strict.stdout, /^\[validate\] check is invalid/);
  assert.equal((await world.cli("run", ACCEPT, "--validate", "--resume-from-run-id", "run_1")).code, 1);
});

Deno.test("--dry-run counts agents by phase and shows a crash, with no Codex and nothing stored", async () => {
  await using world = await createWorld();
  const dry = (...flags) => world.cli("run", ACCEPT, "--dry-run", "--command", "/nowhere/codex", ...flags);
  const { code, json } = await dry(join(REPOSITORY, "tests/fixtures/scripts/skeleton.js"));
  assert.deepEqual([code, json.kind, json.dryRun, json.status], [0, "ultracode.workflow.dry_run", true, "finished"]);
  assert.deepEqual(json.phases, [{ title: "Scan", agentCount: 1 }, { title: "Fix", agentCount: 2 }]);
  assert.ok(!("result" in json) && !("runId" in json));

  const crashed = await dry(
    "--script",
    portable(`const { a } = await agent("x", { schema: { type: "object" } })\na.b.c`),
  );
  assert.deepEqual([crashed.code, crashed.json.status], [1, "crashed"]);
  assert.match(crashed.json.crash.error, /^<inline>:3:/);
  const swallowed = await dry("--script", portable(`return pipeline([1], () => agent("x"), (answer) => answer.a.b)`));
  assert.deepEqual([swallowed.code, swallowed.json.problems.length], [1, 1]);

  const patient = portable(`
    const hour = () => new Promise((resolve) => setTimeout(resolve, 3600e3, "timer"))
    log(await Promise.race([hour(), agent("x", { schema: { const: "agent" } })])); await hour()
    while (budget.remaining() > budget.total / 2) await agent("more")`);
  const timed = await dry("--script", patient, "--budget", "30");
  assert.deepEqual([timed.json.status, timed.json.logs, timed.json.agentCount], ["finished", ["agent"], 500]);
  assert.deepEqual([world.model.requests, existsSync(world.stateRoot)], [[], false]);
});

Deno.test("setup says whether agents could run", async () => {
  await using world = await createWorld();
  const { code, json } = await world.cli("doctor");
  assert.deepEqual([code, json.kind, json.version, json.ready], [0, "ultracode.setup", 2, true]);
  assert.deepEqual([json.codex.appServerReachable, json.model.reasoningEffortSupported], [true, true]);
  const missing = await world.cli("setup", "--plain", "--command", "/nowhere/codex");
  assert.equal(missing.code, 1);
  assert.match(missing.stdout, /^\[setup\] not ready: /m);
  assert.deepEqual(world.model.requests, []);
});

Deno.test("a refused launch prints the same failure record whatever the form of its progress", async () => {
  await using world = await createWorld();
  const script = ["--script", ultracode("return Math.random()")];
  const { stdout, json } = await world.run(...script);
  assert.equal(json.failure.reason, "workflow_script_nondeterministic");
  assert.equal((await world.run(...script, "--progress", "plain")).stdout, stdout);
  assert.equal((await world.run(...script, "--validate", "--plain")).stdout, "");
});
