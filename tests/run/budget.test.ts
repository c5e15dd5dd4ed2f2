import assert from "node:assert/strict";
import { until } from "../support/scratch.ts";
import { createWorld, portable, ultracode } from "../support/world.ts";

Deno.test("a budget of 30 at 10 tokens an agent runs exactly three, says so, and spans resumes", async () => {
  await using world = await createWorld();
  const script = portable(`return parallel(Array.from({ length: 8 }, (_, i) => () => agent("item " + i)))`);
  const first = await world.run("--script", script, "--budget", "30", "--agent-concurrency", "1");
  assert.deepEqual([first.json.filter(Boolean).length, world.model.requests.length], [3, 3]);
  const { partial, budgetExhausted, budgetSpent, summary } = first.named("workflow.completed")[0];
  assert.deepEqual([partial, budgetExhausted, budgetSpent], [true, true, 30]);
  assert.match(summary, /the budget cut it short/);

  const same = await world.run("--resume-from-run-id", first.runId);
  assert.deepEqual([same.named("workflow.completed")[0].budgetExhausted, world.model.requests.length], [true, 3]);
  const more = await world.run("--resume-from-run-id", same.runId, "--budget", "0.05k", "--agent-concurrency", "1");
  assert.deepEqual([more.json.filter(Boolean).length, world.model.requests.length], [5, 5]);
});

Deno.test("past the budget agent() throws in both dialects, and repairs count", async () => {
  await using world = await createWorld();
  const script = portable(
    `await agent("[[say:wrong]]", { schema: { const: 1 } }); log(budget.spent()); await agent("next")`,
  );
  const run = await world.run("--script", script, "--budget", "40");
  assert.deepEqual([run.named("workflow.log")[0].message, run.json.failure.reason], ["40", "workflow_input_invalid"]);
  assert.match(run.json.failure.error, /budget is exhausted: 40 of 40/);
});

Deno.test("a running agent is interrupted past 1.25 times the budget, but an answer that is in is kept", async () => {
  await using world = await createWorld();
  const endless = await world.run("--script", ultracode(`await agent("[[run:true]] [[turns:500]]")`), "--budget", "40");
  assert.match(endless.json.failure.error, /budget is exhausted/);
  assert.ok(
    world.model.requests.length >= 6 && world.model.requests.length <= 8,
    `${world.model.requests.length} requests`,
  );
  assert.equal((await world.run("--script", ultracode(`return agent("[[say:kept]]")`), "--budget", "1")).json, "kept");
});

Deno.test("a loop on budget.remaining() takes the same path after a crash, and after a retry", async () => {
  let trouble = { kind: "hang" };
  await using world = await createWorld({ script: ({ prompt }) => prompt === "80 left" ? trouble : undefined });
  const flags = [
    "--budget",
    "100",
    "--script",
    portable(`
    const seen = []
    while (budget.remaining() > 50) seen.push([budget.remaining(), await agent(budget.remaining() + " left", { label: "x" }) !== null])
    return seen`),
  ];
  const killed = world.startRun(...flags);
  await until("the third is sent", () => world.model.requests.length === 3);
  await world.killAll();
  trouble = undefined;
  const resumed = await world.run("--resume-from-run-id", (await killed.done).runId);
  assert.deepEqual(resumed.json, [100, 90, 80, 70, 60].map((left) => [left, true]));
  assert.equal(world.model.requests.length, 6);

  const loop = portable(`
    const answers = []
    while (budget.remaining() > 60) answers.push(await agent(answers.length === 1 ? "[[flagged:1]]" : "item " + answers.length))
    return answers.map(Boolean)`);
  const holed = await world.run("--script", loop, "--budget", "100");
  assert.deepEqual(holed.json, [true, false, true, true, true]);
  assert.deepEqual((await world.run("--resume-from-run-id", holed.runId)).json, Array(5).fill(true));
  assert.equal(world.model.requests.length, 12);
});
