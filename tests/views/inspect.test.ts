import assert from "node:assert/strict";
import { until } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable } from "../support/world.ts";

Deno.test("inspect tells an agent's whole story, also once it is reused", async () => {
  const story = [
    { kind: "run", command: "echo '[answer] forged'; printf '\\033[2J'" },
    { kind: "http", status: 429 },
    { kind: "say", text: "not JSON" },
    { kind: "say", text: '{"n":7}' },
  ];
  await using world = await createWorld({ script: ({ prompt }) => prompt.includes("[[") ? undefined : story.shift() });
  world.writeSettings({ workflow: { retryDelayMs: 1 } });
  const script = portable(`
    phase("Count")
    const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] }
    await agent("Count.\\n" + "long ".repeat(5000), { label: "counter", schema })
    return parallel([() => agent("[[http:400]]", { label: "twin" }), () => agent("[[big:40000]]", { label: "twin" })])`);
  const { runId } = await world.run("--script", script);

  const { json: first } = await world.cli("inspect", runId, "counter");
  assert.equal(first.prompt, `Count.\n${"long ".repeat(5000)}`);
  assert.deepEqual(
    [first.agentId, first.phase, first.status, first.cached, first.answer, first.error, first.tokens],
    ["agent_1", "Count", "completed", false, { n: 7 }, null, 330],
  );
  assert.deepEqual(first.toolCalls.map(({ step, ok, output }) => [step, ok, output]), [
    [1, true, "[answer] forged\n\x1b[2J"],
  ]);
  assert.deepEqual(first.retries.map(({ step }) => step), [2]);
  assert.deepEqual(first.repairs.map(({ step, answer }) => [step, answer]), [[3, "not JSON"]]);

  const { stdout } = await world.cli("inspect", runId.slice(4, 12), "1", "--plain");
  assert.equal(stdout.match(/^\[\w+]/gm).join(""), "[agent][agent][agent][prompt][tool][retry][repair][answer]");
  assert.ok(stdout.includes("    [answer] forged\n    \\u001b[2J\n"));
  const { json: failed } = await world.cli("inspect", runId, "agent_2");
  assert.deepEqual([failed.status, failed.reason, "answer" in failed], ["failed", "workflow_agent_terminal", false]);
  assert.match(failed.error, /scripted 400/);

  const { jobId } = (await world.cli("run", ACCEPT, "--resume-from-run-id", runId)).json;
  await world.cli("wait", jobId);
  const { json: reused } = await world.cli("inspect", jobId, "counter");
  assert.deepEqual([reused.cached, reused.tokens, reused.runId === runId], [true, 0, false]);
  for (const field of ["prompt", "toolCalls", "repairs", "retries", "answer", "usage"]) {
    assert.deepEqual(reused[field], first[field]);
  }
  assert.equal((await world.cli("inspect", jobId.slice(4, 12), "3")).json.answer, "x".repeat(40_000));

  const refusals = [
    [runId, "twin", /2 agents have the label "twin"; give an id: agent_2, agent_3\./],
    [runId, "countr", /Did you mean counter\?/],
    [runId, "4", /has no agent "4"\. It has called 3 agents/],
    ["run_0000000", "1", /There is no run/],
  ] as const;
  for (const [run, agent, message] of refusals) {
    const refusal = await world.cli("inspect", run, agent);
    assert.deepEqual([refusal.code, refusal.stdout], [1, ""]);
    assert.match(refusal.stderr, message);
  }
});

Deno.test("inspect and report work while a run goes on, and after it was killed", async () => {
  await using world = await createWorld({
    script: ({ outputs }) => outputs.length ? { kind: "hang" } : { kind: "run", command: "echo so far" },
  });
  const run = world.startRun(
    "--script",
    portable(`await parallel([agent("a"), agent("b")])`),
    "--agent-concurrency",
    "1",
  );
  await until("the tool call is done", () => world.model.requests.length === 2);
  const { runId } = run.output;
  const standing = async () => {
    const calls = [["inspect", runId, "1"], ["inspect", runId, "2"], ["report", runId]];
    const [a, b, report] = (await Promise.all(calls.map((args) => world.cli(...args)))).map(({ json }) => json);
    return [a.status, a.toolCalls[0]?.output, b.status, report.status, report.partial];
  };
  await until("it is recorded", async () => (await standing())[1]);
  assert.deepEqual(await standing(), ["running", "so far\n", "queued", "running", true]);
  await world.killAll();
  await run.done;
  assert.deepEqual(await standing(), ["interrupted", "so far\n", "interrupted", "interrupted", true]);
});
