import assert from "node:assert/strict";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryPath } from "../../src/base/files.ts";
import { commitFiles, until, writeFiles, writeShellScript } from "../support/scratch.ts";
import { ACCEPT, createWorld, jsonLines, ultracode } from "../support/world.ts";
import {
  assertHas,
  eventsOf,
  exposedPaths,
  FOREVER,
  killHard,
  launch,
  ownedBy,
  readJson,
  untilGone,
} from "./support/jobs.ts";

const relayOf = (job: { resultPath: string }) => readJson(join(dirname(job.resultPath), "relay.json"));

Deno.test("a background run gives the records, files and bytes of an attached one", async () => {
  await using world = await createWorld();
  const body = `phase("Ask"); return { answer: await agent("[[say:yes]]", { label: "asker" }) };`;
  const job = await launch(world, body, ["--progress", "plain"], ownedBy());
  assertHas(job, { kind: "ultracode.workflow.background", version: 1, status: "launched" });
  assert.equal(job.resultPath, join(world.stateRoot, "background", job.jobId, "result.json"));
  assert.equal(eventsOf(job)[0].event, "workflow.started");
  assert.equal(readFileSync(job.pidPath, "utf8"), `${job.pid}\n`);
  assertHas(readJson(job.metadataPath), { ...job, notices: undefined, cwd: world.project });

  const waited = await world.cli("wait", job.jobId);
  assert.equal(waited.code, 0);
  assertHas(waited.json, {
    kind: "ultracode.workflow.background.status",
    status: "completed",
    runId: job.runId,
    resultReady: true,
    progressEventCount: eventsOf(job).length,
    malformedProgressLineCount: 0,
    lastEvent: "workflow.completed",
    lastStatus: "completed",
    reason: null,
    resumeCommand: null,
    completedAgentCount: 1,
    knownAgentCount: 1,
    phase: "Ask",
    tokens: 110,
    partial: false,
    resultViewedAt: null,
  });
  await untilGone(job.pid);
  assert.equal(relayOf(job).outcome.status, "completed");

  const attached = await world.run("--script", ultracode(body));
  assert.equal((await world.cli("result", job.runId, "--peek")).stdout, attached.stdout);
  assert.equal(relayOf(job).resultViewedAt, undefined);
  assert.equal((await world.cli("wait", "--metadata-path", job.metadataPath, "--result")).stdout, attached.stdout);
  assert.equal((await world.cli("status", job.jobId.slice(4, 12))).json.notification.status, "suppressed");
  assert.match(
    (await world.cli("status", job.metadataPath, "--plain")).stdout,
    /^\[job\] job_\S+ completed: test, 1\/1/,
  );

  const { archivePath, progressEventCount } = (await world.cli("export", "--job-id", job.jobId)).json;
  assert.equal(archivePath, join(world.stateRoot, "archive", `${job.jobId}.json`));
  assertHas(readJson(archivePath), { progressEvents: eventsOf(job), resultText: attached.stdout });
  assert.equal(progressEventCount, eventsOf(job).length);
  assert.match(
    (await world.cli("archive", job.jobId, "--out-dir", "out", "--plain")).stdout,
    /^\[archive\].*project\/out\//,
  );
  assert.deepEqual(exposedPaths(world.stateRoot), []);
});

Deno.test("a run that fails before it starts fails the launch, and leaves no job", async () => {
  await using world = await createWorld();
  const { runId, jobId, pid } = await launch(world, "return 1;");
  const [{ runDirectory }] = (await world.cli("wait", jobId)).json.runs;
  await untilGone(pid);
  appendFileSync(join(runDirectory, "journal.jsonl"), "damage\n{}\n");
  const broken = join(world.root, "broken-codex");
  writeShellScript(broken, "echo no luck >&2; exit 1");

  for (
    const [args, message] of [
      [["--resume-from-run-id", runId], /line \d/],
      [["--script", ultracode('await agent("hi");'), "--command", broken], /no luck/],
      [["--script", ultracode(""), "--reasoning-effort", "bogus"], /reasoning-effort/],
    ] as const
  ) {
    const { code, stderr } = await world.start(["run", ACCEPT, ...args], { env: ownedBy() }).done;
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(join(world.stateRoot, "background")), [jobId]);
});

Deno.test("a failed job gives its reason and resume command, and is found by the run of any attempt", async () => {
  await using world = await createWorld();
  world.writeSettings({ workflow: { retryDelayMs: 1 } });
  const job = await launch(world, 'await agent("hi"); throw new Error("boom");', ["--retry-limit", "1"], ownedBy());
  const { code, json: status } = await world.cli("wait", job.runId);
  assert.equal(code, 1);
  assertHas(status, { status: "failed", reason: "workflow_failed", tokens: 110 });
  assert.match(status.error, /boom/);
  assert.deepEqual(status.runs.map(({ runId }: { runId: string }) => runId), [job.runId, status.runId]);
  assert.ok(status.resumeCommand.includes(status.runId));
  const result = await world.cli("result", status.runId.slice(0, 12));
  assert.deepEqual([result.code, result.json.kind], [1, "ultracode.workflow.failure"]);
  assert.equal(relayOf(job).outcome.status, "failed");
});

Deno.test("partial work never looks complete, and a result that looks like a failure is none", async () => {
  await using world = await createWorld();
  const partial = await launch(
    world,
    'return parallel([() => agent("[[http:400]]", { label: "bad" })]);',
    [],
    ownedBy(),
  );
  const { code, stdout, stderr } = await world.cli("wait", partial.jobId, "--result");
  assert.deepEqual([code, JSON.parse(stdout)], [3, [null]]);
  assert.match(stderr, /^Failed: agent_1 \(bad\).*\nThe result is partial: 1 agent failed.*To finish it: /);
  assertHas((await world.cli("status", partial.jobId)).json, {
    status: "completed",
    partial: true,
    failedAgentCount: 1,
  });
  assert.match((await world.cli("jobs", "--plain")).stdout, /completed \(partial\)/);
  assert.equal(relayOf(partial).outcome.status, "partial");

  const cut = await launch(world, 'await agent("a"); try { await agent("b"); } catch {}', ["--budget", "5"], ownedBy());
  assertHas((await world.cli("wait", cut.jobId)).json, { status: "completed", partial: true, budgetExhausted: true });

  const lookalike = await launch(world, 'return { kind: "ultracode.workflow.failure", failure: { reason: "x" } };');
  assertHas((await world.cli("wait", lookalike.jobId)).json, { status: "completed", reason: null });
});

Deno.test("logs filters, tails and follows; waiting on a running job times out", async () => {
  await using world = await createWorld();
  const job = await launch(world, `for (let i = 0; i < 1000; i++) log("line " + i); ${FOREVER}`);
  const following = world.start(["logs", job.jobId, "--follow"]);
  await until("the follower has caught up", () => following.output.stdout.includes("line 999"));

  const logs = async (...flags: string[]) => (await world.cli("logs", job.jobId, ...flags)).stdout;
  assert.equal(await logs("--tail", "2", "--plain"), "[log] line 998\n[log] line 999\n");
  assert.deepEqual(jsonLines(await logs("--tail", "1", "--event", "workflow.started")), [eventsOf(job)[0]]);
  assert.equal(await logs("--tail", "0"), readFileSync(job.progressPath, "utf8"));
  const timedOut = await world.cli("wait", job.jobId, "--timeout-ms", "1", "--result");
  assert.equal(timedOut.code, 124);
  assertHas(timedOut.json, { status: "running", alive: true, waitTimedOut: true, waitTimeoutMs: 1 });
  assertHas(await world.cli("result", job.jobId), { code: 2, stdout: "" });

  await world.cli("cancel", job.jobId);
  assert.equal((await following.done).stdout, readFileSync(job.progressPath, "utf8"));
  await untilGone(job.pid);
  const status = (await world.cli("status", job.jobId)).json;
  assert.equal(status.progressEventCount, 1004);
  rmSync(`${job.progressPath}.checkpoint`);
  assert.deepEqual((await world.cli("status", job.jobId)).json, status);
  appendFileSync(job.progressPath, 'not json\n{"event":"workflow.lo');
  assertHas((await world.cli("status", job.jobId)).json, { progressEventCount: 1004, malformedProgressLineCount: 2 });
});

Deno.test("jobs lists this project's jobs, newest first, and names damaged ones", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "sub/file": "" });
  mkdirSync(join(world.root, "other"));
  const first = await launch(world, "");
  const second = await launch(world, "", ["--cwd", "sub"]);
  const foreign = await launch(world, "", ["--cwd", "../other"]);
  const root = join(world.stateRoot, "background");
  writeFiles(root, {
    "job_torn/metadata.json": "{",
    "job_empty/x": "",
    "job_copy/metadata.json": readFileSync(first.metadataPath),
  });

  const ids = (jobs: { jobId: string }[]) => jobs.map(({ jobId }) => jobId);
  const { json } = await world.cli("jobs", "--cwd", "sub");
  assertHas(json, { kind: "ultracode.workflow.background.jobs", count: 2, backgroundRoot: root });
  assert.deepEqual(ids(json.jobs), [second.jobId, first.jobId]);
  assert.deepEqual(ids(json.invalidJobs).sort(), ["job_copy", "job_empty", "job_torn"]);
  assert.deepEqual(ids((await world.cli("list", "--all")).json.jobs), [foreign.jobId, second.jobId, first.jobId]);

  for (
    const [args, message] of [[["job_"], /matches 6 jobs/], [["job_torn"], /damaged/], [
      ["zz"],
      /No job/,
    ], [["a.json"], /no metadata file/]] as const
  ) {
    const { code, stderr } = await world.cli("status", ...args);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

Deno.test("the settings choose where a job's files go and what they are called", async () => {
  await using world = await createWorld();
  const runDir = join(world.root, "jobs/{jobId}");
  world.writeSettings({ workflow: { background: { runDir, resultFile: "out.json", metadataFile: "meta.json" } } });
  const { jobId, resultPath, progressPath, pidPath } = await launch(world, "return 7;");
  assert.equal((await world.cli("wait", jobId, "--result")).stdout, "7\n");
  for (const file of [["--result-path", resultPath], ["--progress-path", progressPath], ["--pid-path", pidPath]]) {
    assert.equal((await world.cli("status", ...file)).json.jobId, jobId);
  }
  assert.ok(existsSync(join(world.root, "jobs", jobId, "out.json")));
  writeFiles(world.project, { "other.json": "8\n" });
  assert.equal((await world.cli("result", jobId, "--result-path", "other.json")).stdout, "8\n");
});

Deno.test("fifty launches at once lose nothing", async () => {
  await using world = await createWorld();
  const jobs = await Promise.all(Array.from({ length: 50 }, (_, index) => launch(world, `return ${index};`)));
  await until("every worker is gone", () => world.processes().length === 0);
  jobs.forEach((job, index) => assert.equal(readJson(job.resultPath), index));
  const { json } = await world.cli("jobs");
  assert.deepEqual(json.jobs.map(({ status }: { status: string }) => status), Array(50).fill("completed"));
  assert.deepEqual(json.invalidJobs, []);
});

Deno.test("reading a job removes the files and locks that its killed worker left, and no live process's", async () => {
  await using world = await createWorld();
  const job = await launch(world, FOREVER);
  await killHard(job.pid);
  const directory = dirname(job.resultPath);
  const live = temporaryPath("relay.json");
  const dead = (name: string) => temporaryPath(name).replace(/-\d+\./, `-${job.pid}.`);
  writeFiles(directory, {
    [live]: "",
    [dead("result.json")]: "",
    [`${dead("relay.lock")}/holder`]: "",
    "job.lock/holder": "",
  });
  await world.cli("status", job.jobId);
  await until("the notifier is gone", () => !world.processes().length);
  assert.deepEqual(readdirSync(directory).filter((name) => /\.(tmp|lock)$/.test(name)), [live]);
});
