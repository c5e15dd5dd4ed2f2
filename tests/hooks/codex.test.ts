// The command form of the hooks, run by the real Codex from $CODEX_HOME/hooks.json.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { identify } from "../../src/base/process-identity.ts";
import type { Reply } from "../../tools/scripted-model.ts";
import { createHostWorld, startHost, waitFor } from "../relay/codex-host.ts";
import { plantJob, runHook } from "../relay/planted.ts";
import { until, writeFiles } from "../support/scratch.ts";

const run = (command: string): Reply => ({ kind: "run", command });

/** A thread whose model takes the given steps in order, and says "Done." when there are none. */
async function createSession({ daemon = true } = {}) {
  const steps: (Reply | (() => Reply | Promise<Reply>))[] = [];
  const world = await createHostWorld(() => {
    const step = steps.shift() ?? { kind: "say", text: "Done." };
    return typeof step === "function" ? step() : step;
  });
  const host = await startHost(world, { daemon, hooks: true });
  const thread = await host.openThread();
  const seen = (role: string, pattern: RegExp | string) =>
    world.context(thread.id).filter((item) => item.role === role && item.text.match(pattern)).map(({ text }) => text);
  const stop = () => host.stop().then(world[Symbol.asyncDispose]);
  return { world, host, thread, steps, seen, [Symbol.asyncDispose]: stop };
}

Deno.test("long work is turned into a job, the turn ends, and the notice brings its policy once", async () => {
  await using session = await createSession();
  const { world, thread, steps, seen } = session;
  steps.push(
    run("touch built && make"),
    run(`ultracode-for-codex process start -- sh -c '${waitFor("gate")}'`),
    run("ultracode-for-codex process status"),
  );
  await thread.say("Build it.");
  assert.equal(existsSync(join(world.project, "built")), false);
  assert.equal(seen("tool", /cpj:foreground/).length, 1);
  assert.equal(seen("developer", /now runs in the background/).length, 1);
  assert.equal(seen("tool", /This turn launched a background job/).length, 1);

  writeFiles(world.project, { gate: "" });
  await until("the notice is answered", async () => (await thread.turns())[1]?.status === "completed");
  const [notice] = await thread.notices();
  await thread.say(notice);
  await thread.say("Go on.");
  assert.equal(seen("user", /^CPJ/).length, 2);
  assert.equal(seen("developer", /finished successfully/).length, 1);
  assert.match(seen("developer", /finished successfully/)[0], /automatic notice.*--peek/s);
});

Deno.test("a job that ends mid-turn is mentioned once, and its queued notice is withdrawn", async () => {
  await using session = await createSession({ daemon: false });
  const { world, thread, steps, seen } = session;
  const job = plantJob(world, { ownerThreadId: "nobody-yet" });
  steps.push(async () => {
    await plantJob(world, { id: job.id, ownerThreadId: thread.id }).notify();
    return run("ls");
  }, run("ls"));
  await thread.say("Look around.");
  assert.equal(job.record.attempts, 1);
  assert.equal(seen("developer", job.id).length, 1);
  assert.deepEqual([await thread.queued(), await thread.notices(), seen("user", job.id)], [[], [], []]);
});

Deno.test("a notice that an interrupt holds in the queue is picked up at the next prompt", async () => {
  await using session = await createSession();
  const { world, thread, steps, seen } = session;
  steps.push({ kind: "hang" });
  const turn = await thread.begin("Think.");
  const job = plantJob(world, { ownerThreadId: thread.id });
  await job.notify();
  await turn.interrupt();
  assert.deepEqual(await thread.queued(), [job.notice]);
  await thread.say("Go on.");
  assert.deepEqual([seen("developer", job.id).length, await thread.queued(), await thread.notices()], [1, [], []]);
});

Deno.test("a prompt that joins the turn of a notice does not have it announced again", async () => {
  await using session = await createSession();
  const { world, host, thread, steps, seen } = session;
  await thread.say("Hello.");
  steps.push(async () => {
    await host.client.request("turn/start", { threadId: thread.id, input: [{ type: "text", text: "Go on." }] });
    return { kind: "say", text: "Noted." };
  });
  const job = plantJob(world, { ownerThreadId: thread.id });
  await job.notify();
  await until("the turn ends", async () => (await thread.turns())[1]?.status === "completed");
  assert.deepEqual([seen("user", "Go on.").length, seen("developer", job.id).length], [1, 1]);
  assert.equal(job.status, "fallback_notified");
});

Deno.test("a job whose worker was killed is failed, and announced, by a Stop hook", async () => {
  await using session = await createSession();
  const { world, thread, steps, seen } = session;
  const command = ["sh", "-c", "echo $PPID $$; exec sleep 600"];
  const launch = world.start(["process", "start", "--json", "--", ...command], { env: { CODEX_THREAD_ID: thread.id } });
  const { id } = (await launch.done).json.job;
  const tail = async () => (await world.cli("process", "tail", id, "--stdout")).stdout.match(/^(\d+) (\d+)$/m);
  const pids = (await until("the command runs", tail)).slice(1).map(Number);
  steps.push(async () => {
    for (const pid of pids) process.kill(pid, "SIGKILL");
    await until("they are gone", () => !pids.some(identify));
    return { kind: "say", text: "Done." };
  });
  await thread.say("Anything new?");
  assert.equal(seen("user", `CPJ background job \`${id}\` finished with status failed.`).length, 1);
  assert.equal((await world.cli("process", "status", id, "--json")).json.job.status, "failed");
});

Deno.test("notices that arrived while the hooks were untrusted are not repeated once they run", async () => {
  await using world = await createHostWorld();
  await using host = await startHost(world, { daemon: true });
  const thread = await host.openThread();
  await thread.say("Hello.");
  const job = plantJob(world, { ownerThreadId: thread.id });
  await job.notify();
  await until("the notice is answered", async () => (await thread.turns())[1]?.status === "completed");
  // More than a page of turns.
  for (let count = 0; count < 26; count++) await thread.say("Go on.");
  assert.equal(job.status, "accepted");
  assert.deepEqual([await runHook(world, "PostToolUse", { session_id: thread.id }), job.status], ["", "delivered"]);
});

Deno.test("a subagent cannot launch", async () => {
  const spawn = { task_name: "builder", message: "[[run:ultracode-for-codex process start -- true]]" };
  const call = { type: "function_call", call_id: "call_1", namespace: "collaboration", name: "spawn_agent" };
  const outputs: string[] = [];
  await using world = await createHostWorld(({ body }) => {
    const isChild = JSON.stringify(body.input.findLast((item) => !item.call_id && item.role !== "developer")).includes(
      "[[run",
    );
    const output = body.input.at(-1)?.output;
    if (!isChild) return output ? undefined : { kind: "items", items: [{ ...call, arguments: JSON.stringify(spawn) }] };
    if (!output) return run("ultracode-for-codex process start -- true");
    outputs.push(JSON.stringify(output));
    return { kind: "say", text: "Done." };
  });
  await using host = await startHost(world, { hooks: true });
  await (await host.openThread()).say("Delegate.");
  assert.match(await until("the subagent has its answer", () => outputs[0]), /A subagent cannot launch/);
  assert.equal(existsSync(join(world.stateRoot, "processes")), false);
});
