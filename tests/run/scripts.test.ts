import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { until, writeFiles } from "../support/scratch.ts";
import { createWorld, jsonLines, portable, REPOSITORY, ultracode } from "../support/world.ts";

const fixture = (name) => join(REPOSITORY, "tests/fixtures/scripts", name);

Deno.test("the Agent Script skeleton runs as written, with its events in order and a chained journal", async () => {
  await using world = await createWorld();
  const run = await world.run(fixture("skeleton.js"));
  assert.deepEqual([run.code, run.json], [0, { fixed: 2, of: 2 }]);
  assert.deepEqual(run.events.map(({ event }) => event.slice("workflow.".length)), [
    "started",
    ...["phase.started", "agent.started", "agent.completed"],
    ...["phase.started", "agent.started", "agent.started", "agent.completed", "agent.completed", "log"],
    ...["completed", "summary.ready", "review.recommended"],
  ]);
  assert.equal(run.events.length, run.stderr.split("\n").length - 1, "stderr holds events alone");
  const [started] = run.events;
  assert.ok(run.events.every(({ runId, taskId }) => runId === started.runId && taskId === started.taskId));
  assert.equal(started.dialect, "portable");
  assert.equal(run.named("workflow.phase.started")[1].detail, "one agent per flaky test");
  const { agentCount, tokens, partial, resultPath } = run.named("workflow.completed")[0];
  assert.deepEqual({ agentCount, tokens, partial }, { agentCount: 3, tokens: 330, partial: false });
  assert.equal(readFileSync(resultPath, "utf8"), run.stdout);

  const journal = jsonLines(readFileSync(join(started.runDirectory, "journal.jsonl"), "utf8"));
  assert.deepEqual([journal[0].kind, journal.at(-1).kind], ["workflow.run.started", "workflow.run.completed"]);
  journal.forEach((entry, index) => assert.equal(entry.previousEntryHash, journal[index - 1]?.entryHash ?? null));
  assert.deepEqual(world.processes(), []);
});

Deno.test("the Agent Script loop runs as written", async () => {
  await using world = await createWorld({
    script: ({ schema, prompt }) => ({
      kind: "say",
      text: schema
        ? JSON.stringify({ pass: prompt.includes("second"), issues: ["too short"] })
        : prompt.includes("too short")
        ? "second"
        : "first",
    }),
  });
  const run = await world.run("--script-file", fixture("loop.js"));
  assert.deepEqual(run.json, { draft: "second", verdict: { pass: true, issues: ["too short"] } });
  assert.deepEqual(run.named("workflow.summary.ready")[0].phasesSummary.map(({ title }) => title), [
    "Round 1",
    "Round 2",
  ]);
});

Deno.test("a keyed script catches a failed agent, and the run still says that it failed", async () => {
  await using world = await createWorld();
  const script = ultracode(`
    const good = await agent("[[say:fine]]", { key: "good" })
    let code, repeated
    try { await agent("[[http:400]]", { key: "bad", label: "doomed" }) } catch (error) { code = error.code }
    try { await agent("again", { key: "good" }) } catch (error) { repeated = error.code }
    return { good, code, repeated, args }`);
  const run = await world.run("--script", script);
  assert.deepEqual(run.json, {
    good: "fine",
    code: "workflow_agent_terminal",
    repeated: "workflow_input_invalid",
    args: {},
  });
  const { partial, failedAgentCount, failedAgents: [{ label, reason }] } = run.named("workflow.completed")[0];
  assert.deepEqual([partial, failedAgentCount, label, reason], [true, 1, "doomed", "workflow_agent_terminal"]);

  const plain = await world.run("--script", script, "--progress", "plain");
  assert.match(plain.stderr, /^\[workflow\] Completed in part: 1 agent failed/m);
  assert.match(plain.stderr, /^\[iterate\] .*--resume-from-run-id run_.* --script-path .*script\.js$/m);
  assert.equal(plain.stdout, run.stdout);
});

Deno.test("a portable script gets null for a failed agent, and fails for that reason if it trips over it", async () => {
  await using world = await createWorld();
  const failing = `const answer = await agent("[[http:400]]");`;
  assert.deepEqual((await world.run("--script", portable(`${failing} return { answer }`))).json, { answer: null });
  for (const ending of ["return answer", "return answer.length"]) {
    const run = await world.run("--script", portable(`${failing} ${ending}`));
    assert.deepEqual([run.code, run.json.failure.reason], [1, "workflow_agent_terminal"]);
    assert.deepEqual(run.events.slice(-2).map(({ event }) => event), ["workflow.failed", "workflow.terminal_failure"]);
  }
  const thrown = await world.run("--script", portable(`${failing} return { answer }`), "--dialect", "ultracode");
  assert.match(thrown.json.failure.error, /^<inline>:2:\d+: scripted 400$/);
});

Deno.test("any schema works against a model that enforces strict mode", async () => {
  await using world = await createWorld();
  const schemas = {
    optional: { type: "object", properties: { a: { type: "integer" }, b: { type: "string" } }, required: ["a"] },
    array: { type: "array", items: { enum: ["x", "y"] } },
    oneOf: { oneOf: [{ type: "integer", minimum: 7 }, { type: "string" }] },
    ref: {
      type: "object",
      properties: { leaf: { $ref: "#/$defs/leaf" } },
      required: ["leaf"],
      $defs: { leaf: { type: "boolean" } },
    },
    free: { type: "object" },
  };
  const script = ultracode(`
    const omitted = await agent('[[say:{"a":1,"b":null}]]', { schema: args.optional })
    return [omitted, ...await Promise.all(Object.entries(args).map(([name, schema]) => agent(name, { schema })))]`);
  const run = await world.run("--script", script, "--args", JSON.stringify(schemas));
  const [omitted, optional, array, oneOf, ref, free] = run.json;
  assert.deepEqual([omitted, optional.a, array, oneOf, ref], [{ a: 1 }, 1, ["x", "x"], 7, { leaf: true }]);
  assert.equal(Object.getPrototypeOf(free), Object.prototype);
  assert.deepEqual(world.model.requests.map(({ outcome }) => outcome), Array(6).fill("answered"));
});

Deno.test("an invalid answer gets three repair turns, and a progress message is never the answer", async () => {
  await using world = await createWorld({
    script: ({ prompt }) =>
      prompt === "chatty" ? { kind: "say", text: '{"n":2}', sideMessages: ['{"n":1}'] } : undefined,
  });
  const run = await world.run(
    "--script",
    ultracode(`
    const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false }
    return parallel(["[[say:never]]", "[[once:at first]]", "chatty"].map((prompt) => () => agent(prompt, { schema })))`),
  );
  assert.deepEqual(run.json, [null, { n: 1 }, { n: 2 }]);
  assert.equal(world.model.requests.filter(({ prompt }) => prompt === "[[say:never]]").length, 4);
  assert.equal(run.named("workflow.agent.failed")[0].reason, "workflow_structured_output_failed");
  assert.equal(run.named("workflow.agent.completed").find(({ agentIndex }) => agentIndex === 1).repairs, 1);
  assert.equal(run.named("workflow.item.dropped")[0].index, 0);
});

Deno.test("a script that throws, hoards, waits on nothing or passes a cap fails clearly and spends nothing", async () => {
  await using world = await createWorld();
  const cases = [
    [`throw new Error("boom")`, "workflow_failed", /^<inline>:2:\d+: .*boom/],
    [`await new Promise(() => {})`, "workflow_failed", /never/],
    [`const all = []; while (true) all.push(new ArrayBuffer(1 << 24))`, "workflow_failed", /memory/],
    [`agent.constructor.constructor("return process")()`, "workflow_script_nondeterministic", /:2:/],
    [
      `setTimeout(() => { throw new Error("late") }); await new Promise(() => {})`,
      "workflow_timer_callback_failed",
      /late/,
    ],
    [
      `await parallel(Array.from({ length: 1001 }, (_, i) => () => agent("item " + i)))`,
      "workflow_input_invalid",
      /1000/,
    ],
  ];
  for (const [body, reason, message] of cases) {
    const { code, json: { kind, failure } } = await world.run("--script", ultracode(body));
    assert.deepEqual([code, kind, failure.reason], [1, "ultracode.workflow.failure", reason], body);
    assert.match(failure.error, message);
  }
  assert.deepEqual(world.model.requests, []);
});

Deno.test("unawaited agents are waited for, and a pending timer holds nothing up", async () => {
  await using world = await createWorld();
  const run = await world.run(
    "--script",
    ultracode(`agent("stray").then(() => log("seen")); setTimeout(() => {}, 1e9)`),
  );
  assert.deepEqual([run.json, run.named("workflow.log")[0].message], [null, "seen"]);
});

Deno.test("an agent can grep the project and cannot write to it, and config.toml is untouched", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { "notes.txt": "the needle is here\n" });
  const config = readFileSync(join(world.codexHome, "config.toml"));
  const prompts = ["[[run:grep -r needle .]]", "[[run:echo gone > notes.txt]]"];
  const run = await world.run("--name", "batch", "--args", JSON.stringify({ prompts }));
  assert.match(run.json[0], /notes\.txt:the needle is here/);
  assert.equal(readFileSync(join(world.project, "notes.txt"), "utf8"), "the needle is here\n");
  const { toolCalls, partial, refusedWrites } = run.named("workflow.completed")[0];
  assert.deepEqual([toolCalls, partial], [2, true]);
  assert.deepEqual(refusedWrites, { count: 1, agents: ["batch:2"], allowWith: "--agent-file-write workspace" });
  assert.deepEqual(readFileSync(join(world.codexHome, "config.toml")), config);
});

Deno.test("options choose the model and effort, and tiers follow the settings", async () => {
  const sent = {};
  await using world = await createWorld({
    script: ({ prompt, body }) =>
      void (sent[prompt] = [body.model, body.reasoning.effort, body.text.verbosity].join(" ")),
  });
  world.writeSettings({ codex: { tiers: { opus: { model: "gpt-6.2-sol" } } } });
  const script = portable(`
    await agent("plain"); await agent("haiku", { model: "haiku" }); await agent("opus", { model: "claude-opus-5" })
    return agent("moved", { model: "gpt-5.5", effort: "max" })`);
  const run = await world.run(
    "--script",
    script,
    "--model",
    "gpt-6-sol",
    "--reasoning-effort",
    "high",
    "--verbosity",
    "low",
  );
  assert.deepEqual(sent, {
    plain: "gpt-6-sol high low",
    haiku: "gpt-6-sol low low",
    opus: "gpt-6.2-sol high low",
    moved: "gpt-5.5 xhigh low",
  });
  assert.match(run.named("workflow.notice").at(-1).message, /xhigh/);

  const refused = await world.run("--script", script, "--model", "gpt-5.5", "--reasoning-effort", "max");
  assert.deepEqual([refused.json.failure.reason, refused.json.failure.runId], ["workflow_input_invalid", null]);
  assert.equal(world.model.requests.length, 4);
});

Deno.test("no more agents run at once than --agent-concurrency allows", async () => {
  let [open, most] = [0, 0];
  await using world = await createWorld({
    async script() {
      most = Math.max(most, ++open);
      await until("three are open", () => most >= 3);
      open--;
    },
  });
  const prompts = Array.from({ length: 9 }, (_, index) => `item ${index}`);
  const run = await world.run("--name", "batch", "--args", JSON.stringify({ prompts }), "--agent-concurrency", "3");
  assert.deepEqual([run.json.filter(Boolean).length, most, run.named("workflow.agent.queued").length], [9, 3, 6]);
});
