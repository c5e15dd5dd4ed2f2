import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { identify } from "../../src/base/process-identity.ts";
import { reconcileJob } from "../../src/jobs/reconcile.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import {
  editJson,
  endOf,
  killHard,
  ownedBy,
  processCommand,
  processDirectory,
  readJson,
  startShell,
  UNTIL_GO,
  untilLogged,
} from "./support/jobs.ts";

Deno.test("cancel lets the command clean up, is not announced, and leaves an ended job alone", async () => {
  await using world = await createWorld();
  const line = `trap 'echo cleaned; exit 7' TERM; echo ready; ${UNTIL_GO}`;
  const started = await startShell(world, line, ["--critical"], ownedBy());
  await untilLogged(started, "ready");
  const refused = await world.cli("process", "cancel", started.id);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /needs --force/);

  const { job, cancellation } = await processCommand(world, ["cancel", started.id, "--force"]);
  assert.deepEqual([job.status, job.exitCode, cancellation.status], ["cancelled", 7, "cancelled"]);
  assert.equal(job.notification.status, "suppressed");
  assert.equal(readFileSync(job.logs.stdout, "utf8"), "ready\ncleaned\n");
  const again = await processCommand(world, ["cancel", started.id]);
  assert.deepEqual([again.job, again.cancellation.status], [job, "already_ended"]);
});

Deno.test("cancel clears descendants that ignore SIGTERM, in the group or out of it", async () => {
  await using world = await createWorld();
  const stubborn = `sh -c 'trap "" TERM; echo $$; exec sleep 600'`;
  const started = await processCommand(world, ["start", "--shell", "--", `${stubborn} & set -m; ${stubborn} & wait`]);
  await untilLogged(started.job, "\n");
  const pids = await until("both descendants run", () => {
    const lines = readFileSync(started.job.logs.stdout, "utf8").split("\n").slice(0, -1);
    return lines.length === 2 ? lines.map(Number) : undefined;
  });
  const { job } = await processCommand(world, ["cancel", started.job.id]);
  assert.deepEqual([job.status, job.signal], ["cancelled", "SIGTERM"]);
  assert.deepEqual(pids.map(identify), [undefined, undefined]);
});

Deno.test("the next command fails and announces a job whose worker was killed; cancel stops what is left", async () => {
  await using world = await createWorld();
  const { id, workerPid, pid } = await startShell(world, "sleep 600", [], ownedBy());
  const waiting = world.start(["process", "status", id, "--wait", "--poll-interval-ms", "50", "--json"]);
  await killHard(workerPid);
  const { job } = (await waiting.done).json;
  assert.equal(job.status, "failed");
  assert.match(job.errorMessage, /worker died/);
  const relay = () => readJson(join(processDirectory(world, id), "relay.json"));
  assert.deepEqual(relay().outcome, { status: "failed", exitCode: null });
  await until("a notifier has tried", () => relay().attempts > 0);

  assert.match((await world.cli("process", "rerun", id)).stderr, /still run/);
  assert.equal((await processCommand(world, ["cancel", id])).job.status, "cancelled");
  assert.equal(identify(pid), undefined);
});

Deno.test("reconciling saves a dead worker's end for the relay, and leaves a live or missing job alone", async () => {
  await using world = await createWorld();
  const { id, workerPid } = await startShell(world, "sleep 600", [], ownedBy());
  const directory = processDirectory(world, id);
  const stored =
    () => [readJson(join(directory, "job.json")).state.status, readJson(join(directory, "relay.json")).outcome];
  await reconcileJob(directory);
  assert.deepEqual(stored(), ["running", undefined]);
  await killHard(workerPid);
  await reconcileJob(directory);
  assert.deepEqual(stored(), ["failed", { status: "failed", exitCode: null }]);
  await reconcileJob(processDirectory(world, "job-0-00000000"));
});

Deno.test("a reused pid is never signalled, and the failed cancel can be retried", async () => {
  await using world = await createWorld();
  const bystander = await startShell(world, "exec sleep 600");
  const victim = await startShell(world, "exec sleep 600");
  await killHard(victim.workerPid);
  await killHard(victim.pid);
  editJson(join(processDirectory(world, victim.id), "job.json"), (record) => {
    record.worker.pid = bystander.workerPid;
    record.started.group.leader.pid = bystander.pid;
  });
  const { code, json } = await world.cli("process", "cancel", victim.id, "--json");
  assert.deepEqual([code, json.job.status, json.cancellation.status], [1, "cancel_failed", "cancel_failed"]);
  assert.equal((await processCommand(world, ["cancel", victim.id])).job.status, "cancelled");
  assert.equal((await processCommand(world, ["status", bystander.id])).job.status, "running");
});

Deno.test("a job that is cancelled before its worker is up never runs", async () => {
  await using world = await createWorld();
  const stall = join(world.root, "stall.cjs");
  writeFiles(world.root, {
    "stall.cjs":
      'if (process.argv.includes("process-worker")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);',
  });
  const { job } = await processCommand(world, ["start", "--", "touch", "ran"], { NODE_OPTIONS: `-r ${stall}` });
  assert.deepEqual([job.status, job.pid], ["queued", null]);
  assert.equal((await processCommand(world, ["cancel", job.id])).job.status, "cancelled");
  await until("nothing is left running", () => world.processes().length === 0);
  assert.deepEqual(readdirSync(world.project), []);
});

Deno.test("what an ended job left running is reported, and cancel stops it and leaves the job's end alone", async () => {
  await using world = await createWorld();
  const { id } = await startShell(world, "sleep 600 & echo $!");
  const job = await endOf(world, id);
  const pid = Number(readFileSync(job.logs.stdout, "utf8"));
  assert.deepEqual([job.status, job.leftoverPids], ["completed", [pid]]);
  assert.match((await world.cli("process", "result", id)).stdout, new RegExp(`left processes running: ${pid}.*cancel`));
  const cancelled = await processCommand(world, ["cancel", id]);
  assert.deepEqual(cancelled.cancellation, { status: "already_ended", stoppedPids: [pid] });
  assert.deepEqual([cancelled.job.status, cancelled.job.leftoverPids, identify(pid)], ["completed", [], undefined]);
});
