import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, CLI, createWorld, jsonLines, REPOSITORY, ultracode, type World } from "../support/world.ts";
import {
  assertHas,
  endOf,
  FOREVER,
  killHard,
  launch,
  processCommand,
  startShell,
  THREAD,
  UNTIL_GO,
  untilLogged,
} from "./support/jobs.ts";

function codex(world: World, ...args: string[]) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(PINNED_CODEX, args, { cwd: world.project, env: world.env }, (error, stdout, stderr) => {
      resolve({ code: error?.code ?? 0, stdout, stderr });
    }).stdin!.end();
  });
}

const sandboxed = (world: World, ...args: string[]) => codex(world, "sandbox", "-P", ":workspace", "--", ...args);

function installLauncher(world: World) {
  const server = ["run", "-A", join(REPOSITORY, "tests/jobs/support/launcher-server.ts"), join(world.root, "launched")];
  appendFileSync(
    join(world.codexHome, "config.toml"),
    `[mcp_servers.jobs]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify(server)}\n` +
      `env_vars = ["CODEX_HOME"]\nrequired = true\nstartup_timeout_sec = 90\n`,
  );
}

/** Has the model launch jobs in a session, which is over when this resolves. */
async function launchFromCodex(world: World, ...requests: object[]) {
  const launched = join(world.root, "launched");
  rmSync(launched, { force: true });
  const calls = requests.map((request) => `await tools.mcp__jobs__launch(${JSON.stringify(request)});`).join("");
  const prompt = `[[js:// @exec: {"yield_time_ms": 90000}\n${calls}]]`;
  const { stdout, stderr } = await codex(world, "exec", "--skip-git-repo-check", "-s", "workspace-write", prompt);
  assert.ok(existsSync(launched), stdout + stderr);
  return jsonLines(readFileSync(launched, "utf8"));
}

Deno.test("a confined job outlives its session, stays in its sandbox, stops gracefully and reruns only confined", async () => {
  await using world = await createWorld();
  installLauncher(world);
  const cwd = join(world.project, "sub");
  mkdirSync(cwd);
  const writes = `${UNTIL_GO}; touch inside; touch "$HOME/outside" || exit 9`;
  const cleansUp =
    `(trap 'echo child; exit' TERM; echo ready; while :; do sleep 0.02; done) & trap 'wait; echo parent; exit 5' TERM; wait`;
  const [writer, cleaner, missing] = await launchFromCodex(
    world,
    { argv: [writes], execution: "posix-sh", cwd },
    { argv: [cleansUp], execution: "posix-sh" },
    { argv: ["no-such-program"] },
  );
  assert.deepEqual([writer.status, writer.confined, missing.status], ["running", true, "failed"]);
  assert.match(missing.errorMessage, /did not start in the sandbox.*no-such-program/);

  writeFiles(cwd, { go: "" });
  assert.equal((await endOf(world, writer.id)).exitCode, 9);
  assert.deepEqual([existsSync(join(cwd, "inside")), existsSync(join(world.home, "outside"))], [true, false]);

  await untilLogged(cleaner, "ready");
  const { job } = await processCommand(world, ["cancel", cleaner.id]);
  assert.deepEqual([job.status, job.exitCode], ["cancelled", 5]);
  assert.equal(readFileSync(job.logs.stdout, "utf8"), "ready\nchild\nparent\n");

  const unconfined = await world.cli("process", "rerun", writer.id);
  assert.equal(unconfined.code, 1);
  assert.match(unconfined.stderr, /ran in a Codex sandbox/);
  const [again] = await launchFromCodex(world, { rerun: writer.id });
  assert.deepEqual([again.rerunOf, (await endOf(world, again.id)).exitCode], [writer.id, 9]);
  assert.equal(existsSync(join(world.home, "outside")), false);
  await until("nothing is left running", () => world.processes().length === 0);
});

for (const [kind, home] of [["read-only", "home"], ["writable", "project"]] as const) {
  Deno.test(`a sandboxed shell with ${kind} state can read jobs, but starts, stops and fails none`, async () => {
    await using world = await createWorld();
    const state = world.env.ULTRACODE_FOR_CODEX_HOME = join(world[home], "state");
    const { id } = await startShell(world, `echo hello; ${UNTIL_GO}`);
    const cli = (...args: string[]) => sandboxed(world, "node", CLI, "process", ...args);

    const start = await cli("start", "--", "touch", "started");
    assert.equal(start.code, 1);
    assert.match(start.stderr, /MCP tool process_start.*one-time escalation/);
    assert.doesNotMatch(start.stderr, /rule/);
    assert.deepEqual(readdirSync(join(state, "processes")), [id]);
    assert.match((await cli("cancel", id)).stderr, /inside Codex's sandbox/);
    assert.equal(JSON.parse((await cli("status", id, "--json")).stdout).job.status, "running");

    if (kind === "read-only") {
      assert.match((await cli("config", "--notify-user", "true")).stderr, /sandbox does not allow this.*escalation/);
    }

    const workflow = await launch(world, FOREVER);
    const run = await sandboxed(world, "node", CLI, "run", ACCEPT, "--script", ultracode(""));
    assert.equal(run.code, 1);
    assert.match(run.stderr, /MCP tool workflow_run/);
    const status = async () => JSON.parse((await sandboxed(world, "node", CLI, "status", workflow.jobId)).stdout);
    assertHas(await status(), { status: "running", alive: null });
    await killHard(workflow.pid);
    await world.cli("jobs");
    assertHas(await status(), { status: "exited_unknown", alive: null });

    const waiting = cli("status", id, "--wait", "--json");
    writeFiles(world.project, { go: "" });
    assert.equal(JSON.parse((await waiting).stdout).job.status, "completed");
    assert.equal(JSON.parse((await cli("result", id, "--json")).stdout).stdout, "hello\n");
  });
}

Deno.test("where ps is refused, as in the sandbox of macOS, jobs are read and none is taken for dead", async () => {
  await using world = await createWorld();
  const { id } = await startShell(world, UNTIL_GO);
  const preload = `--require ${join(REPOSITORY, "tests/jobs/support/without-ps.cjs")}`;
  const cli = (env: object, ...args: string[]) => world.start(args, { env: { NODE_OPTIONS: preload, ...env } }).done;
  const inCodex = { CODEX_THREAD_ID: THREAD };
  assert.equal((await cli(inCodex, "process", "status", id, "--json")).json.job.status, "running");
  assert.match((await cli(inCodex, "process", "cancel", id)).stderr, /Call the MCP tool job_cancel/);
  assert.match((await cli(inCodex, "process", "config", "--notify-user", "true")).stderr, /ps may not run.*escalation/);
  assert.match((await cli({}, "process", "status", id)).stderr, /^ps may not run here.*outside any sandbox/);
  assert.equal((await processCommand(world, ["status", id])).job.status, "running");
});
