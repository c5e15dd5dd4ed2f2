import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ownClaimant } from "../../src/base/process-identity.ts";
import { HOOKS } from "../../src/host/hooks/definitions.ts";
import { plantJob, runHook, THREAD, variables } from "../relay/planted.ts";
import { writeFiles } from "../support/scratch.ts";
import { createWorld, type World } from "../support/world.ts";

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
  assert.deepEqual([job.status, unsent.status], ["fallback_notified", "pending"]);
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

Deno.test("the foreground check yields to the marker and the preference; a subagent gets no marker and no launch", async () => {
  await using world = await createWorld();
  const child = { agent_id: "the-child" };
  assert.match(await denial(world, bash("make secret")), /^(?!.*secret).*cpj:foreground/);
  assert.equal(await denial(world, bash("CPJ_FOREGROUND=1 make")), "");
  assert.equal(await denial(world, { ...bash("ls"), ...child }), "");
  assert.match(await denial(world, { ...bash("CPJ_FOREGROUND=1 make"), ...child }), /parent/);
  writeFiles(world.codexHome, { "process-jobs/config.json": '{"foregroundCheck":false}' });
  assert.equal(await denial(world, bash("make")), "");
  assert.match(await denial(world, { ...mcp("process_rerun"), ...child }), /parent/);
});

Deno.test("delegation of a process, and a Goal's continuation, each get their rule and no echo", async () => {
  await using world = await createWorld();
  const [goal, ordinary] = [true, false].map((goalMode) => plantJob(world, { ...RUNNING, goalMode }));
  assert.match(await prompt(world, "Have a subagent run the secret tests"), /^(?!.*secret).*Do not have a subagent/);
  assert.deepEqual([await prompt(world, "Ask a subagent for names"), await prompt(world, "Run the tests")], ["", ""]);
  const rule = await prompt(world, '<codex_internal_context source="goal">Continue.</codex_internal_context>');
  assert.deepEqual([rule.includes(goal.id), rule.includes(ordinary.id)], [true, false]);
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
