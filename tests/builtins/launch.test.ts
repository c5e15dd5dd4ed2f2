import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { ACCEPT, ultracode } from "../support/world.ts";
import { manyFiles, places, reviewWorld } from "./reviewer.ts";

const WRITE = ["--agent-file-write", "workspace"];
const NESTED = ["--nested-workflows", "enabled"];
const named = (name: string, args: unknown) => ["--name", name, "--args", JSON.stringify(args)];

const BAD_ARGS: [name: string, args: unknown, message: RegExp][] = [
  ["code-review", { diffBase: "main" }, /no argument "diffBase"\. Did you mean diffBaseRef\?/],
  ["code-review", { Level: "high" }, /Did you mean level\?/],
  ["code-review", { level: "max" }, /must be "high" or "xhigh"; got "max"/],
  ["code-review", { prompt: " " }, /prompt of code-review must be a string that is not blank/],
  ["code-review", { diffBaseRef: "nowhere" }, /base "nowhere" .* names no commit/],
  ["task", { promt: "x" }, /Did you mean prompt\?/],
  ["task", "x", /args of task must be an object/],
  ["batch", { prompts: ["a", ""] }, /prompts of batch must be an array/],
  ["goal", { criteria: "x" }, /goal needs the argument task/],
  ["goal", { task: "x", criteria: [] }, /criteria of goal must be/],
  ["goal", { task: "x", maxRounds: 1.5 }, /whole number from 1 to 50; got 1.5/],
];

Deno.test("bad args are refused at launch, by --validate and in a nested call, before any spend", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "a\n" });
  const script = ultracode(`const errors = [];
    for (const [name, given] of args) await workflow(name, given).catch((e) => errors.push([e.code, e.message]));
    return errors;`);
  const nested = await world.run("--script", script, "--args", JSON.stringify(BAD_ARGS), ...NESTED, ...WRITE);
  for (const [at, [name, args, message]] of BAD_ARGS.entries()) {
    const launch = ["run", ACCEPT, ...named(name, args), ...WRITE];
    for (const { code, json } of await Promise.all([world.cli(...launch), world.cli(...launch, "--validate")])) {
      assert.deepEqual([code, json.failure.reason], [1, "workflow_input_invalid"]);
      assert.match(json.failure.error, message);
    }
    assert.equal(nested.json[at][0], "workflow_input_invalid");
    assert.match(nested.json[at][1], message);
  }
  assert.deepEqual([world.model.requests, existsSync(join(world.stateRoot, "background"))], [[], false]);
});

Deno.test("a closed gate is reported by --validate, and refused before detaching or nested", async () => {
  await using world = await reviewWorld();
  const review = (...flags: string[]) => world.cli("run", ACCEPT, "--name", "code-review", ...flags);
  assert.match((await review()).json.failure.error, /no change to read/);
  commitFiles(world.project, { README: "x\n" });
  assert.match((await review()).json.failure.error, /no changes\. To review commits, pass diffBaseRef/);

  writeFiles(world.project, { ".env": "A=1\n", "yarn.lock": "x\n" });
  const dropped = [{ path: ".env", rule: "secret" }, { path: "yarn.lock", rule: "lockfile" }];
  const { code, json: { status, evidence: { reason, ...evidence } } } = await review("--validate");
  assert.deepEqual([code, status, evidence], [0, "valid", {
    gated: true,
    allowedFileRefs: 0,
    allowedEvidenceRefs: [],
    dropped,
  }]);
  assert.equal((await review()).json.failure.error, reason);
  assert.match((await review("--validate", "--plain")).stdout, /evidence is gated.*\n.*not read \(secret\): ".env"/);
  const nested = await world.run("--script", ultracode(`return workflow("code-review")`), ...NESTED);
  assert.ok(nested.json.failure.error.endsWith(reason));

  assert.deepEqual((await review("--validate", "--evidence-scope", "all")).json.evidence, {
    gated: false,
    allowedFileRefs: 1,
    allowedEvidenceRefs: ["file:yarn.lock", "diff:unstaged:yarn.lock", "hunk:unstaged:yarn.lock:1"],
    dropped: [dropped[0]],
  });
  assert.deepEqual([world.model.requests, existsSync(join(world.stateRoot, "background"))], [[], false]);
});

Deno.test("a nested review runs, and a resume checks its args and its gate again", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "BUG_a\n" });
  const nested = await world.run("--script", ultracode(`return workflow("code-review", { level: "high" })`), ...NESTED);
  assert.deepEqual(places(nested.json), ["BUG_a a.js:1"]);
  const resume = ["--resume-from-run-id", (await world.review()).runId];
  assert.match((await world.run(...resume, "--args", '{"levle":"high"}')).stderr, /Did you mean level\?/);
  assert.match((await world.run(...resume, "--args", '{"diffBaseRef":"gone"}')).stderr, /names no commit/);
  rmSync(join(world.project, "a.js"));
  const gated = await world.run(...resume);
  assert.deepEqual([gated.code, gated.events], [1, []]);
});

Deno.test("a change too large for the cap on agents is refused before any spend", async () => {
  await using world = await reviewWorld();
  world.change(manyFiles(80, 70_000));
  const message = /it makes 80 shards, and at level xhigh the cap of 1000 agents allows 75\. Pass the level "high"/;
  const validate = (args: object) => world.cli("run", ACCEPT, ...named("code-review", args), "--validate");
  assert.match((await world.review({})).json.failure.error, message);
  assert.match(
    (await world.run("--script", ultracode(`return workflow("code-review")`), ...NESTED)).json.failure.error,
    message,
  );
  assert.match((await validate({})).json.obstacles[0], message);
  assert.deepEqual([(await validate({ level: "high" })).json.obstacles, world.model.requests], [[], []]);
  const raised = await world.cli("run", ACCEPT, ...named("code-review", {}), "--validate", "--max-agents", "2000");
  assert.deepEqual(raised.json.obstacles, []);
  writeFiles(world.project, { "data.csv": "1,2\n".repeat(2_000_000) });
  assert.match((await validate({ level: "high" })).json.obstacles[0], /at least \d+ shards.* allows 100\. Raise --max/);
});

Deno.test("goal is refused without leave to write in the workspace", async () => {
  await using world = await reviewWorld();
  const goal = named("goal", { task: "x" });
  const nested = ["--script", ultracode(`await agent("first"); return workflow("goal", { task: "x" })`), ...NESTED];
  for (const flags of [goal, [...goal, "--agent-file-write", "enabled"], nested]) {
    assert.match((await world.cli("run", ACCEPT, ...flags)).json.failure.error, /needs --agent-file-write workspace/);
  }
  assert.match((await world.run(...goal, "--validate")).json.obstacles[0], /--agent-file-write workspace/);
  assert.deepEqual(world.model.requests, []);
});

Deno.test("every built-in finishes a dry run", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "a\n", "b.js": "b\n" });
  const builtins = { "batch": { prompts: ["a"] }, "code-review": {}, "goal": { task: "x" }, "task": {} };
  for (const [name, args] of Object.entries(builtins)) {
    const { code, json } = await world.run(...named(name, args), ...WRITE, "--dry-run");
    assert.deepEqual([name, code, json.status, json.agentCount > 0], [name, 0, "finished", true]);
  }
  assert.deepEqual(world.model.requests, []);
});
