import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { commitFiles, until } from "../support/scratch.ts";
import { argumentsOf, createWorld, portable, ultracode } from "../support/world.ts";

Deno.test("an agent that works too long fails alone, and a resume carries it on", async () => {
  await using world = await createWorld();
  const script = portable(`return parallel([
    () => agent("[[hang:1]] [[say:late]]", { timeoutMs: args.ms }),
    () => agent("[[hang:1]] [[say:later]]"),
    () => agent("[[limit:1]] [[say:waited]]", { timeoutMs: 0 })])`);
  const first = await world.run("--script", script, "--args", '{"ms":2500}', "--agent-timeout", "3s");
  assert.deepEqual(first.json, [null, null, "waited"]);
  const failures = first.named("workflow.agent.failed").map(({ reason, error }) => [reason, /[\d.]+ s/.exec(error)[0]]);
  assert.deepEqual(failures.sort(), [["workflow_agent_timed_out", "2.5 s"], ["workflow_agent_timed_out", "3 s"]]);
  const second = await world.run("--resume-from-run-id", first.runId, "--args", '{"ms":0}');
  assert.deepEqual([second.json, second.named("workflow.completed")[0].reusedAgentCount], [
    ["late", "later", "waited"],
    1,
  ]);
  assert.match((await world.run("--script", script, "--agent-timeout", "30")).stderr, /such as 90s, 20m or 1h/);
});

Deno.test("time in the queue and at a limit is not an agent's own", async () => {
  await using world = await createWorld({
    script: ({ attempt, prompt }) =>
      prompt === "first" && attempt === 1 ? { kind: "limit", resetsAt: 0 } : { kind: "say", text: "ok" },
  });
  world.writeSettings({ workflow: { retryDelayMs: 9000 } });
  const script = ultracode(
    `return parallel(["first", "second"].map((prompt) => () => agent(prompt, { timeoutMs: 6000 })))`,
  );
  assert.deepEqual((await world.run("--script", script, "--agent-concurrency", "1")).json, ["ok", "ok"]);
});

Deno.test("an agent that repeats itself is told so after 25 calls, and failed after 50", async () => {
  const toldAt = {};
  await using world = await createWorld({
    script({ prompt, latest, outputs }) {
      const isTold = latest.includes("same tool call 25 times");
      if (isTold) toldAt[prompt] ??= outputs.length;
      if (prompt === "heeds") {
        return isTold
          ? { kind: "say", text: "gave up" }
          : { kind: "js", code: `text(await tools.exec_command({ cmd: "echo same" }))` };
      }
      if (prompt === "stubborn") {
        return outputs.length < 60 ? { kind: "js", code: `text("same")` } : { kind: "say", text: "end" };
      }
      if (outputs.length === 30) return { kind: "say", text: "finished" };
      return {
        kind: "js",
        code: prompt === "polls"
          ? `await new Promise((go) => setTimeout(go, 120)); text("not yet")`
          : "text(Math.random())",
      };
    },
  });
  const script = portable(
    `return parallel(["heeds", "stubborn", "polls", "varies"].map((prompt) => () => agent(prompt)))`,
  );
  const first = await world.run("--script", script);
  assert.deepEqual(first.json, ["gave up", null, "finished", "finished"]);
  assert.deepEqual(Object.keys(toldAt).sort(), ["heeds", "stubborn"]);
  for (const calls of Object.values(toldAt)) assert.ok(calls >= 25 && calls < 40, `told after ${calls} calls`);
  assert.equal(first.named("workflow.agent.failed")[0].reason, "workflow_agent_looping");
  assert.equal((await world.run("--resume-from-run-id", first.runId)).json[1], "end");
});

for (const dialect of [portable, ultracode]) {
  Deno.test(`a signal stops the losers of a race, which is no shortfall, and replays so (${dialect.name})`, async () => {
    let release;
    const isReleased = new Promise((resolve) => release = resolve);
    await using world = await createWorld({ script: ({ prompt }) => prompt.includes("fast") ? isReleased : undefined });
    commitFiles(world.project, { "a.txt": "a" });
    const script = dialect(`
      const controller = new AbortController(), { signal } = controller;
      const rivals = [
        agent("[[say:fast]]", { signal }),
        agent("[[hang:1]] [[say:slow]]", { signal, thread: "t" }),
        agent("[[say:waits its turn]]", { signal, thread: "t" }),
        agent("[[run:touch half; sleep 987]] [[turns:99]]", { signal, isolation: "worktree" }),
        exec("sleep 986; echo late", { signal }),
      ];
      await Promise.race(rivals);
      if (!args.wantsAll) controller.abort();
      return [...await Promise.all(args.wantsAll ? rivals.slice(0, 3) : rivals), await agent("[[say:after]]", { signal }), controller.abort()]`);
    const run = world.startRun("--script", script, "--args", "{}", "--agent-file-write", "enabled");
    const sleepers = () => world.processes().filter((pid) => /^sleep 98[67]/.test(argumentsOf(pid))).length;
    await until("the losers are at work", () => sleepers() === 2 && world.model.requests.length >= 3);
    release();
    const first = await run.done;
    const expected = ["fast", null, null, null, null, null, null];
    const { partial, failedAgentCount } = first.named("workflow.completed")[0];
    assert.deepEqual([first.json, first.code, partial, failedAgentCount, sleepers()], [expected, 0, false, 0, 0]);
    assert.equal(first.named("workflow.agent.stopped").length, 2);
    await world.cli("worktrees", "apply", first.runId);
    assert.ok(!existsSync(join(world.project, "half")), "a stopped agent's half-done work is not applied");

    const resume = ["--resume-from-run-id", first.runId, "--agent-file-write", "enabled"];
    const asked = world.model.requests.length;
    assert.deepEqual([(await world.run(...resume)).json, world.model.requests.length], [expected, asked]);
    const all = await world.run(...resume, "--args", '{"wantsAll":true}');
    assert.deepEqual(all.json, ["fast", "slow", "waits its turn", "after", null]);
  });
}

Deno.test("AbortSignal.timeout and .any work, and anything else as a signal is refused", async () => {
  await using world = await createWorld();
  const script = ultracode(`
    const signal = AbortSignal.any([new AbortController().signal, AbortSignal.timeout(1)]);
    const wrong = await agent("x", { signal: new AbortController() }).catch((error) => error.message);
    return [await agent("[[hang]]", { signal }), signal.reason.name, wrong]`);
  const [answer, name, wrong] = (await world.run("--script", script)).json;
  assert.deepEqual([answer, name], [null, "TimeoutError"]);
  assert.match(wrong, /must be an AbortSignal/);
});

const COMPUTING = {
  "a loop": "for (;;);",
  "a slow built-in": `const big = "x".repeat(1e8); for (;;) big.indexOf("y");`,
  "a loop that calls the host": "for (let i = 0;; i++) phase('p');",
};

Deno.test("--timeout-ms and Ctrl-C end a script that is computing, long before its own limit would", async () => {
  await using world = await createWorld();
  for (const [name, loop] of Object.entries(COMPUTING)) {
    const script = ultracode(
      `const answer = await agent("[[say:paid]]"); log("computing"); if (args.loops) { ${loop} } return answer`,
    );
    const run = world.startRun("--script", script, "--args", '{"loops":true}');
    await until("it computes", () => run.output.stderr.includes('"computing"'));
    process.kill(run.pid, "SIGINT");
    const cancelled = await run.done;
    assert.deepEqual([cancelled.code, cancelled.json.failure.reason], [130, "workflow_aborted"], name);
    const resume = ["--resume-from-run-id", cancelled.json.failure.runId];
    const timedOut = await world.run(...resume, "--timeout-ms", "600");
    assert.equal(timedOut.json.failure.reason, "workflow_timed_out", name);
    assert.equal((await world.run(...resume, "--args", "{}")).json, "paid", name);
  }
  assert.equal(world.model.requests.length, 3);
});
