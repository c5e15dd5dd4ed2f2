import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { startScriptedModel } from "../../tools/scripted-model.ts";
import { addClaude } from "../backends/claude-world.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { argumentsOf, createWorld, portable, REPOSITORY, ultracode } from "../support/world.ts";

/** Adds a second provider, `local`, to a world's Codex configuration. */
async function addLocal(world, options = {}, toml = "") {
  const model = await startScriptedModel(join(world.root, "unused-home"), { ...options, account: "custom" });
  const table = `name = "local"\nbase_url = "http://127.0.0.1:${model.port}/v1"\nwire_api = "responses"\n${toml}`;
  world.editConfig((text) => `${text}\n[model_providers.local]\n${table}\n`);
  return model;
}

const prompts = ({ requests }) => requests.map(({ prompt }) => prompt.replace(/ ?\[\[.*/, "")).sort();

Deno.test("a call, a type and a tier each choose a provider, which needs its grant and shows in the cost", async () => {
  await using world = await createWorld();
  using local = await addLocal(world);
  using claude = await addClaude(world);
  writeFiles(world.project, {
    ".codex/agents/private.toml": 'model_provider = "local"\nmodel = "small"\ndeveloper_instructions = "Work."',
  });
  world.writeSettings({ codex: { tiers: { opus: { provider: "claude" } } } });
  const script = portable(`return parallel([
    () => agent("own [[say:a]]"),
    () => agent("by call [[say:b]]", { provider: "local", model: "small" }),
    () => agent("by type [[say:c]]", { agentType: "private" }),
    () => agent("by tier [[say:d]]", { model: "opus" }),
    () => agent("by id [[say:e]]", { model: "claude-haiku-4-5" })])`);
  const refused = await world.run("--script", script);
  assert.match(
    refused.stderr,
    /an agent runs on local[^]*type "private" runs on local[^]*runs on claude[^]*--agent-providers claude,local/,
  );
  const declined = await world.run(
    "--script",
    portable(`return [await agent("x", { provider: "local" })]`),
    "--agent-providers",
    "disabled",
  );
  assert.deepEqual([declined.code, declined.json], [3, [null]]);
  assert.match(declined.named("workflow.agent.failed")[0].error, /needs --agent-providers local/);
  assert.equal(world.model.requests.length + local.requests.length, 0, "nothing falls back to another provider");

  const run = await world.run("--script", script, "--agent-providers", "local,claude");
  assert.deepEqual(run.json, ["a", "b", "c", "d", "e"]);
  assert.deepEqual([world.model, local, claude].map(prompts), [["by id", "own"], ["by call", "by type"], ["by tier"]]);
  assert.match(claude.requests[0].model, /opus/);
  assert.match(run.named("workflow.notice")[0].message, /claude-haiku-4-5 does not run on Claude/);
  const rows = run.named("workflow.completed")[0].cost.byModel.map(({ provider, model }) => `${provider} ${model}`);
  assert.deepEqual(rows.filter((row) => !row.startsWith("null")).sort(), ["claude opus", "local small"]);

  assert.match((await world.run("--resume-from-run-id", run.runId)).stderr, /had --agent-providers claude,local/);
  const moved = script.replace('provider: "local", model: "small"', 'provider: "claude"');
  await world.run("--resume-from-run-id", run.runId, "--script", moved, "--agent-providers", "local,claude");
  assert.deepEqual([prompts(claude), local.requests.length], [["by call", "by tier"], 2]);
  assert.equal((await world.cli("setup")).json.claude.ready, true);
});

Deno.test("a provider that the script names is checked before any spend, and holds only its own key", async () => {
  await using world = await createWorld();
  using local = await addLocal(world, {}, 'env_key = "OPENROUTER_API_KEY"');
  const run = (provider, options = "", env = {}) =>
    world.start([
      ...["run", "--accept-llm-guide=v1", "--execution", "attached", "--agent-providers", provider, "--script"],
      ultracode(`await agent("first"); return agent("[[hang:1]]", { provider: "${provider}", ${options} })`),
    ], { env });
  assert.match((await run("lokal").done).json.failure.error, /no model provider "lokal"/);
  assert.match((await run("local").done).json.failure.error, /needs the environment variable OPENROUTER_API_KEY/);
  assert.match((await run("claude").done).json.failure.error, /Claude Code/);
  assert.equal(world.model.requests.length, 0);

  run("local", "", { OPENROUTER_API_KEY: "made-up" });
  await until("it has asked", () => local.requests.length);
  const servers = world.processes().filter((pid) => argumentsOf(pid).includes(" app-server"));
  const hasKey = (pid) => readFileSync(`/proc/${pid}/environ`, "latin1").includes("OPENROUTER_API_KEY");
  if (process.platform === "linux") assert.deepEqual(servers.map(hasKey).sort(), [false, true]);
});

Deno.test("a provider at its limit holds no other back, and nothing fails over", async () => {
  await using world = await createWorld();
  let isLimited = true;
  using claude = await addClaude(world, {
    script: () => isLimited ? { kind: "limit", resetsAt: Date.now() + 3_600_000 } : undefined,
  });
  const script = portable(
    `return parallel([0, 1, 2, 3, 4, 5].map((n) => () => agent("[[say:" + n + "]]", { provider: n < 3 ? "claude" : undefined })))`,
  );
  const flags = ["--agent-providers", "claude", "--agent-concurrency", "2"];
  const run = world.startRun("--script", script, ...flags);
  await until("Codex's agents are done", () => run.output.named("workflow.agent.completed").length === 3);
  await until("Claude's wait", () => run.output.named("workflow.limit.waiting")[0]?.provider === "claude");
  assert.ok(claude.requests.length <= 2);
  process.kill(run.pid, "SIGINT");
  isLimited = false;
  const rest = await world.run("--resume-from-run-id", (await run.done).runId, ...flags);
  assert.deepEqual([rest.json, world.model.requests.length], [["0", "1", "2", "3", "4", "5"], 3]);
});

Deno.test("a conversation never goes to another provider: not along a thread, nor when the default changes", async () => {
  await using world = await createWorld({ script: ({ outputs }) => outputs.length ? { kind: "hang" } : undefined });
  const sent = [];
  using _local = await addLocal(world, {
    onRequest: (body) => sent.push(JSON.stringify(body)),
    script: () => ({ kind: "say", text: "afresh" }),
  });
  const thread = ultracode(
    `await agent("one", { thread: "t" }); return agent("two", { thread: "t", provider: "local" })`,
  );
  assert.match(
    (await world.run("--script", thread, "--agent-providers", "local")).json.failure.error,
    /began with provider: none/,
  );

  const run = world.startRun("--script", ultracode(`return agent("[[run:echo SEEN_BY_$((1+1))]]")`));
  await until("it has the tool's result", () => world.model.requests.length === 3);
  process.kill(run.pid, "SIGINT");
  const { runId } = await run.done;
  world.editConfig((text) => `model_provider = "local"\n${text}`);
  assert.equal((await world.run("--resume-from-run-id", runId)).json, "afresh");
  assert.deepEqual(sent.map((body) => body.includes("SEEN_BY_2")), [false]);
});

Deno.test("the judge panel shares its work between the vendors that are granted", async () => {
  await using world = await createWorld();
  using claude = await addClaude(world);
  const panel = [join(REPOSITORY, "examples/judge-panel.js"), "--arg", "problem=Slow imports"];
  const run = await world.run(...panel, "--agent-providers", "claude");
  assert.deepEqual([run.code, run.json.votesCast, claude.requests.length, world.model.requests.length], [0, 3, 3, 3]);
});
