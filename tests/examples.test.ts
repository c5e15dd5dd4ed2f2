import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { commitFiles } from "./support/scratch.ts";
import { ACCEPT, createWorld, REPOSITORY } from "./support/world.ts";

const example = (name) => join(REPOSITORY, "examples", name);
const say = (value) => ({ kind: "say", text: JSON.stringify(value) });
const REFUSE = { kind: "http", status: 400 };

/** For each example: its args and flags, how the model behaves, and what must come of it. */
const CASES = {
  "flaky-tests.js": {
    args: { runs: 3, command: "echo >> runs; echo broken; [ $(wc -l < runs) != 2 ] || echo racy; false" },
    flags: ["--agent-file-write", "workspace"],
    script: ({ prompt }) => prompt.startsWith("List") ? say(prompt.match(/broken|racy/g)) : undefined,
    check({ flaky, alwaysFailing }) {
      assert.deepEqual([flaky.length, flaky[0].test, flaky[0].failures, flaky[0].diagnosis.cause], [
        1,
        "racy",
        1,
        "timing",
      ]);
      assert.deepEqual(alwaysFailing, ["broken"]);
    },
  },
  "review-then-verify.js": {
    args: {},
    code: 3,
    script: ({ prompt }) => prompt.includes("security") ? REFUSE : undefined,
    check: ({ confirmed, anglesNotReviewed }) =>
      assert.deepEqual([confirmed.length, anglesNotReviewed], [4, ["security"]]),
  },
  "migrate-in-worktrees.js": {
    args: { change: "rename old to new", check: "! grep bad *.txt" },
    flags: ["--agent-file-write", "enabled"],
    code: 3,
    script({ prompt, outputs }) {
      if (prompt.startsWith("Find")) return say(["a", "b"].map((name) => ({ name, paths: [`${name}.txt`] })));
      if (prompt.startsWith("Review")) return say({ isSound: true, problems: "" });
      if (!outputs.length) {
        return { kind: "run", command: prompt.includes("a.txt") ? "echo new > a.txt" : "echo bad > b.txt" };
      }
    },
    async check(result, world, run) {
      assert.deepEqual(result, { migrated: ["a"], needsAttention: [{ name: "b", problem: "b.txt:bad\n" }] });
      await world.cli("worktrees", "apply", run.runId);
      assert.deepEqual(["a.txt", "b.txt"].map((name) => readFileSync(join(world.project, name), "utf8")), [
        "new\n",
        "old\n",
      ]);
    },
  },
  "research-sweep.js": {
    args: { question: "Why?" },
    code: 3,
    flags: ["--agent-web-search", "enabled"],
    script: ({ prompt }) =>
      prompt.startsWith("Split") ? say(["open", "shut"]) : prompt.includes(": shut") ? REFUSE : undefined,
    check: ({ answer, facts, notResearched }) =>
      assert.deepEqual([typeof answer, facts.length, notResearched], ["string", 2, ["shut"]]),
  },
  "judge-panel.js": {
    args: { problem: "Slow imports" },
    script: ({ prompt, schema }) => schema && say({ best: prompt.match(/design-[12]/)[0], reason: "It came first." }),
    check: ({ winner, ranking }) =>
      assert.deepEqual([winner, ranking.map(({ reasons }) => reasons.length)], ["design-1", [2, 1, 0]]),
  },
  "until-nothing-new.js": {
    args: { target: "TODO" },
    script: ({ prompt }) => say([{ file: prompt.includes("none yet") ? "a.txt" : "b.txt", line: 1, note: "here" }]),
    check: ({ isExhausted, rounds, found }) => assert.deepEqual([isExhausted, rounds, found.length], [true, 4, 2]),
  },
};

for (const name of readdirSync(example("")).filter((name) => name.endsWith(".js"))) {
  Deno.test(`the example ${name} validates strictly, dry-runs and runs`, async () => {
    const { args, flags = [], script, check, code = 0 } = CASES[name];
    await using world = await createWorld({ script });
    commitFiles(world.project, { "a.txt": "old\n", "b.txt": "old\n" });
    const request = [example(name), "--args", JSON.stringify(args), ...flags];
    assert.deepEqual((await world.cli("run", ACCEPT, "--validate", "--strict", ...request)).json.warnings, []);
    assert.equal((await world.cli("run", ACCEPT, "--dry-run", ...request)).code, 0);
    const run = await world.run(...request);
    assert.equal(run.code, code, run.stdout);
    await check(run.json, world, run);
  });
}

Deno.test("the demo runs, and says that its model is scripted", async () => {
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["run", "-A", "tools/demo.ts"], {
    cwd: REPOSITORY,
  });
  const { confirmed, refuted } = JSON.parse(stdout);
  assert.deepEqual([confirmed.map(({ line }) => line), refuted], [[1, 2], 1]);
  assert.match(stderr, /The model is scripted/);
});
