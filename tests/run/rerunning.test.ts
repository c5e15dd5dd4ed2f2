// Which finished agents a resume runs again, when some of them change the project.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, until, writeFiles } from "../support/scratch.ts";
import { createWorld, portable, REPOSITORY, ultracode } from "../support/world.ts";

const WRITE = ["--agent-file-write", "workspace"];
const append = (word: string) => `[[run:echo ${word} >> log.txt]]`;
const logOf = ({ project }) => readFileSync(join(project, "log.txt"), "utf8").trim().split("\n");
const liveIn = (run) => run.named("workflow.agent.completed").filter(({ cached }) => !cached).map(({ label }) => label);

Deno.test("a writer that fails again without changing anything makes no finished writer run again", async () => {
  for (const isInGit of [true, false]) {
    await using world = await createWorld();
    if (isInGit) commitFiles(world.project, { "a.txt": "a" });
    const script = portable(`
      await agent("[[flagged]]")
      for (const word of ["a", "b", "c"]) await agent(\`${append("${word}")}\`)
      return agent("check")`);
    const { runId } = await world.run("--script", script, ...WRITE);
    for (const _ of [1, 2]) {
      const resumed = await world.run("--resume-from-run-id", runId, ...WRITE);
      assert.deepEqual([resumed.named("workflow.agent.failed")[0].cached, liveIn(resumed)], [false, []]);
    }
    assert.deepEqual(logOf(world), ["a", "b", "c"]);
  }
});

Deno.test("after a change, later checks run again, and those that acted are kept, listed and can be rerun", async () => {
  let isHanging = false;
  await using world = await createWorld({
    script: ({ prompt }) => isHanging && prompt === "test" ? { kind: "hang" } : undefined,
  });
  commitFiles(world.project, { "a.txt": "a" });
  const script = (fix: string) =>
    ultracode(`
      await agent("${append(fix)}", { key: "fix" })
      phase("Ship")
      await agent("${append("note")}", { key: "note" })
      await agent("${append("loose")}", { label: "loose" })
      return agent("test", { key: "test" })`);
  const { runId } = await world.run("--script", script("fix"), ...WRITE);

  // What a result made stale holds for every later resume, also across a crash.
  isHanging = true;
  const killed = world.startRun("--resume-from-run-id", runId, "--script", script("mend"), ...WRITE);
  await until("the check runs again", () => world.model.requests.filter(({ prompt }) => prompt === "test")[1]);
  await world.killAll();
  assert.match((await killed.done).events[0].summary, /up to 4 finished agents/);
  assert.deepEqual(liveIn(killed.output), ["fix", "loose"]);
  isHanging = false;
  const resumed = await world.run("--resume-from-run-id", runId, ...WRITE);
  const kept = [{ agentId: "agent_2", label: "note" }];
  assert.deepEqual([liveIn(resumed), resumed.named("workflow.completed")[0].keptAgents], [["test"], kept]);
  assert.match(resumed.events.at(-1).recommendation, /1 agent that had acted .* --rerun/);
  assert.match((await world.cli("status", "--plain")).stdout, /Kept, having acted .*: agent_2 \(note\)/);
  assert.deepEqual(logOf(world), ["fix", "note", "loose", "mend", "loose"]);

  const again = await world.run("--resume-from-run-id", runId, ...WRITE, "--rerun", "note");
  assert.deepEqual([liveIn(again), again.named("workflow.completed")[0].keptAgents[0].label], [
    ["note", "test"],
    "loose",
  ]);
  const both = await world.run("--resume-from-run-id", runId, ...WRITE, "--rerun", "1", "--rerun", "Ship");
  assert.deepEqual(liveIn(both), ["fix", "note", "loose", "test"]);

  const asked = world.model.requests.length;
  assert.match(
    (await world.run("--resume-from-run-id", runId, ...WRITE, "--rerun", "nte")).stderr,
    /Did you mean note\?/,
  );
  assert.match((await world.run("--script", script("fix"), "--rerun", "note")).stderr, /belongs with --resume/);
  assert.equal(world.model.requests.length, asked);
});

Deno.test("an agent that had the network has acted", async () => {
  await using world = await createWorld();
  const script = ultracode(`await agent("${append("x")}", { key: "fix" }); await agent("post", { key: "post" })`);
  const grants = [...WRITE, "--agent-network", "enabled"];
  const { runId } = await world.run("--script", script, ...grants);
  assert.deepEqual(liveIn(await world.run("--resume-from-run-id", runId, ...grants, "--rerun", "fix")), ["fix"]);
});

Deno.test("an agent that called an MCP tool has acted, and a check that runs again spares it", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a" });
  const args = JSON.stringify([join(REPOSITORY, "tests/codex/mcp-server.mjs"), "docs", join(world.root, "mcp.log")]);
  world.editConfig((text) => `${text}\n[mcp_servers.docs]\ncommand = "node"\nargs = ${args}\n`);
  const script = ultracode(`
    await agent("${append("x")}", { label: "fix" })
    await agent("test", { label: "test" })
    await agent("[[js:text(await tools.mcp__docs__who({}))]]", { label: "post" })`);
  const grants = [...WRITE, "--agent-mcp", "docs"];
  const { runId } = await world.run("--script", script, ...grants);
  const resumed = await world.run("--resume-from-run-id", runId, ...grants, "--rerun", "fix");
  assert.deepEqual(liveIn(resumed), ["fix", "test"]);
  assert.deepEqual(resumed.named("workflow.completed")[0].keptAgents, [{ agentId: "agent_3", label: "post" }]);
});

Deno.test("a moved project resumes with --cwd, worktrees included, and no other does", async () => {
  let isHanging = true;
  await using world = await createWorld({
    script({ prompt, outputs }) {
      if (prompt !== "long") return;
      if (outputs.length === 1 && isHanging) return { kind: "hang" };
      const command = outputs.length ? "git status --short >> seen.txt" : "touch begun.txt";
      return outputs.length < 2 ? { kind: "run", command } : undefined;
    },
  });
  const [old, moved, other] = ["old", "moved", "other"].map((name) => join(world.root, name));
  commitFiles(old, { "sub/a.txt": "a" });
  commitFiles(other, { "sub/b.txt": "b" });
  const script = ultracode(
    `for (const p of ["[[run:touch done.txt]]", "long"]) await agent(p, { isolation: "worktree" })`,
  );
  const grant = ["--agent-file-write", "enabled"];
  const killed = world.startRun("--script", script, "--cwd", join(old, "sub"), ...grant);
  await until("the second agent hangs", () => world.model.requests.length === 4);
  await world.killAll();
  isHanging = false;
  const { runId } = await killed.done;
  const resume = (cwd: string) => world.run("--resume-from-run-id", runId, "--cwd", cwd, ...grant);

  renameSync(old, moved);
  writeFiles(old, { "sub/new.txt": "" });
  assert.match((await resume(join(moved, "sub"))).stderr, /another project; pass --cwd \S+old\/sub/);
  renameSync(old, join(world.root, "aside"));
  mkdirSync(join(old, "sub/.git"), { recursive: true });
  assert.match((await resume(join(other, "sub"))).stderr, /does not have its commit/);
  assert.match((await resume(moved)).stderr, /pass --cwd \S+moved\/sub/);

  assert.deepEqual([liveIn(await resume(join(moved, "sub"))), world.model.requests.length], [["long"], 6]);
  assert.equal((await world.cli("worktrees", "apply", runId)).json.status, "applied");
  assert.match(readFileSync(join(moved, "sub/seen.txt"), "utf8"), /begun\.txt/);
  assert.equal(readFileSync(join(moved, "sub/done.txt"), "utf8"), "");
  assert.equal((await world.cli("runs", "--cwd", moved)).json.runs[0].attemptCount, 2);
});

Deno.test("a script reads the same concurrency in every attempt, and an edit of meta.dialect counts", async () => {
  await using world = await createWorld();
  const body = `await agent("of " + budget.agentConcurrency); return agent("[[flagged]]")`;
  const script = (
    dialect: string,
  ) => ["--script", `export const meta = { name: "d", dialect: "${dialect}" }\n${body}.catch(() => "threw")`];
  const first = await world.run(...script("ultracode"), "--agent-concurrency", "3");
  const resumed = await world.run(
    "--resume-from-run-id",
    first.runId,
    ...script("portable"),
    "--agent-concurrency",
    "5",
  );
  assert.deepEqual([first.json, resumed.events[0].dialect, liveIn(resumed)], ["threw", "portable", []]);
  assert.match(resumed.json.failure.error, /returned nothing after agent_2/);
});

Deno.test("a fan-out past --max-agents stops before it is paid for, past any catch, and a resume raises it", async () => {
  await using world = await createWorld();
  const script = ultracode(`
    await agent("first")
    const all = await parallel([1, 2, 3].map((n) => () => agent("item " + n))).catch(() => [])
    return [all.length, budget.maxAgentCalls]`);
  const { json: { failure }, runId } = await world.run("--script", script, "--max-agents", "3");
  assert.match(failure.error, /limit of 3 agents\. Resume it with a larger --max-agents/);
  assert.equal((await world.run("--resume-from-run-id", runId)).code, 1);
  assert.equal(world.model.requests.length, 1);
  assert.deepEqual((await world.run("--resume-from-run-id", runId, "--max-agents", "4")).json, [3, 4]);
  assert.equal(world.model.requests.length, 4);

  const items = ["--script", ultracode(`return (await parallel(Array(5000).fill(1))).length`)];
  assert.match((await world.run(...items)).json.failure.error, /the limit is 4096.*--max-agents/);
  assert.equal((await world.run(...items, "--max-agents", "5000")).json, 5000);
  assert.match((await world.run(...items, "--max-agents", "100001")).stderr, /from 1 to 100000/);
});
