// What a released version stored must open in every later one. Never regenerate these samples: add new ones.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { withLock } from "../../src/base/lock.ts";
import { assertHas } from "../jobs/support/jobs.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, jsonLines, REPOSITORY, ultracode } from "../support/world.ts";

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

// Each archive holds a project, a state root and what that version printed of them: a saved workflow whose job failed,
// whose attached resume was cancelled, and whose second job was killed in the middle of a turn. Journals and git name
// absolute paths, so it is unpacked where it was made.
const SAMPLE_ROOT = "/var/tmp/ultracode-for-codex-sample";

async function checkStoredState(version: number) {
  await using world = await createWorld({
    script: ({ outputs }) => ({ kind: "say", text: outputs.join().match(/step\d/g).join() }),
  });
  const [env, cwd] = [{ ULTRACODE_FOR_CODEX_HOME: join(SAMPLE_ROOT, "state") }, join(SAMPLE_ROOT, "project")];
  const cli = (...args: string[]) => world.start(args, { env, cwd }).done;
  const printed = JSON.parse(readFileSync(join(SAMPLE_ROOT, "printed.json"), "utf8"));
  const [first, last] = [printed.firstStatus, printed.lastStatus];
  const { error: _, ...lastStatus } = last;
  assertHas((await cli("status", first.jobId)).json, first);
  assertHas((await cli("status", last.runId)).json, lastStatus);
  assertHas((await cli("runs")).json.runs[0], { ...printed.runs.runs[0], partial: true });
  assert.deepEqual((await cli("inspect", last.jobId, "kept")).json, printed.inspect);
  const { worktrees } = (await cli("worktrees", "list", first.jobId)).json;
  assert.deepEqual(worktrees, printed.worktrees.worktrees.map((one) => ({ name: null, disposition: "open", ...one })));
  assertHas((await cli("verify", last.runId)).json, { ...printed.verify, valueCount: 2 });
  assert.match((await cli("watch", first.jobId)).stdout, /A newer run carries[^]*long started[^]*To carry on/);
  const page = readFileSync((await cli("report", first.runId)).json.reportPath, "utf8");
  for (const told of ["1 item dropped", "starting", "flaky failed", last.runId]) assert.ok(page.includes(told), told);
  const attached = basename(printed.worktrees.worktrees[1].path.match(/.*run_[^/]+/)[0]);
  assertHas((await cli("status", attached)).json, { state: "cancelled", jobId: null, resumedAs: last.runId });
  assert.match((await cli("logs", attached, "--plain")).stdout, /\[log\] starting[^]*flaky completed[^]*was cancelled/);

  // The approval holds, so no --permission is needed.
  const job = (await cli("run", ACCEPT, "--resume-from-run-id", first.jobId, "--agent-file-write", "workspace")).json;
  const { long, ...reused } = (await cli("wait", first.jobId, "--result")).json;
  assert.deepEqual(reused, { small: "small", big: 17000, dropped: [1, null], kept: "kept", wrote: "wrote" });
  assert.deepEqual([long, world.model.requests.length], ["step1,step2", 1], `version ${version}`);
  assert.equal((await cli("verify", job.runId)).json.status, "intact");
  await cli("worktrees", "apply", first.runId);
  const files = ["log.txt", "kept.txt", "steps.txt"].map((name) => readFileSync(join(cwd, name), "utf8"));
  assert.deepEqual(files, ["once\n", "kept\n", "step1\nstep2\n"]);
  await cli("worktrees", "drop", first.runId);
  await until("the worker is gone", () => !world.processes().length);
  const { removed, kept } = (await cli("prune", "--older-than", "0s")).json;
  assert.deepEqual([removed.filter(({ type }) => type === "run").length, kept], [4, []]);
}

function withSample(name: string, check: () => Promise<void>) {
  return withLock(`${SAMPLE_ROOT}.lock`, async () => {
    rmSync(SAMPLE_ROOT, { recursive: true, force: true });
    mkdirSync(SAMPLE_ROOT);
    execFileSync("tar", ["--no-same-owner", "-xzf", sample(`${name}.tar.gz`), "-C", SAMPLE_ROOT]);
    await check().finally(() => rmSync(SAMPLE_ROOT, { recursive: true }));
  }, 300_000);
}

for (const version of [1, 2]) {
  Deno.test(`a state root of version ${version} opens whole, and its killed run resumes`, () =>
    withSample(`state-v${version}`, () => checkStoredState(version)));
}

Deno.test("a run of version 2 with commands, threads and named worktrees, one of them applied, opens and goes on", () =>
  withSample("state-v2-worktrees", async () => {
    await using world = await createWorld({
      script: ({ outputs }) => ({ kind: "say", text: `${outputs.length} earlier call` }),
    });
    const [env, cwd] = [{ ULTRACODE_FOR_CODEX_HOME: join(SAMPLE_ROOT, "state") }, join(SAMPLE_ROOT, "project")];
    const cli = (...args: string[]) => world.start(args, { env, cwd }).done;
    const printed = JSON.parse(readFileSync(join(SAMPLE_ROOT, "printed.json"), "utf8"));
    assert.deepEqual((await cli("worktrees", "list", printed.runId)).json, printed);
    const flags = ["--execution", "attached", "--agent-file-write", "enabled", "--args", '{"more":true}'];
    const { json } = await cli("run", ACCEPT, "--resume-from-run-id", printed.runId, ...flags);
    assert.deepEqual([json, world.model.requests.length], [["1 earlier call", "Add\nkept\n"], 1]);
  }));
