// What a released version stored must open in every later one. Never regenerate these samples: add new ones.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, jsonLines, REPOSITORY, ultracode } from "../support/world.ts";

const sample = (name) => join(REPOSITORY, "tests/fixtures/formats", name);

Deno.test("a version 1 run verifies and resumes, reusing its results and continuing its transcript", async () => {
  await using world = await createWorld({ script: ({ outputs }) => ({ kind: "say", text: outputs.join() }) });
  const [{ runId }] = jsonLines(readFileSync(sample("run-v1/journal.jsonl"), "utf8"));
  cpSync(sample("run-v1"), join(world.stateRoot, "workspaces/-1437897cbdfea0f1/subagents/workflows", runId), {
    recursive: true,
  });
  assert.equal((await world.cli("verify", runId)).json.endState, "cancelled");

  const run = await world.run("--resume-from-run-id", runId, "--cwd", "/", "--nested-workflows", "enabled");
  const { last, ...reused } = run.json;
  assert.deepEqual(reused, {
    args: { n: 1 },
    small: "small",
    shaped: [1, 1],
    big: 17000,
    failed: null,
    nested: "nested",
    spent: 40,
  });
  assert.match(last, /kept/);
  assert.deepEqual([world.model.requests.length, run.named("workflow.completed")[0].budgetSpent], [1, 60]);
});

Deno.test("a version 1 approval still approves", async () => {
  await using world = await createWorld();
  cpSync(sample("approvals-v1"), join(world.stateRoot, "approvals"), { recursive: true });
  writeFiles(world.project, { ".codex/workflows/approved.js": ultracode('return "approved"') });
  assert.equal((await world.run("--name", "approved")).json, "approved");
});
