import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ownClaimant } from "../../src/base/process-identity.ts";
import { HOOKS } from "../../src/host/hooks/definitions.ts";
import { waitFor } from "../relay/codex-host.ts";
import { plantJob, runHook, THREAD, variables, writeProgram } from "../relay/planted.ts";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, REPOSITORY, type World } from "../support/world.ts";

const RUNNING = { outcome: undefined };
const bash = (command: string) => ({ tool_name: "Bash", tool_input: { command } });
const mcp = (tool: string, tool_input = {}) => ({ tool_name: `mcp__ultracode__${tool}`, tool_input });
const prompt = (world: World, text: string, more = {}, env = {}) =>
  runHook(world, "UserPromptSubmit", { prompt: text, ...more }, env);

async function denial(world: World, payload: { tool_name: string; [field: string]: unknown }) {
  assert.match(payload.tool_name, new RegExp(HOOKS.PreToolUse.matcher));
  const answer = await runHook(world, "PreToolUse", payload);
  return answer && JSON.parse(answer).hookSpecificOutput.permissionDecisionReason;
}

async function afterTool(world: World, payload: object = {}) {
  const answer = await runHook(world, "PostToolUse", payload);
  return answer && JSON.parse(answer).hookSpecificOutput.additionalContext;
}

function queuedJob(world: World, changes = {}) {
  const { id, notice } = plantJob(world);
  const sent = { transport: "codex-queue", notice, at: new Date().toISOString() } as const;
  return plantJob(world, { id, delivery: { status: "accepted", sent }, ...changes });
}

Deno.test("a true notice gets its policy once; a wrong code, another thread's job or an unsent one gets none", async () => {
  await using world = await createWorld();
  const [job, unsent] = [queuedJob(world, { goalMode: true }), plantJob(world)];
  assert.equal(await prompt(world, job.notice.replace("code 0", "code 1")), "");
  assert.equal(await prompt(world, job.notice, { session_id: "another-thread" }), "");
  assert.equal(await prompt(world, unsent.notice), "");
  assert.match(await prompt(world, job.notice), new RegExp(`${job.id}.*--peek.*Goal is still active`, "s"));
  assert.equal(await prompt(world, job.notice), "");
  assert.deepEqual([job.status, unsent.status], ["accepted", "pending"]);
  await runHook(world, "Stop");
  assert.equal(job.status, "fallback_notified");
});

Deno.test("pickup drains a backlog in like batches of 20, and leaves the index empty", async () => {
  await using world = await createWorld();
  for (let count = 0; count < 21; count++) plantJob(world);
  plantJob(world, { goalMode: true });
  for (const status of ["disabled", "suppressed"] as const) plantJob(world, { delivery: { status } });
  rmSync(plantJob(world).directory, { recursive: true });
  const sizes = [];
  for (let round = 0; round < 4; round++) sizes.push((await afterTool(world)).match(/^- /gm)?.length ?? 0);
  assert.deepEqual(sizes, [20, 1, 1, 0]);
  assert.deepEqual(readdirSync(join(world.stateRoot, "threads", THREAD)), []);
});

Deno.test("pickup skips status requests, subagents, relay turns and workflow agents", async () => {
  await using world = await createWorld();
  const job = plantJob(world, { completionMode: "report" });
  const answers = await Promise.all([
    prompt(world, "$codex-process-jobs:status"),
    prompt(world, `Show the result of ${job.id}`),
    prompt(world, "Go on.", {}, variables({ NOTIFICATION_RELAY: 1 })),
    runHook(world, "Stop", {}, variables({ NOTIFICATION_RELAY: 1 })),
    runHook(world, "Stop", {}, { ULTRACODE_FOR_CODEX_AGENT: "1" }),
    runHook(world, "PreToolUse", bash("make"), { ULTRACODE_FOR_CODEX_AGENT: "1" }),
    afterTool(world, { agent_id: "the-child" }),
  ]);
  assert.deepEqual(new Set(answers), new Set([""]));
  assert.match(await prompt(world, "What does git status say?"), /Do not read the output.*final answer/s);
});

Deno.test("Stop gives the bare notice once, and leaves a queued one to the queue", async () => {
  await using world = await createWorld();
  const [job, queued] = [plantJob(world), queuedJob(world)];
  assert.deepEqual(JSON.parse(await runHook(world, "Stop")), { decision: "block", reason: job.notice });
  assert.match(await prompt(world, job.notice), /--peek/);
  assert.deepEqual([await prompt(world, job.notice), await runHook(world, "Stop"), queued.status], [
    "",
    "",
    "accepted",
  ]);

  const unanswered = plantJob(world);
  await runHook(world, "Stop");
  await runHook(world, "Stop");
  assert.equal(await prompt(world, unanswered.notice), "");
});

Deno.test("a claim is taken from a notifier only when it is dead or far too old", async () => {
  await using world = await createWorld();
  const dead = { ...ownClaimant(), startedAt: "long ago" };
  const claims = [[ownClaimant(), 60], [dead, -60], [dead, 6], [ownClaimant(), 12 * 60]] as const;
  const jobs = claims.map(([notifier, seconds]) => {
    const since = new Date(Date.now() - seconds * 1000).toISOString();
    return plantJob(world, { delivery: { status: "delivering", notifier, since } });
  });
  const context = await afterTool(world);
  assert.deepEqual(jobs.map(({ id }) => context.includes(id)), [false, false, true, true]);
});

Deno.test("a launch ends its turn: one reminder, and no probes of that job until the next turn", async () => {
  await using world = await createWorld();
  const { id } = plantJob(world, RUNNING);
  const tool_response = { content: [{ type: "text", text: `Started ${id}` }] };
  assert.equal(await afterTool(world, { ...bash(`echo ultracode-for-codex process start`), tool_response }), "");
  assert.equal(await denial(world, mcp("job_status", { id })), "");
  assert.match(await afterTool(world, { ...mcp("workflow_run"), tool_response }), new RegExp(`${id}.*end your turn`));
  assert.equal(await afterTool(world, { ...mcp("workflow_run"), tool_response }), "");

  const probes = [
    mcp("job_result", { id, peek: true }),
    mcp("job_tail"),
    bash(`# cpj:foreground\nultracode-for-codex process status ${id}`),
    bash("rg build ~/.codex/memories/MEMORY.md"),
  ];
  for (const reason of await Promise.all(probes.map((probe) => denial(world, probe)))) {
    assert.match(reason, /This turn/);
  }
  const allowed = [mcp("job_status", { id: "job-other" }), { ...mcp("job_tail"), turn_id: "turn-0002" }, bash("ls")];
  assert.deepEqual(await Promise.all(allowed.map((call) => denial(world, call))), ["", "", ""]);
  assert.match(await afterTool(world, { ...mcp("job_status", { id, wait: true }), tool_response }), /wait ran out/);
});

Deno.test("an old job, or one that no notice will announce, sets no boundary", async () => {
  await using world = await createWorld();
  const old = plantJob(world, { ...RUNNING, createdAt: new Date(Date.now() - 6 * 60_000).toISOString() });
  const silent = plantJob(world, { ...RUNNING, delivery: { status: "disabled" } });
  assert.equal(await afterTool(world, { ...mcp("process_start"), tool_response: `${old.id} ${silent.id}` }), "");
});

Deno.test("a result that the sandbox kept from noting itself is noted by the hook", async () => {
  await using world = await createWorld();
  const job = plantJob(world);
  const call = { ...bash(`ultracode-for-codex process result ${job.id}`), tool_response: job.id };
  assert.deepEqual([await afterTool(world, call), job.status], ["", "suppressed"]);
});

Deno.test("a notice of Stop's that no model has answered is given again at the next prompt", async () => {
  await using world = await createWorld();
  const job = plantJob(world);
  await runHook(world, "Stop");
  assert.match(await prompt(world, "Go on."), new RegExp(job.id));
  assert.equal(await prompt(world, "Go on."), "");
});

Deno.test("the foreground check yields to the marker and the preference; a subagent is denied only launches", async () => {
  await using world = await createWorld();
  const child = { agent_id: "the-child" };
  assert.equal(await denial(world, bash("CPJ_FOREGROUND=1 make all")), "");
  assert.equal(await denial(world, { ...bash("make secret"), ...child }), "");
  assert.equal(await denial(world, { ...mcp("workflow_run", { mode: "dry_run" }), ...child }), "");
  assert.match(await denial(world, bash("make secret")), /^(?!.*secret).*cpj:foreground/);
  writeFiles(world.codexHome, { "process-jobs/config.json": '{"foregroundCheck":false}' });
  assert.equal(await denial(world, bash("make")), "");
  assert.match(await denial(world, { ...mcp("process_rerun"), ...child }), /parent/);
});

Deno.test("a command is challenged again only if it, or else its kind, has run long, as a job or not", async () => {
  await using world = await createWorld();
  const timings = join(world.stateRoot, "timings");
  const verdict = async (command: string) =>
    /decide first|has taken over|$/.exec(await denial(world, bash(command)))![0];
  async function run(command: string, seconds: number) {
    const call = { ...bash(`# cpj:foreground\n${command}`), tool_use_id: "exec-0001" };
    await denial(world, call);
    writeFiles(timings, { "running/exec-0001": JSON.stringify({ version: 1, at: Date.now() - seconds * 1000 }) });
    await afterTool(world, call);
  }
  await run("pytest -k one", 1);
  await run("pytest", 61);
  await run("pytest -k two", 1);
  await run("npm test", 1);
  await run("npm test && make", 61);
  assert.deepEqual(
    await Promise.all(["pytest -k one", "pytest -k two", "npm test -- a", "pytest", "pytest -q", "make"].map(verdict)),
    ["", "", "", "has taken over", "has taken over", "has taken over"],
  );

  writeProgram(world, "migrate", waitFor("gate"));
  const env = { CODEX_THREAD_ID: THREAD, ...variables({ DISABLE_NOTIFY: 1 }) };
  const { stdout, json } = await world.start(["process", "start", "--json", "--", "migrate"], { env }).done;
  await afterTool(world, { ...mcp("process_start"), tool_response: stdout });
  assert.equal(await verdict("migrate"), "has taken over");
  writeFiles(world.project, { gate: "" });
  await world.cli("process", "status", json.job.id, "--wait");
  assert.equal(await verdict("migrate"), "");

  const [file] = readdirSync(timings).filter((name) => name.endsWith(".json")).map((name) => join(timings, name));
  assert.doesNotMatch(readFileSync(file, "utf8"), /pytest|make/);
  writeFileSync(file, "{");
  assert.deepEqual([await verdict("pytest"), await verdict("pytest")], ["decide first", ""]);
  cpSync(join(REPOSITORY, "tests/fixtures/formats/timings-v1.json"), file);
  assert.deepEqual([await verdict("pytest"), await verdict("npm test")], ["has taken over", ""]);
});

Deno.test("delegation of a process gets its rule and no echo", async () => {
  await using world = await createWorld();
  assert.match(await prompt(world, "Have a subagent run the secret tests"), /^(?!.*secret).*Do not have a subagent/);
  assert.deepEqual([await prompt(world, "Ask a subagent for names"), await prompt(world, "Run the tests")], ["", ""]);
});

Deno.test("no fault of a hook blocks the turn", async () => {
  await using world = await createWorld();
  const run = (input: string, event = "Stop") => world.start(["hook", event], { input }).done;
  writeFiles(world.stateRoot, { [`threads/${THREAD}/job-unreadable/file`]: "" });
  const results = await Promise.all([
    run("not JSON"),
    run(JSON.stringify({ prompt: "x".repeat(2 ** 20) })),
    run("{}", "Start"),
    run("null"),
    run('{"session_id":"../../outside"}'),
    run(JSON.stringify({ session_id: THREAD })),
  ]);
  assert.deepEqual(results.map(({ code, stdout }) => `${code}${stdout}`), ["1", "1", "1", "0", "0", "0"]);
  assert.match(results[5].stderr, /the turn goes on/);
});
