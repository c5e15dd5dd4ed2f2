import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { until, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import {
  endOf,
  exposedPaths,
  ownedBy,
  processCommand,
  processDirectory,
  readJson,
  startShell,
  THREAD,
  UNTIL_GO,
  untilGone,
  untilLogged,
} from "./support/jobs.ts";

Deno.test("a job runs with the caller's environment and words, no stdin, and real pipes", async () => {
  await using world = await createWorld();
  const line = `${UNTIL_GO}; cat; echo "$SECRET|$1" >/dev/stdout; echo oops >/dev/stderr; exit 3`;
  const { job, dataTrust } = await processCommand(world, ["start", "--", "sh", "-c", line, "sh", "a b; $c"], {
    SECRET: "hunter2",
  });
  assert.match(job.id, /^job-[0-9a-z]+-[0-9a-f]{8}$/);
  assert.deepEqual([job.completedAt, job.cwd, dataTrust], [null, world.project, "untrusted-local-job-metadata"]);
  assert.equal(job.notification.presentation, "status-only");
  assert.equal((await processCommand(world, ["status", "--wait", "--timeout-ms", "1"])).timedOut, true);

  writeFiles(world.project, { go: "" });
  const { job: ended, progress, timedOut } = await processCommand(world, ["status", "--wait"]);
  assert.deepEqual([ended.status, ended.exitCode, ended.signal, timedOut], ["failed", 3, null, false]);
  assert.deepEqual(progress.stderr, { bytes: 5, recentLines: ["oops"] });
  const result = await processCommand(world, ["result", job.id.slice(0, -4)]);
  assert.deepEqual([result.stdout, result.stderr], ["hunter2|a b; $c\n", "oops\n"]);
  assert.equal(result.outputTrust, "untrusted-process-output");

  await untilGone(job.workerPid);
  const directory = processDirectory(world, job.id);
  for (const name of readdirSync(directory).filter((name) => name !== "logs")) {
    assert.doesNotMatch(readFileSync(join(directory, name), "utf8"), /hunter2/, name);
  }
  assert.deepEqual(exposedPaths(world.stateRoot), []);
});

Deno.test("every way to end is a clear terminal state", async () => {
  await using world = await createWorld();
  const start = async (...args: string[]) => (await processCommand(world, ["start", ...args])).job;
  writeFiles(world.project, { "plain.txt": "", "gone/keep": "", "rc": "echo from-rc" });

  const missing = await start("--", "no-such-program");
  assert.deepEqual([missing.status, missing.pid], ["failed", null]);
  assert.match(missing.errorMessage, /"no-such-program" was not found/);
  assert.match((await start("--", "./plain.txt")).errorMessage, /is not executable/);

  const signalled = await endOf(world, (await startShell(world, "kill -USR1 $$")).id);
  assert.deepEqual([signalled.status, signalled.exitCode, signalled.signal], ["failed", null, "SIGUSR1"]);

  const slow = await endOf(world, (await start("--timeout", "50ms", "--", "sleep", "600")).id);
  assert.deepEqual([slow.status, slow.errorMessage], ["failed", "Timed out after 50 ms."]);

  const homeless = await endOf(world, (await startShell(world, 'rm -r "$PWD"', ["--cwd", "gone"])).id);
  assert.equal(homeless.status, "completed");
  assert.match((await world.cli("process", "rerun", homeless.id)).stderr, /gone does not exist/);

  const bash = await processCommand(world, ["start", "--shell", "--", "[[ 1 ]] && echo bash"], { BASH_ENV: "./rc" });
  assert.equal((await endOf(world, bash.job.id)).execution, "bash");
  assert.equal(readFileSync(bash.job.logs.stdout, "utf8"), "bash\n");
});

Deno.test("a job ends with its command, though a descendant floods or holds the pipes", async () => {
  await using world = await createWorld();
  const { id } = await startShell(world, "sleep 600 & yes >&2 & echo last");
  assert.equal((await endOf(world, id)).status, "completed");
  assert.equal((await processCommand(world, ["result", id, "--bytes", "100"])).stdout, "last\n");
  const rerun = await world.cli("process", "rerun", id);
  assert.equal(rerun.code, 1);
  assert.match(rerun.stderr, /still run/);
});

Deno.test("binary output and escape sequences stay text", async () => {
  await using world = await createWorld();
  const { id } = await startShell(world, String.raw`printf '\033[31mred\033[0m\r\n\0\377\033]0;title\a\033'`);
  await endOf(world, id);
  assert.equal((await processCommand(world, ["tail", "--stdout"])).stdout.nextOffset, 27);
  for (const command of ["result", "tail", "status"]) {
    const { stdout } = await world.cli("process", command, id);
    assert.match(stdout, /\bred\n/);
    assert.doesNotMatch(stdout, /[^\P{Cc}\n]/u);
  }
});

Deno.test("cursors give each byte once, and say when output was dropped", async () => {
  await using world = await createWorld();
  const job = await startShell(world, `echo one; ${UNTIL_GO}; seq 5000`, [], {
    CODEX_PROCESS_JOBS_MAX_LOG_BYTES: "1024",
  });
  await untilLogged(job, "one");
  const { stdout: first, stderr } = await processCommand(world, ["tail", "--stdout"]);
  assert.deepEqual([first.text, first.nextOffset, stderr], ["one\n", 4, null]);
  const since = ["--stdout-since-byte", "4", "--stdout-since-generation", first.generation];
  const { progress } = await processCommand(world, ["status", ...since]);
  assert.deepEqual([progress.stdout.text, progress.stdout.compacted], ["", false]);

  writeFiles(world.project, { go: "" });
  await endOf(world, job.id);
  const { stdout, cursors } = await processCommand(world, ["result", ...since]);
  assert.match(stdout, /^\[log truncated: the first 22528 bytes were dropped\]\n.*\n5000\n$/s);
  assert.deepEqual([cursors.stdout.nextOffset, cursors.stdout.compacted, cursors.stdout.truncated], [
    23897,
    true,
    true,
  ]);
  assert.notEqual(cursors.stdout.generation, first.generation);
  assert.equal((await processCommand(world, ["tail", "--stdout", "--since-byte", "23892"])).stdout.text, "5000\n");
  const logs = dirname(job.logs.stdout);
  assert.deepEqual(readdirSync(logs).filter((name) => name.startsWith("stdout.log.")).length, 2);
  assert.equal(statSync(job.logs.stdout).size, 23897 % 1024);
});

Deno.test("without an id, commands choose among the calling thread's jobs", async () => {
  await using world = await createWorld();
  const active = await startShell(world, UNTIL_GO, ["--name", "Build docs", "--goal-mode"], ownedBy());
  const done = await startShell(world, "echo build", ["--no-notify"], ownedBy());
  const other = await startShell(world, "true", ["--no-notify"], ownedBy("thread-bbbbbbbb"));
  await endOf(world, done.id);
  assert.deepEqual([active.ownerThreadId, active.goalMode, active.notification.status], [THREAD, true, "pending"]);

  const ids = async (...args: string[]) => {
    return (await processCommand(world, ["status", ...args], ownedBy())).jobs.map(({ id }: { id: string }) => id);
  };
  assert.deepEqual(await ids(), [done.id, active.id]);
  assert.deepEqual(await ids("--all"), [other.id, done.id, active.id]);
  assert.equal((await processCommand(world, ["tail"], ownedBy())).job.id, done.id);
  assert.equal((await processCommand(world, ["status", "--name", "BUILD"], ownedBy())).job.id, active.id);
  assert.match(
    (await world.start(["process", "result"], { env: ownedBy("thread-cccccccc") }).done).stderr,
    /no process job/,
  );
  assert.match((await world.cli("process", "status", "job-")).stderr, /matches 3 jobs/);
});

Deno.test("reading an ended job's result stops its announcing; a peek or an early read does not", async () => {
  await using world = await createWorld();
  const started = await world.start(["process", "start", "--posix-sh", "--", UNTIL_GO], { env: ownedBy() }).done;
  assert.match(started.stdout, /notice should wake.*End your turn/s);
  const early = (await processCommand(world, ["result"])).job;
  assert.deepEqual([early.resultViewedAt, early.notification.status], [null, "pending"]);
  writeFiles(world.project, { go: "" });
  await untilGone(early.workerPid);
  assert.equal((await processCommand(world, ["result", "--peek"])).job.resultViewedAt, null);
  const { job } = await processCommand(world, ["result"]);
  assert.deepEqual([typeof job.resultViewedAt, job.notification.status], ["string", "suppressed"]);
});

Deno.test("rerun copies the command but not the launch, and guards active and critical jobs", async () => {
  await using world = await createWorld();
  const flags = ["--name", "migrate", "--critical", "--goal-mode", "--timeout", "10m"];
  const first = await startShell(world, `${UNTIL_GO}; echo "$WHO"`, flags, { WHO: "first" });
  assert.match((await world.cli("process", "rerun", first.id, "--force")).stderr, /is still running/);
  writeFiles(world.project, { go: "" });
  await endOf(world, first.id);
  assert.match((await world.cli("process", "rerun", first.id)).stderr, /needs --force/);

  const { job } = await processCommand(world, ["rerun", first.id, "--force"], { WHO: "second" });
  assert.deepEqual(
    [job.rerunOf, job.name, job.critical, job.execution, job.timeoutMs, job.goalMode],
    [first.id, "migrate", true, "posix-sh", 600_000, false],
  );
  assert.equal(await untilLogged(job, "\n"), "second\n");
});

Deno.test("bad input is refused before anything is stored", async () => {
  await using world = await createWorld();
  const refusals: [string[], RegExp][] = [
    [["start"], /command after --/],
    [["start", "make", "test"], /command after --/],
    [["start", "--shell", "--", "echo", "hi"], /one argument/],
    [["start", "--shell", "--posix-sh", "--", "true"], /exclude each other/],
    [["start", "--notify-user", "--no-notify-user", "--", "true"], /exclude each other/],
    [["start", "--cwd", "nowhere", "--", "true"], /does not exist/],
    [["start", "--timeout", "soon", "--", "true"], /must be a duration/],
    [["start", "--", "true", ...Array(3).fill("x".repeat(100_000))], /Put the command in a script/],
    [["status", "job-x", "--name", "x"], /not both/],
    [["status", "job_1"], /id of a workflow/],
    [["tail", "--since-byte", "1"], /needs --stdout or --stderr/],
    [["tail", "--stdout-since-generation", "0".repeat(16)], /needs --stdout-since-byte/],
    [["result", "--full", "--stderr-since-byte", "1"], /takes no cursor/],
    [["cancel", "../background"], /No job matches/],
  ];
  for (const [args, message] of refusals) {
    const { code, stdout, stderr } = await world.cli("process", ...args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, message);
  }
  assert.equal(existsSync(world.stateRoot), false);
});

Deno.test("a damaged, linked or misplaced record is refused by id and skipped in a listing", async () => {
  await using world = await createWorld();
  const good = await endOf(world, (await startShell(world, "true")).id);
  const record = join(processDirectory(world, good.id), "job.json");
  const [torn, linked, misplaced] = ["1", "2", "3"].map((digit) => `job-zzzzzzzzz-${digit.repeat(8)}`);
  writeFiles(processDirectory(world, torn), { "job.json": "{" });
  writeFiles(processDirectory(world, misplaced), { "job.json": readFileSync(record) });
  writeFiles(world.root, { "elsewhere.json": JSON.stringify({ ...readJson(record), id: linked }) });
  mkdirSync(processDirectory(world, linked));
  symlinkSync(join(world.root, "elsewhere.json"), join(processDirectory(world, linked), "job.json"));

  assert.deepEqual((await processCommand(world, ["status"])).jobs.map(({ id }: { id: string }) => id), [good.id]);
  for (const id of [torn, linked, misplaced]) {
    const { code, stderr } = await world.cli("process", "status", id);
    assert.equal(code, 1);
    assert.match(stderr, /job\.json/);
    assert.doesNotMatch(stderr, /bug/);
  }
});

Deno.test("fifty launches at once lose nothing", async () => {
  await using world = await createWorld();
  const jobs = await Promise.all(Array.from({ length: 50 }, (_, index) => startShell(world, `echo ${index}`)));
  await until("every worker is gone", () => world.processes().length === 0);
  jobs.forEach((job, index) => assert.equal(readFileSync(job.logs.stdout, "utf8"), `${index}\n`));
  const all = (await processCommand(world, ["status", "--all"])).jobs;
  assert.deepEqual(all.map(({ status }: { status: string }) => status), Array(50).fill("completed"));
  assert.equal((await processCommand(world, ["status"])).jobs.length, 20);
  assert.equal(readdirSync(join(world.stateRoot, "programs")).length, 1);
});

Deno.test("config shows and stores preferences", async () => {
  await using world = await createWorld();
  const { preferences, file } = await processCommand(world, [
    "config",
    ...["--completion-mode", "inspect", "--notify-user", "false", "--foreground-check", "false"],
  ]);
  assert.equal(file, join(world.codexHome, "process-jobs/config.json"));
  assert.deepEqual(readJson(file), preferences);
  const { stdout } = await world.cli("process", "config", "--notify-user", "default", "--cli-live-injection", "true");
  assert.match(stdout, /mode: inspect\nnotify-user: default\ncli-live-injection: true\nforeground-check: false\n/);
  rmSync(file);
  assert.equal((await processCommand(world, ["config"])).preferences.completionMode, "auto");
});
