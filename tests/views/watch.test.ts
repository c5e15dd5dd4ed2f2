import assert from "node:assert/strict";
import process from "node:process";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable, type World } from "../support/world.ts";
import { openTerminal, terminalTest } from "./tools.ts";

const AS_IT_WAS = "alternate=0 cursor=1 wrap=1";
const TAKEN = "alternate=1 cursor=0 wrap=1";
const SCRIPT = portable(`
  phase("Scan")
  log("\\x1b]2;hijacked\\x07\\x1b[2Jnoted")
  return parallel([
    () => agent("[[say:\\x1b[31mred]]", { label: "漢字 first" }),
    () => agent("[[http:400]]", { label: "doomed" }),
    () => agent("hold", { label: "slow" }),
  ])`);

/** A world whose model answers the prompt "hold" only after `release`. */
async function heldWorld() {
  const gate = Promise.withResolvers<undefined>();
  const world = await createWorld({ script: ({ prompt }) => prompt === "hold" ? gate.promise : undefined });
  writeFiles(world.root, { "scan.js": SCRIPT });
  return Object.assign(world, { release: () => gate.resolve(undefined) });
}

async function launch(world: World) {
  return (await world.cli("run", ACCEPT, "--script", SCRIPT)).json;
}

Deno.test("into a pipe, watch prints plain lines until the job ends, with wait's exit code", async () => {
  await using world = await heldWorld();
  const { jobId } = await launch(world);
  const watching = world.start(["watch", jobId]);
  await until("it is under way", () => watching.output.stdout.includes("[agent:2] doomed failed"));
  world.release();
  const { code, stdout } = await watching.done;
  assert.equal(code, 3);
  assert.equal(stdout, (await world.cli("logs", jobId, "--plain")).stdout);
  assert.match(stdout, /Completed in part: 1 agent failed/);
  assert.ok(!stdout.includes("\x1b"));

  const failing = (await world.cli("run", ACCEPT, "--script", portable(`throw new Error("no")`))).json;
  assert.equal((await world.cli("watch", failing.jobId)).code, 1);
  const unknown = await world.cli("watch", "job_0000000");
  assert.deepEqual([unknown.code, unknown.stdout], [1, ""]);
  assert.match(unknown.stderr, /No job matches/);
});

terminalTest("watch follows a resize, leaves on Ctrl-C with the job running, and ends with a dead worker", async () => {
  await using world = await heldWorld();
  const { jobId, runId, pid } = await launch(world);
  const terminal = openTerminal(world, 100, 24);
  const title = terminal.title();
  terminal.type(["watch", jobId]);
  const screen = await terminal.shows(/1\/3 agents {2}1 failed · 1 running[^]*Ctrl-C leaves/);
  assert.match(screen, /✓ 1 漢字 first {2}\\u001b\[31mred/);
  assert.match(screen, /│ \\u001b]2;hijacked\\u0007\\u001b\[2Jnoted/);
  assert.ok(terminal.screen("-e").includes("\x1b[32m✓"));
  assert.deepEqual([terminal.modes(), terminal.title()], [TAKEN, title]);
  terminal.resize(36, 5);
  await terminal.shows(/^. test {2}running +\d+s\n.*\n. Scan.*\n.*slow.*\n {2}… 2 more agents\n$/);

  terminal.resize(100, 24);
  terminal.press("C-c");
  await terminal.shows(/goes on\. To stop it/);
  assert.deepEqual([await terminal.exitCode(), terminal.modes()], [130, AS_IT_WAS]);
  assert.equal((await world.cli("status", jobId)).json.status, "running");

  terminal.type(["watch", jobId], { before: "NO_COLOR=1" });
  await terminal.shows(/Ctrl-C leaves/);
  assert.ok(!terminal.screen("-e").includes("\x1b"));
  process.kill(pid, "SIGKILL");
  await terminal.shows(/interrupted/);
  assert.deepEqual([await terminal.exitCode(), terminal.modes()], [1, AS_IT_WAS]);
  assert.match(terminal.history(), /1\/3 agents {2}1 failed · 1 unfinished/);
  assert.match(terminal.history(), new RegExp(`To carry on: ultracode-for-codex run .* --resume-from-run-id ${runId}`));
});

terminalTest("an attached run shows the view, yields to the shell, and leaves a whole summary", async () => {
  await using world = await heldWorld();
  const terminal = openTerminal(world, 60, 20);
  const run = ["run", ACCEPT, "--execution", "attached", "--progress", "plain"];
  terminal.type([...run, "../scan.js"], { after: "" });
  await terminal.shows(/1 failed · 1 running[^]*Ctrl-C cancels/);
  terminal.press("C-z");
  await terminal.shows(/Stopped/);
  assert.equal(terminal.modes(), AS_IT_WAS);
  terminal.press("fg; echo exit=$?", "Enter");
  await terminal.shows(/1 failed · 1 running[^]*Ctrl-C cancels/);
  terminal.press("C-c");
  assert.deepEqual([await terminal.exitCode(), terminal.modes()], [130, AS_IT_WAS]);
  const left = terminal.history();
  for (
    const told of [
      /^\[workflow] Agents read files .* have no network\.$/m,
      /^\[iterate] After editing .*: ultracode-for-codex run .* --script-path \S+script\.js$/m,
      /^\[log] \\u001b]2;hijacked/m,
      /^\[agent:2] doomed failed: .*scripted 400/m,
      /^■ test {2}cancelled/m,
      /^\[workflow] To carry on: ultracode-for-codex run .* --resume-from-run-id run_\S{36}/m,
      /"reason": "workflow_aborted"/,
    ]
  ) assert.match(left, told);
  assert.doesNotMatch(left, /slow started/);

  world.release();
  terminal.type([...run, "--resume-from-run-id", /run_\S{36}/.exec(left)[0]], { before: "TERM=dumb" });
  assert.equal(await terminal.exitCode(), 3);
  assert.match(terminal.history(), /^\[agent:3] slow completed/m);
  assert.doesNotMatch(terminal.history(), /━/);
});
