import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { connectMcp } from "../../tools/mcp-client.ts";
import { waitFor } from "../relay/codex-host.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { CLI, createWorld } from "../support/world.ts";
import { createSession, recordIn, refusalIn, spawnAgent, toolCall } from "./conversation.ts";

const line = (text: string, more: object = {}) => ({ argv: [text], shell: true, noNotify: true, ...more });

Deno.test("a job has its caller for owner and sandbox, outlives the session, and is announced with no hook", async () => {
  await using session = await createSession();
  const { world, host } = session;
  mkdirSync(join(world.project, "sub"));
  const thread = await session.open();
  const script = `${waitFor("gate")}; touch inside; touch "$HOME/outside" || exit 9`;
  const { job, next } = await thread.call("process_start", { argv: ["sh", "-c", script], cwd: "sub" });
  assert.deepEqual([job.status, job.confined, job.ownerThreadId], ["running", true, thread.id]);
  assert.match(next, /end your turn/);

  await host.stop();
  writeFiles(world.project, { "sub/gate": "" });
  const status = async () => (await world.cli("process", "status", job.id, "--wait", "--json")).json.job;
  assert.equal((await status()).exitCode, 9);
  assert.deepEqual([existsSync(join(world.project, "sub/inside")), existsSync(join(world.home, "outside"))], [
    true,
    false,
  ]);
  await until("its notice is queued", async () => (await status()).notification.status === "accepted");
});

Deno.test("status, tail, result, rerun and cancel work on a process job, with bounded and labelled output", async () => {
  await using session = await createSession();
  const [thread, other] = [await session.open(), await session.open({ sandbox: "read-only" })];
  const { job: { id } } = await thread.call("process_start", line(`seq 100000; touch made # ${"x".repeat(9000)}`));
  const { job } = await thread.call("job_status", { id, wait: true });
  assert.equal(job.exitCode, 0);
  assert.match(job.command, /^seq.*more characters]$/);

  const tail = await thread.call("job_tail", { id, stdoutSince: 588_888 });
  assert.deepEqual([tail.stdout.text, tail.outputTrust], ["100000\n", "untrusted-process-output"]);
  assert.equal((await other.call("job_result", { id })).job.resultViewedAt, null);
  assert.equal((await thread.call("job_result", { id, peek: true })).job.resultViewedAt, null);
  const result = await thread.call("job_result", { id });
  assert.deepEqual([result.stdout.length, result.cursors.stdout.truncated], [16_384, true]);
  assert.ok(result.job.resultViewedAt);

  const { job: again } = await other.call("process_rerun", { id, noNotify: true });
  assert.deepEqual([again.rerunOf, again.ownerThreadId], [id, other.id]);
  const narrower = await other.call("job_status", { id: again.id, wait: true });
  assert.match(narrower.progress.stderr.recentLines[0], /made.*Read-only file system/);

  const { job: critical } = await thread.call("process_start", line("sleep 600", { critical: true }));
  assert.match(await thread.refusal("job_cancel", { id: critical.id }), /critical, so cancelling it needs force/);
  assert.equal((await thread.call("job_cancel", { id: critical.id, force: true })).cancellation.status, "cancelled");
  assert.deepEqual((await thread.call("job_status", {})).processes.map((job: typeof again) => job.id), [
    critical.id,
    id,
  ]);
  assert.match(await thread.refusal("job_cancel", { id: "./metadata.json" }), /Invalid/);
});

Deno.test("a directory outside the roots, a subagent and the user's rules each stop a launch", async () => {
  await using session = await createSession(({ project, home, codexHome }) => {
    symlinkSync(home, join(project, "link"));
    writeFiles(codexHome, {
      "rules/default.rules": `prefix_rule(pattern=["git", "push"], decision="forbidden", justification="ask first")
prefix_rule(pattern=["nice"], decision="forbidden")
prefix_rule(pattern=["touch"], decision="allow")`,
    });
    writeFiles(project, { ".codex/rules/project.rules": `prefix_rule(pattern=["rm"], decision="prompt")` });
  });
  const { world } = session;
  const thread = await session.open();
  const cases: [object, RegExp][] = [
    [line("true", { cwd: ".." }), /outside this conversation's workspace/],
    [line("true", { cwd: "link" }), /home is outside/],
    [{ argv: ["git", "push", "--force"] }, /rules forbid git push --force \(ask first\)/],
    [{ argv: ["env", "A=1", "git", "push"] }, /rules forbid git push/],
    [line("true && (git 'push')"), /rules forbid git push/],
    [line("true; nice true"), /rules forbid nice true/],
    [{ argv: ["sh", "-c", "echo $(rm x)"] }, /want approval for rm x/],
    [line("git push; if"), /syntax error/],
  ];
  const outputs = await thread.perform(...cases.map(([input]) => toolCall("process_start", input)));
  cases.forEach(([, message], index) => assert.match(refusalIn(outputs[index]), message));

  const child = world.errand(toolCall("process_start", line("true")), toolCall("workflow_run", { name: "batch" }));
  await thread.perform(spawnAgent(child.prompt));
  const refusals = (await child.outputs()).map(refusalIn);
  assert.deepEqual(refusals.map((text) => text.startsWith("A subagent cannot launch")), [true, true]);
  assert.deepEqual(readdirSync(world.stateRoot), ["programs"]);

  // An allow rule takes a shell command out of the sandbox, but never a job.
  const { job } = await thread.call("process_start", { argv: ["touch", join(world.home, "outside")], noNotify: true });
  assert.equal((await thread.call("job_status", { id: job.id, wait: true })).job.exitCode, 1);

  const { job: earlier } = (await world.cli("process", "start", "--json", "--", "rm", "-f", "x")).json;
  assert.match(await thread.refusal("process_rerun", { id: earlier.id }), /want approval/);
  writeFiles(world.codexHome, { "rules/broken.rules": "prefix_rule(" });
  assert.match(await thread.refusal("process_start", line("true")), /execpolicy check failed.*broken.rules/);
});

Deno.test("the model sees every tool but one, and Codex asks before those that spend, stop or write", async () => {
  await using session = await createSession();
  const id = { id: "job-none" };
  const unasked = {
    job_status: id,
    job_tail: id,
    job_result: id,
    job_pause: id,
    worktrees_diff: id,
    workflow_check: {},
  };
  const asked = {
    ...{ job_cancel: id, job_unpause: id, job_skip: { ...id, agent: "1" }, worktrees_apply: id },
    ...{
      process_rerun: id,
      process_start: { argv: [""] },
      workflow_run: {},
      workflow_answer: { ...id, value: "yes" },
    },
  };
  const calls = Object.entries({ ...unasked, ...asked });
  const thread = await session.open({
    sandbox: "workspace-write",
    config: { "mcp_servers.ultracode.default_tools_approval_mode": "auto" },
  });
  const code = `text(ALL_TOOLS.map(({ name }) => name.split("mcp__ultracode__")[1]).filter(Boolean).sort().join(" "))`;
  const [seen, ...outputs] = await thread.perform({ kind: "js", code }, ...calls.map((call) => toolCall(...call)));
  assert.equal(seen, calls.map(([name]) => name).sort().join(" "));
  assert.deepEqual(outputs.map((text) => /reject|cancel/.test(text)), calls.map(([name]) => name in asked));
});

Deno.test("a client that sends no sandbox state gets a read-only one", async () => {
  await using world = await createWorld();
  world.writeSettings({ workflow: { agentNetwork: "enabled" } });
  await using client = await connectMcp(["node", CLI, "mcp"], world.project, world.env);
  const reply = async (name: string, input: object, _meta?: object) =>
    JSON.stringify(await client.request("tools/call", { name, arguments: input, _meta }));

  const { job, next } = recordIn(await reply("process_start", { argv: ["touch", "made"] }));
  assert.match(next, /No notice will be sent|ended already/);
  const { progress } = recordIn(await reply("job_status", { id: job.id, wait: true }));
  assert.match(progress.stderr.recentLines[0], /Read-only file system/);
  const write = { name: "batch", agentFileWrite: "workspace" };
  assert.match(refusalIn(await reply("workflow_run", write)), /cannot write/);
  assert.equal(recordIn(await reply("workflow_run", { name: "batch" })).grants.agentNetwork, "disabled");

  const future = {
    "codex/sandbox-state": { sandboxCwd: `file://${world.project}`, permissionProfile: { type: "new" } },
  };
  assert.match(refusalIn(await reply("workflow_run", { name: "batch" }, future)), /hides some files/);
  assert.match(refusalIn(await reply("hook", { event: "Stop" }, { callId: "exec-1" })), /Only Codex's hooks/);
});
