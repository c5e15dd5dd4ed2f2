import assert from "node:assert/strict";
import { until, writeFiles } from "../support/scratch.ts";
import { createWorld, portable, ultracode } from "../support/world.ts";

const NESTED = ["--nested-workflows", "enabled"];
const child = (verb = "do") =>
  ultracode(
    `return parallel([1, 2, 3].map((n) => agent((n === 2 ? "${verb} " : "do ") + args.name + n, { key: "step" + n })))`,
  );
const PARENT = portable(`return parallel(["a", "b"].map((name) => workflow({ scriptPath: "child.js" }, { name })))`);

Deno.test("a nested fan-out shares the run's concurrency, and a limit of 1 does not deadlock", async () => {
  let [open, most, limit] = [0, 0, 0];
  await using world = await createWorld({
    async script() {
      most = Math.max(most, ++open);
      await until("the limit is reached", () => most >= limit);
      open--;
    },
  });
  writeFiles(world.project, { "child.js": child() });
  for (limit of [1, 2]) {
    const run = await world.run("--script", PARENT, ...NESTED, "--agent-concurrency", String(limit));
    assert.deepEqual([run.json.flat().filter(Boolean).length, most], [6, limit]);
  }
});

Deno.test("nested workflows share the budget, the journal and resume; an edited child re-runs only what changed", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { "child.js": child() });
  const cut = await world.run("--script", PARENT, ...NESTED, "--budget", "40", "--agent-concurrency", "1");
  assert.deepEqual([world.model.requests.length, cut.named("workflow.completed")[0].budgetExhausted], [4, true]);
  assert.match(
    (await world.run("--resume-from-run-id", cut.runId)).stderr,
    /had --nested-workflows enabled\. Pass that again/,
  );

  const whole = await world.run("--resume-from-run-id", cut.runId, ...NESTED, "--budget", "1k");
  assert.deepEqual([whole.json.flat().filter(Boolean).length, world.model.requests.length], [6, 6]);
  writeFiles(world.project, { "child.js": child("redo") });
  await world.run("--resume-from-run-id", whole.runId, ...NESTED);
  assert.deepEqual(world.model.requests.slice(6).map(({ prompt }) => prompt).sort(), ["redo a2", "redo b2"]);
});

Deno.test("an edit to a child re-runs the parent's later calls", async () => {
  await using world = await createWorld();
  const save = (prompt) =>
    writeFiles(world.project, { "child.js": ultracode(`await agent("${prompt}")`).replace("test", prompt) });
  save("old");
  const script = ultracode(`await agent("before"); await workflow({ scriptPath: "child.js" }); await agent("after")`);
  const { runId } = await world.run("--script", script, ...NESTED);
  save("new");
  await world.run("--resume-from-run-id", runId, ...NESTED);
  assert.deepEqual(world.model.requests.slice(3).map(({ prompt }) => prompt), ["new", "after"]);
});

Deno.test("workflow() is gated, one level deep, reviewed, and fails catchably", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { ".codex/workflows/saved.js": ultracode(`return "saved"`), "notes.txt": "private" });
  assert.match(
    (await world.run("--script", PARENT, "--dialect", "ultracode")).stderr,
    /<inline>:2:\d+: workflow\(\) needs --nested-workflows enabled/,
  );
  const literal = await world.run("--script", portable(`await agent("paid"); return workflow("saved")`), ...NESTED);
  assert.deepEqual([literal.json.failure.reason, world.model.requests], ["workflow_permission_denied", []]);

  const calls = [
    ["nowhere"],
    ["saved"],
    ["goal", { task: "t", criteria: "c" }],
    ["batch", { promts: [] }],
    [{ scriptPath: "notes.txt" }],
    [{ script: ultracode("return (") }],
    [{ script: ultracode(`return workflow("batch")`) }],
    [{ script: ultracode(`agent("[[hang]]"); throw new Error("gave up")`) }],
    ["batch", { prompts: ["[[say:nested]]"] }],
  ];
  const script = portable(
    `return Promise.all(args.map((call) => workflow(...call).catch((e) => e.code + ": " + e.message)))`,
  );
  const { json } = await world.run("--script", script, "--args", JSON.stringify(calls), ...NESTED);
  [
    /^workflow_input_invalid: .*no workflow named/,
    /^workflow_permission_denied: .*--permission allow/,
    /--agent-file-write workspace/,
    /Did you mean prompts\?/,
    /must name a \.js or \.mjs file/,
    /^workflow_input_invalid: .*<inline>:2:/,
    /one level deep/,
    /^workflow_failed: .*gave up/,
  ].forEach((pattern, index) => assert.match(json[index], pattern));
  assert.deepEqual(json.at(-1), ["nested"]);
});
