import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ModelRequest, Reply } from "../../tools/scripted-model.ts";
import { commitFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { REFUSED } from "./reviewer.ts";

const say = (value: unknown): Reply => ({
  kind: "say",
  text: typeof value === "string" ? value : JSON.stringify(value),
});
const TASK = ["--name", "task", "--args", '{"prompt":"Why is it slow?"}'];
const part = (title: string) => ({ title, focus: `Study ${title}.` });
const PHASED = {
  rationale: "It has parts.",
  mode: "phase_parallel",
  phases: [
    { title: "Look", goal: "Survey", agents: [part("disk"), part("network")] },
    { title: "Look", goal: "Challenge", agents: [part("doubts")] },
  ],
};

/** A model whose planner gives `plan`, whose workers report on their part, and whose last agent lists what it got. */
async function taskWorld(plan: Reply, failing: string[] = []) {
  const efforts: (string | undefined)[] = [];
  const world = await createWorld({
    script({ prompt, schema, body }) {
      efforts.push(body.reasoning?.effort);
      if (schema) return plan;
      const topic = /Study (\w+)\./.exec(prompt)?.[1];
      const seen = `saw ${prompt.match(/(?<=^About )\w+/gm) ?? "nothing"}`;
      return !topic ? say(`Answer: ${seen}`) : failing.includes(topic) ? REFUSED : say(`About ${topic}: ${seen}`);
    },
  });
  return Object.assign(world, { efforts });
}

Deno.test("task plans at medium effort, runs its phases in order and returns the last agent's text", async () => {
  await using world = await taskWorld(say(PHASED));
  const run = await world.run(...TASK, "--reasoning-effort", "high");
  assert.equal(run.json, "Answer: saw disk,network,doubts");
  assert.match(world.model.requests.at(-1)!.prompt, /About doubts: saw disk,network/);
  assert.deepEqual(world.efforts, ["medium", "high", "high", "high", "high"]);
  const [{ mode, rationale, phaseCount }] = run.named("workflow.plan.ready");
  assert.deepEqual([mode, rationale, phaseCount], ["phase_parallel", "It has parts.", 3]);
  const planned = run.named("workflow.phase.planned");
  assert.deepEqual(planned.map((e) => [e.title, e.plannedAgentCount]), [["1. Look", 2], ["2. Look", 1], ["Answer", 1]]);
  assert.deepEqual(
    planned.flatMap((e) => e.plannedAgents.map(({ label }: { label: string }) => label)).sort(),
    run.named("workflow.agent.started").slice(1).map(({ label }) => label).sort(),
  );
});

Deno.test("task uses one agent when the plan says so, or when there is no plan", async () => {
  for (const plan of [say({ ...PHASED, mode: "single" }), REFUSED]) {
    await using world = await taskWorld(plan);
    const run = await world.run("--name", "task");
    assert.deepEqual([run.json, run.named("workflow.plan.ready")[0].mode, world.efforts.length], [
      "Answer: saw nothing",
      "single",
      2,
    ]);
  }
});

Deno.test("task says which part failed, and fails when a whole phase does", async () => {
  await using some = await taskWorld(say(PHASED), ["network"]);
  assert.equal(
    (await some.run(...TASK)).json,
    "Answer: saw disk,doubts\n\nThis answer is partial. These parts failed: network.",
  );
  await using all = await taskWorld(say(PHASED), ["doubts"]);
  assert.match((await all.run(...TASK)).json.failure.error, /Every agent of "2. Look" failed/);
});

/** The builder adds a line and claims success. The verifier counts the lines, and wants three. */
function countingModel({ prompt, outputs, body }: ModelRequest): Reply {
  if (prompt.startsWith("You are the builder")) {
    return body.input.at(-1).role !== "user"
      ? say("Everything passes.")
      : { kind: "run", command: "echo line >> work.txt" };
  }
  if (!outputs.length) return { kind: "run", command: "echo count=$(wc -l < work.txt)" };
  const count = Number(/count=\s*(\d+)/.exec(outputs[0]!)![1]);
  return say({
    criterion1: { evidence: "It exists.", met: true },
    criterion2: { evidence: `Counted ${count}.`, met: count >= 3 },
  });
}

Deno.test("goal believes only its verifier, says when it did not converge, and goes on from there", async () => {
  const told = [];
  await using world = await createWorld({
    script: (request) => (request.schema || told.push(request.latest), countingModel(request)),
  });
  commitFiles(world.project, { "work.txt": "" });
  const flags = (maxRounds: number) => {
    const args = { task: "Fill work.txt.", criteria: ["It exists.", "It has three lines."], maxRounds };
    return ["--args", JSON.stringify(args), "--agent-file-write", "workspace"];
  };
  const short = await world.run("--name", "goal", ...flags(2));
  assert.deepEqual([short.json.converged, short.json.rounds], [false, 2]);
  assert.match(short.json.summary, /^Did not converge: 1 of 2/);
  assert.deepEqual(short.json.criteria[1], { criterion: "It has three lines.", evidence: "Counted 2.", met: false });

  const { json } = await world.run("--resume-from-run-id", short.runId, ...flags(9));
  assert.deepEqual([json.converged, json.rounds, json.history.length], [true, 3, 3]);
  assert.equal(readFileSync(join(world.project, "work.txt"), "utf8"), "line\n".repeat(3));
  const prompts = world.model.requests.map(({ prompt }) => prompt);
  assert.match(told.at(-1), /NOT MET: It has three lines\.\nCounted 2\./);
  assert.doesNotMatch(prompts.at(-1)!, /Everything passes/);
});

for (const isInGit of [true, false]) {
  Deno.test(`goal pays no verifier while its check fails, and believes none that edits${isInGit ? "" : ", outside git"}`, async () => {
    const script = (request) =>
      !request.schema
        ? countingModel(request)
        : request.outputs.length
        ? say({ criterion1: { evidence: "Trust me.", met: true } })
        : { kind: "run", command: "mkdir -p __pycache__; date +%N > __pycache__/a; echo fixed > by-verifier" };
    await using world = await createWorld({ script });
    if (isInGit) commitFiles(world.project, {});
    const args = JSON.stringify({ task: "Fill work.txt.", check: "wc -l work.txt; [ $(wc -l < work.txt) -gt 1 ]" });
    const run = await world.run("--name", "goal", "--args", args, "--agent-file-write", "workspace");
    const unmet = run.json.history.map(({ checks }) =>
      checks.filter(({ met }) => !met).map(({ evidence }) => evidence.slice(0, 27))
    );
    assert.deepEqual(unmet, [["It ended with 1.\n1 work.txt"], ["Files changed while the ver"], []]);
    const verifiers = run.named("workflow.agent.completed").filter(({ phase }) => phase === "Verify");
    assert.deepEqual([run.json.converged, verifiers.map(({ label }) => label)], [true, ["verify:2", "verify:3"]]);
  });
}

Deno.test("goal gives up after a round that changes nothing, unless more rounds are asked for", async () => {
  await using world = await createWorld({ script: () => say("I am blocked.") });
  const args = (more = {}) => ["--args", JSON.stringify({ task: "x", check: "false", ...more }), "--allow", "write"];
  const run = await world.run("--name", "goal", ...args());
  assert.deepEqual([run.code, run.json.rounds], [3, 2]);
  assert.match(run.json.summary, /changed no file\. The builder said: "I am blocked\."/);
  const { json } = await world.run("--resume-from-run-id", run.runId, ...args({ maxRounds: 4 }));
  assert.deepEqual([json.rounds, world.model.requests.length], [4, 4]);
});

Deno.test("goal fails when its verifier does", async () => {
  await using world = await createWorld({ script: ({ schema }) => schema ? REFUSED : say("Done.") });
  const run = await world.run("--name", "goal", "--args", '{"task":"x"}', "--agent-file-write", "workspace");
  assert.deepEqual([run.code, run.json.failure.phase], [1, "Verify"]);
});
