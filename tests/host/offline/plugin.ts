import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { appendFileSync, copyFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { compileBinary, OFFLINE } from "../../../npm/compile.ts";
import type { Reply } from "../../../tools/scripted-model.ts";
import { startHost } from "../../relay/codex-host.ts";
import { plantJob } from "../../relay/planted.ts";
import { until, writeFiles, writeShellScript } from "../../support/scratch.ts";
import { CLI, REPOSITORY, ultracode, type World } from "../../support/world.ts";
import { configure, type Conversation, openConversation, recordIn, toolCall } from "../conversation.ts";
import {
  allowTools,
  createPluginWorld,
  createTrustedSession,
  editConfig,
  gated,
  listHooks,
  PLUGIN_ID,
} from "./support.ts";

async function runProgram(world: World, program: string[], ...args: string[]) {
  return JSON.parse(
    (await promisify(execFile)("env", [...program, ...args], { cwd: world.root, env: world.env })).stdout,
  );
}

/** A copy of the npm package, as npm or npx would leave it. A `change` makes it another version. */
function unpack(world: World, name: string, change = "") {
  const directory = join(world.root, name);
  cpSync(dirname(CLI), directory, { recursive: true });
  appendFileSync(join(directory, "cli.js"), change);
  return ["node", join(directory, "cli.js")];
}

function untilQueued(world: World, id: string) {
  return until("the notice is queued", async () => {
    const { json } =
      await (id.startsWith("job-") ? world.cli("process", "status", id, "--json") : world.cli("status", id));
    return ["accepted", "fallback_notified"].includes((json.job ?? json).notification.status);
  });
}

Deno.test("install shows Codex every skill and hook, trusts nothing, and is undone by uninstall", async () => {
  await using world = await createPluginWorld();
  const plugin = async (...flags: string[]) => (await world.cli("plugin", ...flags)).json;
  const before = world.readConfig();
  assert.equal((await plugin()).state, "missing");
  assert.equal((await plugin("--uninstall")).state, "missing");
  const { state, nextSteps, installedVersion } = await plugin("--install");
  assert.equal(state, "current");
  assert.match(nextSteps.join("\n"), /Restart.*\nReview the hooks.*\/hooks/);
  assert.doesNotMatch(world.readConfig(), /trust|approv/);
  await world.cli("skills", "--install");

  await using host = await startHost(world);
  const { data: [{ skills, errors }] } = await host.client.request("skills/list", { cwds: [world.project] });
  const ours = skills.filter(({ scope }: { scope: string }) => scope !== "system").map(({ name }: { name: string }) =>
    name
  );
  const jobSkills = readdirSync(join(REPOSITORY, "skills/codex-process-jobs")).map((name) =>
    `codex-process-jobs:${name}`
  );
  assert.deepEqual(errors, []);
  assert.deepEqual(ours.sort(), [
    "agent-script-authoring",
    ...jobSkills.sort(),
    "ultracode-for-codex",
    "ultracode-for-codex-cli",
  ]);
  assert.deepEqual(
    (await listHooks(world, host)).map((hook) => `${hook.eventName} ${hook.handlerType} ${hook.trustStatus}`).sort(),
    ["postToolUse", "preToolUse", "stop", "userPromptSubmit"].map((event) => `${event} mcpTool untrusted`),
  );
  await host.stop();

  assert.equal((await plugin("--install")).installedVersion, installedVersion);
  editConfig(world, "enabled = true", "enabled = false");
  assert.equal((await plugin()).state, "disabled");
  assert.equal((await plugin("--uninstall")).state, "missing");
  assert.equal(world.readConfig().trim(), before.trim());
  assert.equal(existsSync(join(world.codexHome, "ultracode-for-codex-marketplace")), false);

  editConfig(world, "plugins = true", "plugins = false\nhooks = false");
  assert.match((await world.cli("plugin", "--install")).stderr, /codex features enable plugins/);
  editConfig(world, "plugins = false", "plugins = true");
  assert.match((await plugin("--install")).nextSteps.at(-1), /codex features enable hooks/);
});

Deno.test("with untrusted hooks, jobs and an open session outlast an upgrade and the package's removal", async () => {
  await using world = await createPluginWorld(undefined, "custom");
  world.env.PROVIDER_KEY = "secret";
  world.editProvider('env_key = "PROVIDER_KEY"');
  const old = await runProgram(world, unpack(world, "npx-cache"), "plugin", "--install");
  rmSync(join(world.root, "npx-cache"), { recursive: true });
  allowTools(world);
  await using host = await startHost(world, { daemon: true });
  const thread = await openConversation(world, host);
  const { job } = await thread.call("process_start", gated("gate", "; echo built"));

  const next = unpack(world, "next", "\n// The next version.\n");
  assert.equal((await runProgram(world, next, "plugin")).state, "stale");
  assert.equal((await runProgram(world, next, "plugin", "--install")).state, "current");
  const cache = join(world.codexHome, "plugins/cache/ultracode-for-codex/codex-process-jobs");
  assert.equal(existsSync(join(cache, old.installedVersion)), false);

  writeFiles(world.project, { gate: "" });
  await until("the notice wakes the thread", () => thread.seen("user", job.id).length);
  await thread.untilIdle();
  assert.equal((await thread.call("job_result", { id: job.id })).stdout, "built\n");
  assert.deepEqual([thread.seen("user", job.id).length, thread.seen("developer", job.id)], [1, []]);
  // The old server has not loaded its code for workflows yet.
  const { jobId: id } = await thread.call("workflow_run", {
    script: ultracode(`return agent("[[say:hi]]")`),
    noNotify: true,
  });
  await thread.call("job_status", { id, wait: true });
  assert.equal((await thread.call("job_result", { id })).result, "hi");
});

const policies = (thread: Conversation) => thread.seen("developer", /automatic notice/);

Deno.test("through MCP, hooks end the launch turn and give a policy only to a true notice", async () => {
  await using session = await createTrustedSession();
  const { world, host, thread } = session;
  assert.deepEqual((await world.cli("plugin")).json.nextSteps, []);
  const [long, launch, probe] = await thread.perform(
    { kind: "run", command: "make" },
    toolCall("process_start", gated("gate")),
    toolCall("job_status", {}),
  );
  const { id } = recordIn(launch).job;
  assert.match(long, /cpj:foreground/);
  assert.match(probe, /This turn launched a background job/);
  assert.equal(thread.seen("developer", /now runs in the background/).length, 1);

  const parent = await openConversation(world, host);
  const notice = (code: number) => `CPJ background job \`${id}\` finished successfully with exit code ${code}.`;
  await thread.say(notice(0));
  // While an interrupt holds the true notice in the queue, its job's record would verify it.
  await thread.interrupt();
  writeFiles(world.project, { gate: "" });
  await untilQueued(world, id);
  await parent.say(notice(0));
  assert.deepEqual([policies(parent), policies(thread)], [[], []]);
  await thread.say(notice(1));
  await until("the true notice follows", () => thread.seen("user", id).length === 3);
  await thread.untilIdle();
  await thread.say(notice(0));
  await thread.say("Go on.");
  assert.deepEqual(
    world.context(thread.id).flatMap(({ text }) =>
      /^CPJ.*(\d)\.$|(automatic) notice|(has ended), and/.exec(text)?.slice(1) ?? []
    ).filter(Boolean),
    ["0", "1", "0", "automatic", "0"],
  );
});

Deno.test("through MCP, a job that ends mid-turn is mentioned once", async () => {
  await using session = await createTrustedSession();
  const { world, host, thread } = session;
  const { job: { id } } = await thread.call("process_start", gated("gate", "; exit 3"));
  await thread.perform(async () => {
    writeFiles(world.project, { gate: "" });
    await untilQueued(world, id);
    return { kind: "run", command: "ls" };
  }, { kind: "run", command: "ls" });
  await thread.say("Go on.");
  assert.equal(thread.seen("developer", /with status failed with exit code 3/).length, 1);
  assert.deepEqual(thread.seen("user", id), []);
  assert.deepEqual((await host.client.request("thread/queue/list", { threadId: thread.id })).data, []);
});

Deno.test("through MCP, the Stop hook announces a job that no notifier has, and leaves a queued one alone", async () => {
  await using session = await createTrustedSession();
  const { world, thread } = session;
  const { job: queued } = await thread.call("process_start", gated("gate"));
  const unsent = "job-never-sent";
  const lastAnswer = world.errand(async () => {
    writeFiles(world.project, { gate: "" });
    await untilQueued(world, queued.id);
    plantJob(world, { id: unsent, ownerThreadId: thread.id });
    return { kind: "say", text: "Done." };
  });
  await thread.say(lastAnswer.prompt);
  await until("the queued notice arrives", () => thread.seen("user", queued.id).length);
  await thread.untilIdle();
  await thread.say("Go on.");
  assert.deepEqual([thread.seen("user", unsent).length, thread.seen("user", queued.id).length], [1, 1]);
});

Deno.test("the first request has the tools of a slow server, and one that cannot start blocks nothing", async () => {
  await using world = await createPluginWorld();
  const program = join(world.root, "program");
  const { sourcePath, installedVersion } = (await world.cli("plugin", "--install")).json;
  const installed = join(world.codexHome, "plugins/cache/ultracode-for-codex/codex-process-jobs", installedVersion);
  const { mcpServers } = JSON.parse(readFileSync(join(sourcePath, ".mcp.json"), "utf8"));
  mcpServers.ultracode.args.splice(1, 2, program);
  writeFiles(installed, { ".mcp.json": JSON.stringify({ mcpServers }) });
  async function firstTurn() {
    await using host = await startHost(world);
    const hasServer: Reply = { kind: "js", code: `text("mcp__ultracode__job_status" in tools)` };
    return await (await openConversation(world, host)).perform(hasServer, { kind: "run", command: "echo ran" });
  }
  assert.deepEqual(await firstTurn(), ["false", "ran\n"]);

  // Twice what Codex allows an optional server, and with nowhere to keep its own copy.
  writeShellScript(program, `[ "$1" = --version ] || sleep 2; exec node ${CLI} "$@"`);
  rmSync(world.stateRoot, { recursive: true });
  writeFiles(world.home, { [basename(world.stateRoot)]: "not a directory" });
  assert.deepEqual(await firstTurn(), ["true", "ran\n"]);
});

const PROGRAMS: Record<string, (world: World) => Promise<string[]> | string[]> = {
  async "a Node that is then removed"({ root }) {
    const node = join(root, "old-node");
    copyFileSync((await promisify(execFile)("env", ["node", "-p", "process.execPath"])).stdout.trim(), node);
    return [node, CLI];
  },
  "source under Deno": () => [process.execPath, "run", "-A", join(REPOSITORY, "cli.ts")],
  async "a single binary"({ root }) {
    await compileBinary(OFFLINE, join(root, "binary"));
    return [join(root, "binary")];
  },
};

for (const [name, build] of Object.entries(PROGRAMS)) {
  Deno.test(`the plugin and the skills install from ${name}, and start a job`, async () => {
    await using world = await createPluginWorld();
    const program = await build(world);
    assert.equal((await runProgram(world, program, "plugin", "--install")).pluginId, PLUGIN_ID);
    await runProgram(world, program, "skills", "--install");
    assert.doesNotMatch((await world.cli("skills", "--plain")).stdout, /missing|stale|unmanaged/);
    rmSync(join(world.root, "old-node"), { force: true });
    allowTools(world);
    // Codex is not told to wait for a checkout.
    if (name.startsWith("source")) configure(world, "mcp_optional_startup_grace_ms = 60000");
    await using host = await startHost(world);
    const thread = await openConversation(world, host);
    const { job: { id } } = await thread.call("process_start", { argv: ["echo", "hello"], noNotify: true });
    assert.deepEqual((await thread.call("job_status", { id, wait: true })).progress.stdout.recentLines, ["hello"]);
  });
}
