import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, git, writeFiles } from "../support/scratch.ts";
import { ACCEPT, ultracode } from "../support/world.ts";
import { configure, type Conversation, createSession, refusalIn, toolCall } from "./conversation.ts";

const EMPTY = ultracode("return 1");

async function finish(thread: Conversation, input: object) {
  const launch = await thread.call("workflow_run", { noNotify: true, ...input });
  await thread.call("job_status", { id: launch.jobId, wait: true });
  return { launch, ...await thread.call("job_result", { id: launch.jobId }) };
}

async function assertRefused(thread: Conversation, cases: [input: object, message: RegExp][]) {
  const outputs = await thread.perform(
    ...cases.map(([input]) => toolCall("workflow_run", { script: EMPTY, ...input })),
  );
  cases.forEach(([, message], index) => assert.match(refusalIn(outputs[index]), message));
}

Deno.test("a workflow is validated, tried, run, cancelled and resumed, and its result is read in pieces", async () => {
  await using session = await createSession();
  const { world } = session;
  const thread = await session.open();
  writeFiles(world.project, {
    "flow.js": ultracode(
      `const first = await agent("[[say:é]]"); return first.repeat(args.n) + await agent("[[hang:1]]")`,
    ),
  });
  const flow = { scriptFile: "flow.js", args: { n: 40 }, noNotify: true };
  assert.equal((await thread.call("workflow_run", { ...flow, mode: "validate" })).agentCallSites, 2);
  assert.equal((await thread.call("workflow_check", { ...flow, noNotify: undefined, mode: "dry_run" })).agentCount, 2);
  const asked = (prompt: string) => world.model.requests.filter((request) => request.prompt === prompt).length;
  assert.equal(asked("[[say:é]]"), 0);

  const { jobId: id, runId } = await thread.call("workflow_run", flow);
  while (!asked("[[hang:1]]")) await thread.call("job_status", { id });
  const { events, job } = await thread.call("job_tail", { id });
  assert.match(events.text, /\[agent:1\].*é/);
  assert.equal(job.ownerThreadId, thread.id);
  assert.equal((await thread.call("job_cancel", { id: runId })).job.reason, "workflow_aborted");
  assert.match((await thread.call("job_tail", { id, since: events.nextOffset })).events.text, /^(?!.*é).*ancel/s);

  const { launch, result, outputTrust } = await finish(thread, { resumeFromRunId: runId });
  assert.deepEqual([result.slice(0, 45), asked("[[say:é]]")], [`${"é".repeat(40)}echo:`, 1]);
  assert.equal(outputTrust, "untrusted-workflow-output");
  const first = await thread.call("job_result", { id: launch.jobId, bytes: 50 });
  const rest = await thread.call("job_result", { id: launch.jobId, since: first.resultPiece.nextOffset });
  assert.deepEqual([first.result, first.resultPiece.hasMore, rest.resultPiece.hasMore], [undefined, true, false]);
  assert.equal(JSON.parse(first.resultPiece.text + rest.resultPiece.text), result);
  const { workflows } = await thread.call("job_status", {});
  assert.deepEqual(workflows.map(({ status }: typeof job) => status), ["completed", "failed"]);

  await finish(thread, { resumeFromRunId: id, rerun: ["1"] });
  assert.equal(asked("[[say:é]]"), 2);
  const attached = await world.run("--script", EMPTY);
  assert.equal((await thread.call("job_result", { id: attached.runId })).result, 1);
});

Deno.test("agents get no more than their caller has, whether the call or the settings ask", async () => {
  await using session = await createSession((world) => {
    const server = (name: string, more: string) => configure(world, `[mcp_servers.${name}]\ncommand = "true"\n${more}`);
    server("asks", "");
    server("off", `enabled = false\ndefault_tools_approval_mode = "approve"`);
    server("trusted", `default_tools_approval_mode = "approve"`);
  });
  const { world } = session;
  const [thread, reader] = [await session.open(), await session.open({ sandbox: "read-only" })];
  await assertRefused(thread, [
    [{ agentNetwork: "enabled" }, /no network access/],
    [{ agentWebSearch: "enabled" }, /web_search = "live"/],
    [{ agentMcp: ["trusted", "asks"] }, /asks does not have default_tools_approval_mode.*Pass \["trusted"\]/],
    [{ agentMcp: ["off"] }, /no MCP server off/],
    [{ command: "/bin/true" }, /Unrecognized key.*command/],
    [{ permission: "allow" }, /Unrecognized key.*permission/],
  ]);
  await assertRefused(reader, [[{ agentFileWrite: "enabled" }, /cannot write/]]);
  const config = { "sandbox_workspace_write.exclude_slash_tmp": true };
  const noTemporary = await session.open({ sandbox: "workspace-write", config });
  await assertRefused(noTemporary, [[{ agentFileWrite: "workspace" }, /cannot write \/tmp/]]);

  const powers = { agentFileWrite: "workspace", agentNetwork: "enabled", agentWebSearch: "enabled" };
  world.writeSettings({ workflow: { ...powers, agentMcp: ["asks", "trusted"] } });
  const script = ultracode(`return agent("[[run:touch made ../escaped .aws/x .codex/x]]")`);
  writeFiles(world.project, { ".aws/config": "", ".codex/notes": "" });
  const readOnly = await finish(reader, { script, agentMcp: [] });
  assert.deepEqual([readOnly.launch.narrowed.length, readOnly.job.partial], [3, true]);
  assert.equal(existsSync(join(world.project, "made")), false);
  const writing = await finish(thread, { script, agentMcp: [] });
  const paths = ["made", "../escaped", ".aws/x", ".codex/x"];
  assert.deepEqual(paths.filter((path) => existsSync(join(world.project, path))), ["made"]);
  const { grants } = await thread.call("workflow_run", { script: EMPTY, noNotify: true });
  assert.deepEqual([grants.agentNetwork, grants.agentWebSearch, grants.agentMcp], ["disabled", "disabled", [
    "trusted",
  ]]);
  // Narrowing a resume would silently pay for every agent again.
  const resume = { resumeFromRunId: writing.launch.runId, agentMcp: [] };
  assert.match(await reader.refusal("workflow_run", resume), /agentFileWrite workspace would give agents more/);

  const free = await session.open({ sandbox: "danger-full-access" });
  const everything = await free.call("workflow_run", { script: EMPTY, cwd: world.home, noNotify: true });
  assert.deepEqual(everything.grants, { ...everything.grants, ...powers });
});

Deno.test("a workflow runs only where its caller cannot choose what git and Codex start", async () => {
  await using session = await createSession((world) => {
    configure(world, `default_permissions = ":workspace"`);
    configure(world, `[permissions.hiding.filesystem]\n":root" = "read"\n"${world.home}/private" = "deny"`);
  });
  const { world } = session;
  const [project, extra] = [world.project, join(world.root, "extra")];
  commitFiles(project, { "sub/file": "", "tracked": "" });
  mkdirSync(extra);
  mkdirSync(join(world.home, "private"));
  symlinkSync(world.home, join(project, "link"));
  const trap = join(world.root, "trap");
  for (const hook of [trap, join(project, ".git/hooks/post-checkout")]) {
    writeFiles("/", { [hook]: `#!/bin/sh\ntouch ${world.root}/sprung\n` });
    chmodSync(hook, 0o755);
  }
  git(project, "config", "core.fsmonitor", trap);

  const config = { "sandbox_workspace_write.writable_roots": [extra] };
  const thread = await session.open({ sandbox: "workspace-write", config });
  await assertRefused(thread, [
    [{ cwd: "link" }, /home is outside this conversation's workspace/],
    [{ cwd: "/tmp" }, /outside this conversation's workspace/],
    [{ cwd: "sub", mode: "dry_run" }, /would obey .*sub\/.git outside the sandbox/],
  ]);
  const script = ultracode(
    `await workspaceContext({ includeDiff: true }); return agent("[[run:git log --format=%s]]", { isolation: "worktree" })`,
  );
  assert.match((await finish(thread, { script })).result, /Uncommitted work.*start/);

  assert.equal(existsSync(join(world.root, "sprung")), false);
  assert.equal((await finish(thread, { script: EMPTY, cwd: extra })).job.cwd, extra);
  git(extra, "init", "-q", "--bare");
  await assertRefused(thread, [[{ cwd: extra }, /would obey .*extra\/config/]]);

  const reader = await session.open({ sandbox: "read-only" });
  assert.equal((await finish(reader, { script: EMPTY, cwd: "sub" })).job.cwd, join(project, "sub"));
  const hiding = await session.open({ permissions: "hiding" });
  await assertRefused(hiding, [[{}, /hides some files/]]);
  const [{ id }] = (await reader.call("job_status", {})).workflows;
  assert.match(await hiding.refusal("job_result", { id }), /belongs to another conversation/);
});

Deno.test("a saved workflow waits for the user's review, and a missing provider key is reported first", async () => {
  await using session = await createSession((world) => {
    world.env.PROVIDER_KEY = "secret";
    writeFiles(world.project, { ".codex/workflows/saved.js": EMPTY });
  });
  const { world } = session;
  const thread = await session.open();
  const refusal = await thread.refusal("workflow_run", { name: "saved" });
  assert.match(refusal, /user has not approved.*run --accept-llm-guide=v1 --cwd \S+ --name saved/);
  assert.doesNotMatch(refusal, /--permission/);
  assert.equal((await world.cli("run", ACCEPT, "--name", "saved", "--permission", "allow")).code, 0);
  assert.equal((await finish(thread, { name: "saved" })).result, 1);

  configure(world, 'model_provider = "keyed"');
  const provider = `name = "keyed"\nbase_url = "https://127.0.0.1:${world.model.port}/v1"\nenv_key = "PROVIDER_KEY"`;
  configure(world, `[model_providers.keyed]\n${provider}`);
  const batch = { name: "batch", args: { prompts: ["[[say:hi]]"] } };
  assert.match(await thread.refusal("workflow_run", batch), /needs the variable PROVIDER_KEY.*Nothing was started/);
  assert.equal((await world.cli("jobs")).json.count, 2);
  writeFiles(world.codexHome, { ".env": "PROVIDER_KEY=secret\n" });
  assert.deepEqual((await finish(thread, batch)).result, ["hi"]);
});

Deno.test("a grant that the settings give and the caller lacks is not taken for the user's choice to go without", async () => {
  await using session = await createSession((world) => world.writeSettings({ workflow: { agentNetwork: "enabled" } }));
  const thread = await session.open();
  const script = `export const meta = { name: "test", needs: ["network"] }\nreturn 1`;
  await assertRefused(thread, [[
    { script },
    /needs agentNetwork enabled.*call again with \{"agentNetwork":"enabled"/s,
  ]]);
  const { launch } = await finish(thread, { script, agentNetwork: "disabled" });
  assert.match(launch.notices[0], /goes without agentNetwork enabled/);
});

Deno.test("workflow_answer carries a run on only within the caller's grants, and no tool grants a provider", async () => {
  await using session = await createSession();
  const { world } = session;
  const thread = await session.open();
  const script = ultracode(`return [await ask("Go?", { schema: { type: "boolean" } })]`);
  const { launch, job, result } = await finish(thread, { script, maxTokens: 1000 });
  assert.deepEqual([job.status, result.questions[0].question], ["waiting", "Go?"]);
  const { jobId: id } = await thread.call("workflow_answer", { id: launch.jobId, value: "yes", noNotify: true });
  await thread.call("job_status", { id, wait: true });
  assert.deepEqual((await thread.call("job_result", { id })).result, [true]);

  // A second answer to the first job must not approve what the run has asked since.
  const twice = await finish(thread, { script: ultracode(`return [await ask("Port?"), await ask("Delete?")]`) });
  const first = { id: twice.launch.jobId, noNotify: true };
  const { jobId: second } = await thread.call("workflow_answer", { ...first, value: 8080 });
  await thread.call("job_status", { id: second, wait: true });
  assert.equal((await thread.call("job_result", { id: first.id })).result.questions[0].question, "Delete?");
  const [stale] = await thread.perform(toolCall("workflow_answer", { ...first, value: "yes" }));
  assert.match(refusalIn(stale), /has gone on since/);
  const { jobId: last } = await thread.call("workflow_answer", { ...first, question: "question_2", value: "no" });
  await thread.call("job_status", { id: last, wait: true });
  assert.deepEqual((await thread.call("job_result", { id: last })).result, ["8080", "no"]);

  for (
    const [flags, refusal] of [[["--allow", "network"], /no network access/], [
      ["--agent-providers", "claude"],
      /only the user/,
    ]]
  ) {
    const { runId } = await world.run("--script", script, ...flags);
    const [output] = await thread.perform(toolCall("workflow_answer", { id: runId, value: true }));
    assert.match(refusalIn(output), refusal);
  }
  await assertRefused(thread, [
    [{ script: ultracode(`return agent("x", { provider: "claude" })`) }, /only the user can allow/],
    [{ agentProviders: ["claude"] }, /agentProviders/],
  ]);
  world.writeSettings({ workflow: { agentProviders: ["claude"] } });
  assert.deepEqual((await finish(thread, { script: ultracode("return budget.providers") })).result, ["claude"]);
});
