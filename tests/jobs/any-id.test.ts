// Every id of a run works in every command, whether the run has a job or not.
import assert from "node:assert/strict";
import { readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { until } from "../support/scratch.ts";
import { ACCEPT, createWorld, jsonLines, portable, ultracode } from "../support/world.ts";
import { assertHas, FOREVER, killHard, launch, ownedBy, readJson, untilGone } from "./support/jobs.ts";

Deno.test("an attached run can be followed, steered and read, and its logs are the events that it printed", async () => {
  const gate = Promise.withResolvers();
  await using world = await createWorld({ script: ({ prompt }) => prompt === "hold" ? gate.promise : undefined });
  const script = portable(`phase("Ask"); log("hi")
    return parallel(["[[hang]]", "hold", "[[run:echo x]]"].map((prompt) => () => agent(prompt)))`);
  const run = world.startRun("--script", script, "--agent-concurrency", "2");
  await until("two agents run", () => world.model.requests.length === 2);
  const { runId } = run.output;
  const status = await world.cli("status");
  assert.equal(status.stderr, `[run] Taking the newest run, ${runId} (test).\n`);
  assertHas(status.json, {
    status: "running",
    jobId: null,
    pid: run.pid,
    alive: true,
    phase: "Ask",
    knownAgentCount: 3,
  });
  assert.equal((await world.cli("wait", runId, "--timeout-ms", "1")).code, 124);
  const followers = [["wait", "--result"], ["logs", "--follow"], ["watch"]].map((args) =>
    world.start([...args, runId])
  );

  assert.equal((await world.cli("pause", runId)).json.status, "paused");
  assert.equal((await world.cli("status", runId)).json.paused, true);
  assertHas((await world.cli("skip", runId, "1")).json, { status: "skipped", jobId: null, runId });
  await world.cli("unpause", runId);
  gate.resolve();
  const { stdout, stderr } = await run.done;
  const [waited, logged, watched] = await Promise.all(followers.map(({ done }) => done));
  assert.deepEqual([waited.stdout, jsonLines(logged.stdout)], [stdout, jsonLines(stderr)]);
  assert.equal(watched.stdout, (await world.cli("logs", "--plain")).stdout);
  assert.deepEqual(jsonLines((await world.cli("logs", "--tail", "2")).stdout), jsonLines(stderr).slice(-2));
  assert.equal((await world.cli("result")).stdout, stdout);
  assertHas(readJson((await world.cli("archive", runId)).json.archivePath), { resultText: stdout, metadata: null });

  const replay = await world.run("--resume-from-run-id", runId);
  assert.deepEqual(jsonLines((await world.cli("logs", replay.runId)).stdout), replay.events);
  assert.match((await world.start(["result"], { env: ownedBy() }).done).stderr, /no run of this Codex thread/);
});

Deno.test("the retries of an attached run are one launch, which a cancel reaches while it waits", async () => {
  await using world = await createWorld();
  world.writeSettings({ workflow: { retryDelayMs: 60_000 } });
  const run = world.startRun("--script", ultracode(`await agent("a"); throw new Error("boom")`), "--retry-limit", "2");
  const [{ runId: first }, { runId: second }] = await until(
    "it waits to retry",
    () => run.output.named("workflow.started")[1] && run.output.named("workflow.started"),
  );
  assertHas((await world.cli("status", first)).json, { state: "running", runId: second, tokens: 110, resumedAs: null });
  assert.equal((await world.run("--resume-from-run-id", first)).json.failure.reason, "workflow_resume_running");
  assertHas((await world.cli("cancel", first, "--wait")).json.terminalStatus, { state: "cancelled", runId: second });
  const { code, events } = await run.done;
  assert.deepEqual([code, jsonLines((await world.cli("logs", second)).stdout)], [130, events]);
});

Deno.test("wait and cancel follow an old job into the run's newest attempt, and every command says interrupted", async () => {
  await using world = await createWorld();
  const old = await launch(world, FOREVER);
  await killHard(old.pid);
  for (const command of [["status", old.runId], ["jobs"], ["runs"], ["verify", old.jobId]]) {
    assert.match((await world.cli(...command, "--plain")).stdout, /interrupted/);
  }
  const second = (await world.cli("run", ACCEPT, "--resume-from-run-id", old.jobId.slice(4, 16))).json;
  const waiting = world.start(["wait", old.jobId]);
  assertHas((await world.cli("wait", old.jobId, "--timeout-ms", "1")).json, {
    jobId: second.jobId,
    waitTimedOut: true,
  });
  assertHas((await world.cli("cancel", old.jobId)).json, { jobId: second.jobId, status: "signalled" });
  assertHas((await waiting.done).json, { jobId: second.jobId, state: "cancelled" });

  const third = await world.run("--resume-from-run-id", old.runId, "--script", ultracode("return 3"));
  assertHas(await world.cli("wait", old.jobId, "--result"), { code: 0, stdout: "3\n" });
  assertHas((await world.cli("status", old.jobId)).json, { state: "interrupted", resumedAs: third.runId });
});

Deno.test("the journal alone gives a job its end: after a lost result, and after a cancel that had to kill", async () => {
  await using world = await createWorld();
  const done = await launch(world, `await parallel([() => { throw new Error("bad") }]); return 1`);
  await untilGone(done.pid);
  const { runDirectory } = readJson(done.metadataPath);
  for (const file of [done.resultPath, done.progressPath, join(runDirectory, "summary.json")]) rmSync(file);
  assertHas((await world.cli("status", done.jobId)).json, { status: "completed", partial: true, droppedItemCount: 1 });
  assert.equal(readFileSync(done.resultPath, "utf8"), "1\n");

  const stuck = await launch(world, FOREVER);
  process.kill(stuck.pid, "SIGSTOP");
  assert.equal((await world.cli("cancel", stuck.jobId)).json.escalated, true);
  assert.equal((await world.cli("runs")).json.runs[0].status, "cancelled");
  assert.equal((await world.cli("verify", stuck.runId)).json.endState, "cancelled");
});

Deno.test("a run is pruned as a whole, or not at all", async () => {
  await using world = await createWorld();
  const first = await world.run("--script", ultracode("return 1"));
  const second = await world.run("--resume-from-run-id", first.runId);
  const age = ({ events }) => utimesSync(join(events[0].runDirectory, "journal.jsonl"), 0, 0);
  const pruned = async () => (await world.cli("prune", "--older-than", "1d")).json.removed.map(({ id }) => id);
  age(first);
  assert.deepEqual(await pruned(), []);
  age(second);
  assert.deepEqual(await pruned(), [second.runId, first.runId]);
});
