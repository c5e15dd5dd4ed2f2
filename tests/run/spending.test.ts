import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/scratch.ts";
import { createWorld, portable, ultracode } from "../support/world.ts";

const fanOut = (count, marker = "") =>
  portable(`return parallel(Array.from({ length: ${count} }, (_, i) => () => agent("item " + i + " ${marker}")))`);
const ONE_AT_A_TIME = ["--agent-concurrency", "1"];

Deno.test("--max-tokens counts uncached input and output, stops the run, and holds until it is raised", async () => {
  const usage = { input_tokens: 1000, input_tokens_details: { cached_tokens: 910 } };
  await using world = await createWorld({ script: () => ({ kind: "say", text: "done", usage }) });
  const first = await world.run("--script", fanOut(6), "--max-tokens", "300", ...ONE_AT_A_TIME);
  const { reason, error, agentsCompleted } = first.json.failure;
  assert.deepEqual([first.code, reason, agentsCompleted, world.model.requests.length], [
    1,
    "workflow_token_limit",
    3,
    3,
  ]);
  assert.match(error, /spent 300 .* limit is 300\. Resume with a higher --max-tokens/);

  const same = await world.run("--resume-from-run-id", first.runId);
  assert.deepEqual([same.json.failure.reason, world.model.requests.length], ["workflow_token_limit", 3]);
  // The last agent reaches the limit, and nothing is left to stop.
  const more = await world.run("--resume-from-run-id", first.runId, "--max-tokens", "600", ...ONE_AT_A_TIME);
  assert.deepEqual([more.code, more.json.filter(Boolean).length, world.model.requests.length], [0, 6, 6]);
});

Deno.test("past 1.25 times --max-tokens a running agent is interrupted, and a resume carries it on", async () => {
  await using world = await createWorld();
  world.writeSettings({ workflow: { maxTokens: "0.4k" } });
  const first = await world.run(
    "--script",
    ultracode(`return agent("[[js:text(Math.random())]] [[turns:12]] [[say:end]]")`),
  );
  assert.equal(first.json.failure.reason, "workflow_token_limit");
  assert.ok(world.model.requests.length <= 6, `${world.model.requests.length} requests`);
  assert.equal((await world.run("--resume-from-run-id", first.runId, "--max-tokens", "none")).json, "end");
  assert.ok(world.model.requests.length <= 15, `${world.model.requests.length} requests`);
});

Deno.test("a limit that cannot be metered stops the run, and keeps the answers that have come", async () => {
  await using world = await createWorld({
    script: ({ prompt }) => ({
      ...prompt.includes("loop") ? { kind: "js", code: "text(Math.random())" } : { kind: "say", text: "done" },
      usage: null,
    }),
  });
  for (const flag of ["--max-tokens", "--budget"]) {
    world.model.requests.length = 0;
    const first = await world.run("--script", fanOut(3), flag, "1m", ...ONE_AT_A_TIME);
    assert.deepEqual([first.json.failure.reason, world.model.requests.length], ["workflow_limit_unmetered", 1]);
    assert.match(first.json.failure.error, new RegExp(`reports no usage.*resume with ${flag} none`));
    const rest = await world.run("--resume-from-run-id", first.runId, flag, "none");
    assert.deepEqual([rest.json, world.model.requests.length], [["done", "done", "done"], 3]);
    assert.match((await world.cli("status", "--plain")).stdout, /Cost of all attempts.*: 3 responses of unknown cost/);
  }
  const looping = await world.run("--script", fanOut(1, "loop"), "--max-tokens", "1m");
  assert.equal(looping.json.failure.reason, "workflow_limit_unmetered");
});

for (const transport of ["websocket", "http"] as const) {
  Deno.test(`--max-quota is a usage limit, and the views show how far the plan moved (${transport})`, async () => {
    const plan = { usedPercent: 50, resetsAt: Date.parse("2037-01-01T05:00Z") };
    await using world = await createWorld({
      transport,
      quota: () => ({ ...plan }),
      script: () => void (plan.usedPercent += 10),
    });
    const limits = ["--max-quota", "80", "--on-usage-limit", "fail", ...ONE_AT_A_TIME];
    const first = await world.run("--script", fanOut(5), ...limits);
    assert.deepEqual([first.json.failure.reason, world.model.requests.length], ["workflow_usage_limit", 3]);
    assert.match(first.json.failure.error, /after 2037-01-01T05:00.* 5-hour window is 80% used, and --max-quota is 80/);
    const line = /Plan: 5-hour window 80% used \(\+30 during this run\), resets 2037-01-01 05:00 UTC/;
    assert.match((await world.cli("status", "--plain")).stdout, line);
    await world.cli("report", first.runId, "--output-path", join(world.root, "report.html"));
    assert.match(readFileSync(join(world.root, "report.html"), "utf8"), line);

    // The cap is inherited, and costs no request to check.
    plan.usedPercent = 90;
    const waiting = world.startRun("--resume-from-run-id", first.runId, ...ONE_AT_A_TIME);
    await until("it waits", () => waiting.output.named("workflow.limit.waiting").length);
    await world.cli("cancel", first.runId);
    await waiting.done;
    assert.equal(world.model.requests.length, 3);

    Object.assign(plan, { usedPercent: 0, resetsAt: plan.resetsAt + 18e6 });
    const rest = await world.run("--resume-from-run-id", first.runId, ...ONE_AT_A_TIME);
    assert.deepEqual([rest.json.filter(Boolean).length, world.model.requests.length], [5, 5]);
    assert.equal(rest.named("workflow.completed")[0].quota[0].movedPercent, 50);
  });
}

Deno.test("at --max-quota a running agent waits between two requests, and goes on after the reset", async () => {
  const plan = { usedPercent: 70, resetsAt: Date.now() + 3_600_000 };
  let hasReset = false;
  await using world = await createWorld({
    quota: () => hasReset ? { usedPercent: 1, resetsAt: plan.resetsAt + 18e6 } : { ...plan },
    script: () => void (plan.usedPercent += 5),
  });
  const script = ultracode(`return agent("[[js:text(Math.random())]] [[turns:8]] [[say:end]]")`);
  const first = await world.run("--script", script, "--max-quota", "80", "--on-usage-limit", "fail");
  assert.equal(first.json.failure.reason, "workflow_usage_limit");
  assert.ok(world.model.requests.length <= 4, `${world.model.requests.length} requests`);
  hasReset = true;
  assert.equal((await world.run("--resume-from-run-id", first.runId)).json, "end");
  assert.ok(world.model.requests.length <= 10, `${world.model.requests.length} requests`);
});

Deno.test("--max-quota on an account with no plan is refused before any spend", async () => {
  await using world = await createWorld({ account: "key" });
  const { failure } = (await world.run("--script", fanOut(2), "--max-quota", "80%")).json;
  assert.deepEqual([failure.reason, world.model.requests.length], ["workflow_limit_unmetered", 0]);
});

Deno.test("the cost of all attempts is given by model, phase and kind of token", async () => {
  const usage = {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 600, cache_write_tokens: 300 },
    output_tokens: 50,
    output_tokens_details: { reasoning_tokens: 30 },
  };
  await using world = await createWorld({
    script: ({ prompt, attempt }) =>
      prompt === "b" && attempt === 1 ? { kind: "drop" } : { kind: "say", text: "done", usage },
  });
  const script = ultracode(`
    phase("One"); await agent("a");
    if (!args.goesOn) throw new Error("stop");
    phase("Two"); await agent("b", { model: "gpt-5.5" }); await agent("c")`);
  const first = await world.run("--script", script, "--args", "{}", "--model", "gpt-6-sol");
  const second = await world.run("--resume-from-run-id", first.runId, "--args", '{"goesOn":true}', "--plain");
  const times = (n, unknownResponses = 0) => (
    { uncached: 100 * n, cacheWritten: 300 * n, cached: 600 * n, output: 20 * n, reasoning: 30 * n, unknownResponses }
  );
  const { cost } = (await world.cli("status", first.runId)).json;
  assert.deepEqual(cost.total, times(1));
  const [run] = (await world.cli("runs")).json.runs;
  assert.deepEqual(run.cost, {
    total: times(3, 1),
    byModel: [{ provider: null, model: "gpt-6-sol", ...times(2) }, {
      provider: null,
      model: "gpt-5.5",
      ...times(1, 1),
    }],
    byPhase: [{ phase: "One", ...times(1) }, { phase: "Two", ...times(2, 1) }],
  });
  const line = /Cost of all attempts: 300 uncached, 900 cache-written, 1.8k cached, 60 output, 90 reasoning tokens/;
  for (const text of [second.stderr, (await world.cli("runs", "--plain")).stdout]) assert.match(text, line);
  assert.match(second.stderr, /Cost of model gpt-5.5: 100 uncached/);
});

Deno.test("the variable that makes Codex log its retries reaches no command", async () => {
  await using world = await createWorld();
  const script = ultracode(
    `return [await agent("[[run:echo \\"<$RUST_LOG>\\"]]"), (await exec("echo \\"<$RUST_LOG>\\"")).stdout]`,
  );
  for (const said of (await world.run("--script", script)).json) assert.match(said, /<>/);
});
