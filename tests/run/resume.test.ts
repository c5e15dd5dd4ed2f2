import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, until, writeFiles, writeShellScript } from "../support/scratch.ts";
import { createWorld, portable, ultracode } from "../support/world.ts";

/** The prompts that reach the model while `action` runs, sorted, and what it returned. */
async function spying(world, action) {
  const before = world.model.requests.length;
  const run = await action();
  return { run, prompts: world.model.requests.slice(before).map(({ prompt }) => prompt).sort() };
}

const resume = (world, runId, ...flags) => spying(world, () => world.run("--resume-from-run-id", runId, ...flags));

/** kill -9 of the whole tree once `condition` holds for the run's output. */
async function killWhen(world, flags, condition) {
  const run = world.startRun(...flags);
  await until("it is time to kill", () => condition(run.output));
  await world.killAll();
  return await run.done;
}

const completed = (output) => output.named("workflow.agent.completed");

Deno.test("after kill -9, a three-stage pipeline with no keys re-runs no finished agent", async () => {
  let answersLeft = 20;
  await using world = await createWorld({
    script: ({ prompt }) => answersLeft-- > 0 ? { kind: "say", text: `<${prompt}>` } : { kind: "hang" },
  });
  const script = portable(`
    let order = 0
    const stage = (name) => (previous) => agent(name + " " + previous + " #" + order++)
    return pipeline(Array.from({ length: 12 }, (_, i) => i), stage("find"), stage("check"), stage("write"))`);
  const killed = await killWhen(world, ["--script", script], (output) => completed(output).length === 20);
  answersLeft = Infinity;

  const { run, prompts } = await resume(world, killed.runId);
  assert.equal(prompts.length, 16);
  assert.deepEqual(completed(killed).filter(({ label }) => prompts.includes(label)), []);
  assert.ok(run.json.every((text, index) => text.startsWith(`<write <check <find ${index} `)));
  assert.deepEqual(run.events[0].resumedFrom, { runId: killed.runId, endState: "interrupted", reusableAgentCount: 20 });
  assert.equal(run.named("workflow.completed")[0].reusedAgentCount, 20);
  assert.ok(completed(run).every(({ cached, tokens }) => cached === (tokens === 0)));

  const spy = join(world.root, "codex-spy");
  writeShellScript(spy, 'touch "$0.started"');
  // The first id still serves: a resume carries on from the newest attempt.
  const again = await resume(world, killed.runId, "--command", spy);
  assert.deepEqual([again.run.stdout, again.prompts, existsSync(`${spy}.started`)], [run.stdout, [], false]);
});

Deno.test("an agent killed after four of six tool calls makes only the rest", async () => {
  let isFirstLife = true;
  await using world = await createWorld({
    script({ outputs }) {
      if (outputs.length === 4 && isFirstLife) return { kind: "hang" };
      if (outputs.length < 6) return { kind: "run", command: `echo step${outputs.length + 1}` };
      return { kind: "say", text: outputs.join().match(/step\d/g).join(" ") };
    },
  });
  const flags = ["--script", ultracode(`return agent("six steps")`)];
  const killed = await killWhen(world, flags, () => world.model.requests.length === 5);
  isFirstLife = false;
  const { run, prompts } = await resume(world, killed.runId);
  assert.deepEqual([run.json, completed(run)[0].toolCalls, prompts.length], [
    "step1 step2 step3 step4 step5 step6",
    2,
    3,
  ]);
});

Deno.test("of 100 items, resume runs exactly the two that failed, and inherits args and model", async () => {
  const models = new Set();
  await using world = await createWorld({ script: ({ body }) => void models.add(body.model) });
  const items = Array.from({ length: 100 }, (_, index) => `item ${index}${index % 50 === 7 ? " [[http:400x1]]" : ""}`);
  const first = await world.run(
    "--name",
    "batch",
    "--args",
    JSON.stringify({ prompts: items }),
    "--model",
    "gpt-6-sol",
  );
  assert.equal(first.json.filter(Boolean).length, 98);
  const { run, prompts } = await resume(world, first.runId);
  assert.deepEqual([prompts, [...models]], [[items[57], items[7]], ["gpt-6-sol"]]);
  assert.deepEqual([run.json.filter(Boolean).length, run.named("workflow.completed")[0].partial], [100, false]);
});

Deno.test("an edit re-runs what follows it, and spares its siblings and keyed calls", async () => {
  await using world = await createWorld();
  const edited = async (body, from, to) => {
    const first = await world.run("--script", ultracode(body));
    const { scriptPath } = first.events[0];
    writeFileSync(scriptPath, ultracode(body.replace(from, to)));
    return (await resume(world, first.runId, "--script-path", scriptPath)).prompts;
  };
  assert.deepEqual(await edited(`await parallel(["a", "b", "c"].map((p) => () => agent(p)))`, `"b"`, `"B"`), ["B"]);
  const sequence = `await agent("one"); await agent("two"); await agent("three", { key: "k" })`;
  assert.deepEqual(await edited(sequence, "one", "ONE"), ["ONE", "two"]);
  assert.deepEqual(await edited(sequence, `await agent("one");`, ""), [], "a call edited away holds nothing up");
  assert.deepEqual(await edited(sequence, `"one"`, `"one", { label: "new name" }`), []);
});

Deno.test("a retry loop replays its failure, while a failed judge among identical ones is tried again", async () => {
  await using world = await createWorld();
  const loop = await world.run(
    "--script",
    portable(`
    for (let tries = 1;; tries++) if (await agent("flaky [[http:400x1]]")) return tries`),
  );
  const replayed = await resume(world, loop.runId);
  assert.deepEqual([loop.json, replayed.run.json, replayed.prompts], [2, 2, []]);

  const panel = await world.run(
    "--script",
    portable(`return parallel([1, 2, 3].map(() => agent("judge [[http:400x1]]")))`),
  );
  const retried = await resume(world, panel.runId);
  assert.deepEqual([retried.run.json.filter(Boolean).length, retried.prompts.length], [3, 1]);
});

Deno.test("a timer that won a race wins it again, unless what it overtook has changed", async () => {
  const held = Promise.withResolvers();
  await using world = await createWorld({
    script: ({ prompt }) => prompt === "slow" ? held.promise : void held.resolve(),
  });
  const script = (racer) =>
    portable(`
      const winner = await Promise.race([${racer}, new Promise((resolve) => setTimeout(resolve, 50, "timer"))])
      await agent("after " + winner)
      return winner`);
  const first = await world.run("--script", script(`agent("slow")`));
  const same = await resume(world, first.runId);
  assert.deepEqual([first.json, same.run.json, same.prompts], ["timer", "timer", []]);
  // A replayed firing would come before the agent leaves the queue; a timer that starts afresh comes after.
  const { run } = await resume(world, first.runId, "--script", script(`agent("changed")`));
  assert.deepEqual(run.named("workflow.agent.started").map(({ label }) => label)[0], "changed");
});

Deno.test("drift is stated, and does not block reuse", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "one\n" });
  const first = await world.run("--script", ultracode(`return [await workspaceContext(), await agent("look")]`));
  writeFiles(world.project, { "a.txt": "two\n" });
  const { run, prompts } = await resume(world, first.runId);
  assert.deepEqual([run.stdout, prompts], [first.stdout, []]);
  assert.match(run.named("workflow.completed")[0].drift, /a\.txt/);
  const plain = await resume(world, run.runId, "--plain");
  assert.match(
    plain.run.stderr,
    /end state is completed; it can reuse up to 1 finished agent\.\n\[workflow\] Drift: .*a\.txt/,
  );
  assert.match(plain.run.stderr, /Completed: 1 agent \(1 reused\)/);
});

Deno.test("of several resumes at once, one proceeds; a live run, another project or an unknown id is refused", async () => {
  let isHanging = true;
  const held = Promise.withResolvers();
  await using world = await createWorld({ script: () => isHanging ? { kind: "hang" } : held.promise });
  const live = world.startRun("--script", ultracode(`return agent("work")`));
  await until("it works", () => world.model.requests.length);
  const { runId } = live.output;
  assert.equal((await resume(world, runId)).run.json.failure.reason, "workflow_resume_running");
  await world.killAll();
  isHanging = false;

  const rivals = [1, 2, 3, 4].map(() => world.startRun("--resume-from-run-id", runId));
  await until("three are refused", () => rivals.filter(({ output }) => output.code === 1).length === 3);
  held.resolve();
  const ends = await Promise.all(rivals.map(({ done }) => done));
  assert.deepEqual(ends.map(({ json }) => json.failure?.reason).sort(), [
    ...Array(3).fill("workflow_resume_running"),
    undefined,
  ]);
  assert.equal(world.model.requests.length, 2);

  assert.match((await resume(world, runId, "--cwd", world.home)).run.stderr, /another project; pass --cwd /);
  assert.match((await resume(world, "run_ffffffffff")).run.stderr, /There is no run/);
});

Deno.test("after a crash the advised command runs the mended file, and a resume alone says that it does not", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { "flow.js": ultracode(`return (await agent("[[say:paid]]")).toUppercase()`) });
  const { runId, resumeCommand } = (await world.run("flow.js")).json.failure;
  writeFiles(world.project, { "flow.js": ultracode(`return (await agent("[[say:paid]]")).toUpperCase()`) });
  const alone = await world.run("--resume-from-run-id", runId);
  assert.match(alone.events[0].message, /flow\.js has changed, and this resume runs its earlier text/);
  const advised = await world.cli(...resumeCommand.split(" ").slice(1));
  assert.deepEqual([advised.json, advised.named("workflow.notice"), world.model.requests.length], ["PAID", [], 1]);
});
