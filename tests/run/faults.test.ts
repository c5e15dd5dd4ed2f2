import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import { commitFiles, until } from "../support/scratch.ts";
import { createWorld, NO_CODEX_RETRIES, portable, ultracode } from "../support/world.ts";

const fanOut = (
  count,
) => ["--script", portable(`return parallel(Array.from({ length: ${count} }, (_, i) => agent("item " + i)))`)];

/** A world in which neither we nor Codex wait long between tries. */
async function impatientWorld(script) {
  const world = await createWorld({ script, account: "custom" });
  world.writeSettings({ workflow: { retryDelayMs: 2 } });
  world.editProvider(NO_CODEX_RETRIES);
  return world;
}

function assertWhole(run, count) {
  assert.equal(run.json.filter?.(Boolean).length, count, run.stdout);
  assert.deepEqual(run.named("workflow.agent.failed"), []);
}

Deno.test("a burst of 429s leaves no null", async () => {
  let refusals = 20;
  await using world = await impatientWorld(() => refusals-- > 0 ? { kind: "http", status: 429 } : undefined);
  const run = await world.run(...fanOut(30));
  assertWhole(run, 30);
  assert.equal(run.named("workflow.agent.retrying").length, 20);
});

for (const transport of ["websocket", "http"]) {
  Deno.test(`a first request that gets Retry-After queues again, no sooner and unchanged (${transport})`, async () => {
    const asked = [];
    const refusal = { kind: "http", status: 429, headers: { "retry-after": "3" } };
    await using world = await createWorld({
      transport,
      script: ({ body }) => asked.push({ at: Date.now(), length: body.input.length }) === 1 ? refusal : undefined,
    });
    const run = await world.run(...fanOut(1));
    assertWhole(run, 1);
    assert.deepEqual([asked.length, run.named("workflow.agent.retrying").length], [2, 1]);
    assert.ok(asked[1].at - asked[0].at >= 2900);
    assert.equal(asked[1].length, asked[0].length);
  });
}

Deno.test("5xx answers and dropped streams are retried", async () => {
  const faults = [{ kind: "http", status: 500 }, { kind: "drop" }, { kind: "http", status: 503 }];
  await using world = await impatientWorld(({ attempt }) => faults[attempt - 1]);
  assertWhole(await world.run(...fanOut(3)), 3);
});

Deno.test({ name: "a killed app-server is restarted", ignore: process.platform !== "linux" }, async () => {
  let isHanging = true;
  await using world = await impatientWorld(() => isHanging ? { kind: "hang" } : undefined);
  const run = world.startRun(...fanOut(20));
  await until("sixteen are working", () => world.model.requests.length === 16);
  isHanging = false;
  const server = world.processes().find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("\0app-server"));
  process.kill(server, "SIGKILL");
  assertWhole(await run.done, 20);
});

Deno.test("a provider that never answers is retried, but a slow command is no stall", async () => {
  await using world = await impatientWorld();
  const script = portable(`return parallel([agent("[[hang:1]]"), agent("[[run:sleep 3; echo awake]]")])`);
  const run = await world.run("--script", script, "--stall-timeout-ms", "1500");
  assertWhole(run, 2);
  assert.match(run.json[1], /awake/);
  assert.match(
    run.named("workflow.agent.retrying").find(({ agentIndex }) => agentIndex === 0).error,
    /silent for 1500 ms/,
  );
});

Deno.test("at a usage limit no further agent is sent, and the script sees nothing", async () => {
  let limited = 4;
  await using world = await impatientWorld(async () => {
    if (limited <= 0) return;
    limited--;
    await until("all four are sent", () => limited === 0);
    return { kind: "limit" };
  });
  const run = await world.run(...fanOut(12), "--agent-concurrency", "4");
  assertWhole(run, 12);
  const names = run.events.map(({ event }) => event);
  const wait = names.slice(names.indexOf("workflow.limit.waiting"), names.indexOf("workflow.limit.lifted"));
  assert.deepEqual(wait, ["workflow.limit.waiting", ...Array(4).fill("workflow.agent.retrying")]);
  assert.ok(world.model.requests[4].at >= Date.parse(run.named("workflow.limit.waiting")[0].until) - 5);
});

Deno.test("what would fail every agent stops the run, resumably, and never becomes null", async () => {
  let fault;
  await using world = await impatientWorld(({ prompt }) => prompt === "before" ? undefined : fault);
  const script = portable(`await agent("before"); return parallel([1, 2, 3].map((i) => agent("item " + i)))`);
  const cases = [
    [{ kind: "http", status: 401 }, "workflow_agent_terminal", /codex login/],
    [{ kind: "http", status: 503 }, "workflow_agent_failed", /provider stays down/],
    [{ kind: "http", status: 429 }, "workflow_agent_failed", /rate limit does not end/],
    [{ kind: "limit" }, "workflow_usage_limit", /usage limit/],
  ];
  for (const [reply, reason, advice] of cases) {
    fault = reply;
    const run = await world.run("--script", script, "--on-usage-limit", "fail");
    assert.deepEqual([run.code, run.json.failure?.reason, run.named("workflow.agent.failed")], [1, reason, []]);
    assert.match(run.json.failure.error, advice);
    fault = undefined;
    const resumed = await world.cli(...run.json.failure.resumeCommand.split(" ").slice(1));
    assertWhole(resumed, 3);
    assert.equal(resumed.named("workflow.completed")[0].reusedAgentCount, 1);
  }
});

Deno.test("an agent that keeps failing while the provider works fails alone", async () => {
  await using world = await impatientWorld();
  const run = await world.run("--script", portable(`return parallel([agent("[[http:500]]"), agent("[[say:fine]]")])`));
  assert.deepEqual([run.json, run.named("workflow.agent.failed")[0].reason], [[null, "fine"], "workflow_agent_failed"]);
  assert.equal(world.model.requests.filter(({ outcome }) => outcome === 500).length, 6);
});

Deno.test("--retry-limit resumes a retryable failure under new ids, and no other", async () => {
  await using world = await impatientWorld(({ prompt, attempt }) =>
    prompt.startsWith("shaped") && attempt <= 4 ? { kind: "say", text: "not JSON" } : undefined
  );
  const script = ultracode(`await agent("first"); return agent("shaped", { schema: { const: 7 } })`);
  const run = await world.run("--script", script, "--retry-limit", "2");
  assert.equal(run.json, 7);
  const names = run.events.map(({ event }) => event.slice("workflow.".length));
  assert.deepEqual(names.slice(names.indexOf("failed")).slice(0, 4), [
    "failed",
    "terminal_failure",
    "retrying",
    "started",
  ]);
  assert.equal(new Set(run.named("workflow.started").flatMap(({ runId, taskId }) => [runId, taskId])).size, 4);
  assert.equal(world.model.requests.filter(({ prompt }) => prompt === "first").length, 1);

  const terminal = await world.run("--script", ultracode(`await agent("[[http:400]]")`), "--retry-limit", "2");
  assert.deepEqual([terminal.named("workflow.failed")[0].retryable, terminal.named("workflow.retrying")], [false, []]);
  const exhausted = await world.run("--script", ultracode(`throw new Error("always")`), "--retry-limit", "2");
  assert.deepEqual([exhausted.code, exhausted.named("workflow.started").length], [1, 3]);
});

Deno.test("a failed agent keeps even a clean worktree, so that a resume continues after its tool calls", async () => {
  let isFailing = true;
  await using world = await impatientWorld(({ outputs }) => isFailing && outputs.length ? { kind: "drop" } : undefined);
  commitFiles(world.project, {});
  const first = await world.run(
    "--script",
    portable(`return [await agent("[[run:true]]", { isolation: "worktree", readOnly: true })]`),
  );
  assert.equal(first.named("workflow.agent.failed")[0].preservedWorktrees[0].reason, "unfinished");
  isFailing = false;
  const [{ toolCalls, worktreePreserved }] = (await world.run("--resume-from-run-id", first.runId)).named(
    "workflow.agent.completed",
  );
  assert.deepEqual([toolCalls, worktreePreserved], [0, false]);
});
