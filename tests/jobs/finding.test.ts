import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, until } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable, ultracode } from "../support/world.ts";
import { assertHas, FOREVER, killHard, launch, ownedBy } from "./support/jobs.ts";

const script = (body: string) => ["--script", ultracode(body)];

Deno.test("runs lists the newest attempt of each line, and result says how an attached run ended", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "sub/a.txt": "a" });
  const done = await world.run(...script("return { n: 1 }"), "--cwd", "sub");
  const first = await world.run(...script(`throw new Error("boom")`));
  const second = await world.run("--resume-from-run-id", first.runId);
  const foreign = await world.run(...script("return 2"), "--cwd", world.home);
  const live = world.startRun(...script(FOREVER));
  const liveId = await until("the run has started", () => live.output.runId);
  assertHas((await world.cli("runs")).json.runs[0], { runId: liveId, status: "running", resumeCommand: null });
  assertHas(await world.cli("result", liveId), { code: 2, stdout: "" });
  await killHard(live.pid);

  const { runDirectory } = done.named("workflow.started")[0];
  const broken = `run_${crypto.randomUUID()}`;
  mkdirSync(join(runDirectory, "..", broken));
  const { runs, invalidRuns } = (await world.cli("runs")).json;
  assert.deepEqual(
    runs.map(({ runId, status, attemptCount, resumeCommand }) => [runId, status, attemptCount, resumeCommand]),
    [
      [liveId, "interrupted", 1, live.output.named("workflow.started")[0].resumeCommand],
      [second.runId, "failed", 2, second.json.failure.resumeCommand],
      [done.runId, "completed", 1, null],
    ],
  );
  assert.deepEqual([runs[2].resultPath, invalidRuns[0].runId], [join(runDirectory, "result.json"), broken]);
  assert.equal((await world.cli("runs", "--cwd", world.home)).json.runs[0].runId, foreign.runId);
  assert.match(
    (await world.cli("runs", "--all", "--plain")).stdout,
    /^\[runs\] 4 runs in all projects\n\[run\] run_\S+ interrupted: test, started 2\S+, in \S+project\n\[run\] +Resume: /,
  );

  assertHas(await world.cli("result", done.runId.slice(0, 12)), { code: 0, stdout: done.stdout, stderr: "" });
  assert.match((await world.cli("result", done.runId, "--format", "sarif")).stderr, /is for the result of code-review/);
  const failed = await world.cli("result", first.runId);
  assertHas(failed, { code: 1, stdout: "" });
  assert.match(failed.stderr, new RegExp(`failed: .*boom.*newer run .* result ${second.runId}`, "s"));
  assert.equal((await world.cli("result", liveId)).code, 2);
});

Deno.test("a partial job says how to finish it, until a resume by its job id has", async () => {
  await using world = await createWorld();
  const items = portable(`return parallel([1, 2].map((n) => () => agent("item " + n)))`);
  const job = (await world.cli("run", ACCEPT, "--script", items, "--budget", "10", "--agent-concurrency", "1")).json;
  const finish = new RegExp(`the budget cut it short.* To finish it: .*${job.runId}.* --budget`);
  assert.match((await world.cli("wait", job.jobId, "--plain")).stdout, finish);
  assert.match((await world.cli("result", job.jobId)).stderr, finish);
  assert.match((await world.cli("runs", "--plain")).stdout, finish);

  const still = await world.run("--resume-from-run-id", job.jobId);
  assert.match((await world.cli("result", still.runId)).stderr, /completed \(partial\).*To finish it/s);
  const more = await world.run("--resume-from-run-id", job.jobId.slice(0, 12), "--budget", "100");
  assert.deepEqual([more.json.filter(Boolean).length, world.model.requests.length], [2, 2]);
  assertHas((await world.cli("status", job.jobId)).json, { resumedAs: more.runId, recommendation: null });
  assert.match((await world.cli("result", job.jobId)).stderr, new RegExp(`^Partial: .*result ${more.runId}\n$`, "s"));
  assert.equal((await world.run("--resume-from-run-id", "job_zz")).json.failure.reason, "workflow_input_invalid");
});

Deno.test("a cancelled job is called so, and offers its resume command until a newer run carries it on", async () => {
  await using world = await createWorld();
  const { jobId, runId } = await launch(world, FOREVER);
  assert.match(
    (await world.cli("cancel", jobId, "--plain")).stdout,
    new RegExp(`\\[job\\] ${jobId} cancelled: .*\n\\[job\\] +Resume: .*${runId}`),
  );
  assert.match((await world.cli("jobs", "--plain")).stdout, new RegExp(`${jobId} cancelled: `));

  const resumed = await world.run("--resume-from-run-id", jobId, ...script("return 1"));
  const { json } = await world.cli("status", jobId);
  assertHas(json, { status: "failed", reason: "workflow_aborted", resumedAs: resumed.runId, resumeCommand: null });
  const pointer = new RegExp(`A newer run carries this one on: \\S+ result ${resumed.runId}\n`);
  const { stdout } = await world.cli("status", jobId, "--plain");
  assert.match(stdout, pointer);
  assert.doesNotMatch(stdout, /Resume:/);
  assert.match((await world.cli("watch", jobId)).stdout, pointer);
  const result = await world.cli("result", jobId);
  assert.deepEqual([result.code, result.json.kind], [1, "ultracode.workflow.failure"]);
  assert.match(result.stderr, pointer);

  const pruned = (await world.cli("prune", "--older-than", "0s", "--dry-run", "--plain")).stdout;
  for (const id of [jobId, resumed.runId]) assert.ok(pruned.includes(`${id} (test, in ${world.project})`), pruned);
});

Deno.test("with no id, commands that look take the newest job, and those that steer never do", async () => {
  await using world = await createWorld();
  assert.match((await world.cli("status")).stderr, /^There is no run in \S+project\. .* runs /);
  const owned = await launch(world, "return 1", [], ownedBy());
  const newest = await launch(world, "return 2");
  const foreign = await launch(world, "return 3", ["--cwd", world.home]);
  for (const command of ["wait", "status", "logs", "watch", "result"]) {
    const { code, stderr } = await world.cli(command);
    assert.deepEqual([code, stderr], [0, `[job] Taking the newest job, ${newest.jobId} (test).\n`]);
  }
  assert.equal((await world.cli("status", "--cwd", world.home)).json.jobId, foreign.jobId);
  assert.equal((await world.start(["status"], { env: ownedBy() }).done).json.jobId, owned.jobId);
  const stranger = await world.start(["result"], { env: ownedBy("thread-bbbbbbbb") }).done;
  assert.match(stranger.stderr, /no run of this Codex thread/);
  for (const command of ["cancel", "pause", "unpause", "archive"]) {
    assert.match((await world.cli(command)).stderr, /^Name a job/);
  }
});
