import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import process from "node:process";
import { reconcileJob } from "../../src/jobs/reconcile.ts";
import { until } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import {
  assertHas,
  editJson,
  eventsOf,
  FOREVER,
  killHard,
  launch,
  ownedBy,
  readJson,
  untilEvents,
} from "./support/jobs.ts";

Deno.test("cancel stops a run resumably, unannounced, and leaves nothing running", async () => {
  await using world = await createWorld();
  const job = await launch(world, 'await agent("[[hang]]");', [], ownedBy());
  await until("the model is asked", () => world.model.requests.length);
  const { code, json } = await world.cli("cancel", job.jobId, "--wait", "--signal", "SIGTERM");
  assert.equal(code, 0);
  assertHas(json, { kind: "ultracode.workflow.background.cancel.wait", waitTimedOut: false });
  assertHas(json.cancel, { status: "signalled", signal: "SIGTERM", identityVerified: true, escalated: false });
  assert.match(json.cancel.processCommandLine, /workflow-worker/);
  assertHas(json.terminalStatus, { status: "failed", reason: "workflow_aborted", runningAgents: [] });
  assert.equal(json.terminalStatus.notification.status, "suppressed");
  assert.equal((await world.cli("wait", job.jobId)).code, 1);
  assert.match((await world.cli("cancel", job.jobId, "--plain")).stdout, /^\[cancel\] job_\S+ not_running/);
  await until("nothing is left running", () => world.processes().length === 0);
});

Deno.test("cancel kills a run that does not stop, with its agents, and saves why", async () => {
  await using world = await createWorld();
  const job = await launch(world, 'await agent("[[run:sleep 600]]");');
  await untilEvents(job, "workflow.agent.activity");
  process.kill(job.pid, "SIGSTOP");
  const early = await world.cli("cancel", job.jobId, "--wait", "--timeout-ms", "1");
  assert.deepEqual([early.code, early.json.waitTimedOut], [124, true]);

  assertHas((await world.cli("cancel", job.jobId)).json, { status: "signalled", escalated: true });
  const status = (await world.cli("status", job.jobId)).json;
  assertHas(status, { status: "failed", reason: "workflow_aborted", alive: false });
  assert.ok(readJson(job.resultPath).failure.resumeCommand.includes(job.runId));
  await until("nothing is left running", () => world.processes().length === 0);
});

Deno.test("after kill -9 a wait returns, and the status gives a command that resumes without paying twice", async () => {
  await using world = await createWorld();
  const job = await launch(
    world,
    'return [await agent("[[say:a]]"), await agent("[[hang:1]][[say:b]]")];',
    [],
    ownedBy(),
  );
  await until("the second agent runs", () => world.model.requests.length === 2);
  assert.equal((await world.cli("status", job.jobId)).json.runningAgents[0].agentId, "agent_2");
  const waiting = world.start(["wait", job.jobId, "--interval-ms", "20"]);
  await killHard(job.pid);
  const { code, json: status } = await waiting.done;
  assert.equal(code, 1);
  assertHas(status, { status: "exited_unknown", runId: job.runId, alive: false, runningAgents: [], tokens: 110 });
  const relay = () => readJson(join(dirname(job.resultPath), "relay.json"));
  assert.equal(relay().outcome.status, "exited_unknown");
  await until("a notifier has tried", () => relay().attempts > 0);
  const result = await world.cli("result", job.jobId);
  assert.equal(result.code, 2);
  assert.ok(result.stderr.includes(status.resumeCommand));
  assert.match((await world.cli("pause", job.jobId)).stderr, /is not running: it is interrupted/);

  const resumed = (await world.cli(...status.resumeCommand.split(" ").slice(1))).json;
  assert.deepEqual((await world.cli("wait", resumed.jobId, "--result")).json, ["a", "b"]);
  assert.equal(world.model.requests.length, 3);
});

Deno.test("a reused pid is never signalled, and reconciling finds its job dead", async () => {
  await using world = await createWorld();
  const bystander = await launch(world, FOREVER);
  const victim = await launch(world, FOREVER, [], ownedBy());
  const directory = dirname(victim.metadataPath);
  const outcome = () => readJson(join(directory, "relay.json")).outcome?.status;
  await reconcileJob(directory);
  assert.equal(outcome(), undefined);
  await killHard(victim.pid);
  editJson(victim.metadataPath, (metadata) => metadata.pid = bystander.pid);
  await reconcileJob(directory);
  assert.equal(outcome(), "exited_unknown");

  const { code, json } = await world.cli("cancel", victim.jobId);
  assert.deepEqual([code, json.status, json.identityVerified], [1, "identity_mismatch", false]);
  assert.equal((await world.cli("pause", bystander.jobId)).json.status, "paused");
  assert.deepEqual(eventsOf(bystander).map(({ event }) => event), ["workflow.started", "workflow.paused"]);
});

Deno.test("pause holds new agents back, skip fails one, and each command gives the worker's answer", async () => {
  await using world = await createWorld();
  const body = 'return parallel([() => agent("[[hang]]", { label: "stuck" }), () => agent("[[say:ok]]")]);';
  const job = await launch(world, body, ["--agent-concurrency", "1"]);
  await until("the first agent runs", () => world.model.requests.length);
  const answer = async (command: string) => (await world.cli(command, job.jobId)).json.status;
  assert.deepEqual([await answer("unpause"), await answer("pause"), await answer("pause")], [
    "not_paused",
    "paused",
    "already_paused",
  ]);

  const unknown = await world.cli("skip", job.jobId, "nobody");
  assert.equal(unknown.code, 1);
  assert.match(unknown.stderr, /No queued or running agent is called "nobody"/);
  assert.equal((await world.cli("skip", "--progress-path", job.progressPath, "nobody")).stderr, unknown.stderr);
  assert.match((await world.cli("skip", job.jobId)).stderr, /^skip needs a job and an agent/);
  assertHas((await world.cli("skip", job.jobId, "stuck")).json, { status: "skipped", agentId: "agent_1" });
  await untilEvents(job, "workflow.agent.failed");
  assertHas((await world.cli("status", job.jobId)).json, { paused: true, runningAgents: [], partial: true });
  assert.equal(world.model.requests.length, 1);

  assert.equal(await answer("unpause"), "unpaused");
  assert.deepEqual((await world.cli("wait", job.jobId, "--result")).json, [null, "ok"]);
  assert.equal((await world.cli("status", job.jobId)).json.failedAgents[0].reason, "workflow_agent_skipped");
});
