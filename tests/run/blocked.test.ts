// Agents that say what they lack, and resumes under other grants.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { createWorld, portable } from "../support/world.ts";

const WRITE = ["--agent-file-write", "workspace"];
const blocked = (need, target?) =>
  `[[js:text(await tools.report_blocked(${JSON.stringify({ need, reason: `No ${need}.`, target })})) ]]`;
const agents = (prompts) =>
  Object.entries(prompts).map(([label, prompt]) => `await agent(${JSON.stringify(prompt)}, { label: "${label}" })`);
const liveIn = (run) => run.named("workflow.agent.completed").filter(({ cached }) => !cached).map(({ label }) => label);

Deno.test("a blocked agent keeps its answer, makes the run partial, and names the flag", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { ".env": "TOKEN=a" });
  const calls = agents({
    write: blocked("write"),
    host: blocked("network", "registry.invalid"),
    search: blocked("search"),
    file: blocked("file", join(world.project, ".env")),
    sly: blocked("file", "~/.ssh/id_rsa; rm x"),
    odd: blocked("coffee"),
  });
  const run = await world.run("--script", portable(`return [${calls}]`));
  const [{ partial, blockedAgents, summary }] = run.named("workflow.completed");
  assert.deepEqual([partial, run.json.filter((answer) => /will be told/.test(answer)).length], [true, 6]);
  assert.deepEqual(blockedAgents[0], {
    agentId: "agent_1",
    label: "write",
    need: "write",
    reason: "No write.",
    allowWith: WRITE.join(" "),
  });
  assert.deepEqual(blockedAgents.slice(1).map(({ allowWith }) => allowWith), [
    "--agent-network registry.invalid",
    "--agent-web-search enabled",
    "--agent-read .env",
    "--agent-read <the hidden path>",
    null,
  ]);
  assert.match(summary, /^Completed in part: 6 agents blocked for want of --agent-file-write workspace/);
  assert.deepEqual((await world.cli("status")).json.blockedAgents, blockedAgents);
  assert.match((await world.cli("status", "--plain")).stdout, /Blocked: agent_2 \(host\) needs network: No network\./);
  assert.match(
    readFileSync((await world.cli("report", run.runId)).json.reportPath, "utf8"),
    /was blocked \(search\): No search\./,
  );
  assert.deepEqual(
    (await world.run("--resume-from-run-id", run.runId)).named("workflow.completed")[0].blockedAgents,
    blockedAgents,
  );
});

Deno.test("three agents that are most of those finished stop the run, once", async () => {
  await using world = await createWorld();
  const script = (good) =>
    portable(`
      for (let i = 0; i < ${good}; i++) await agent("fine " + i)
      for (let i = 0; i < 5; i++) try { await agent(${JSON.stringify(blocked("write"))} + i) } catch {}
      return "end"`);
  assert.equal((await world.run("--script", script(5))).json, "end");
  const stopped = await world.run("--script", script(2), "--retry-limit", "2");
  const { reason, error, agentsCompleted } = stopped.json.failure;
  assert.deepEqual([reason, agentsCompleted], ["workflow_agents_blocked", 5]);
  assert.match(error, /^3 of 5 finished agents could not do their task without --agent-file-write workspace/);
  const resumed = await world.run("--resume-from-run-id", stopped.runId);
  assert.deepEqual(
    [resumed.json, liveIn(resumed).length, resumed.named("workflow.completed")[0].blockedAgents.length],
    ["end", 2, 5],
  );
});

Deno.test("wider grants run again only what lacked them and what follows, and narrower ones say what they cost", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a" });
  const calls = agents({ plan: "plan", search: blocked("search"), fix: "[[run:echo x > made]]", check: "check" });
  const first = await world.run("--script", portable(calls.join("\n")));
  const resume = (...flags) => world.run("--resume-from-run-id", first.runId, ...flags);
  assert.match(
    first.events.at(-1).recommendation,
    /To finish it: .* --agent-file-write workspace --agent-web-search enabled$/,
  );

  const wider = await resume(...WRITE);
  assert.deepEqual([liveIn(wider), existsSync(join(world.project, "made"))], [["fix", "check"], true]);
  assert.match(wider.events[0].message, /^1 step lacked what is now granted/);
  assert.match(wider.events[1].summary, /up to 3 finished/);
  assert.equal(wider.named("workflow.completed")[0].refusedWrites, null);
  assert.deepEqual(liveIn(await resume(...WRITE)), []);
  assert.deepEqual(liveIn(await resume(...WRITE, "--agent-web-search", "enabled")), ["search"]);

  const narrower = await resume("--agent-file-write", "disabled", "--agent-web-search", "enabled");
  assert.deepEqual(liveIn(narrower), ["search", "fix", "check"]);
  assert.match(narrower.events[0].message, /grants less, so 3 finished steps will run again/);
  assert.equal((await world.cli("verify", narrower.runId)).json.status, "intact");
});

Deno.test("an agent that the script makes read-only cannot write, and that is no shortfall", async () => {
  await using world = await createWorld();
  const script = portable(`
    await agent("[[run:touch made]]", { readOnly: true })
    await agent(${JSON.stringify(blocked("write"))}, { readOnly: true })`);
  const run = await world.run("--script", script, ...WRITE);
  assert.deepEqual([run.named("workflow.completed")[0].partial, existsSync(join(world.project, "made"))], [
    false,
    false,
  ]);
});
