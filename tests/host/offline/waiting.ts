// Threads that wait for a job in ways of their own: a Goal, `codex exec` and an ephemeral thread.
import assert from "node:assert/strict";
import type { ModelScript, Reply } from "../../../tools/scripted-model.ts";
import { killHard } from "../../jobs/support/jobs.ts";
import { until, writeFiles } from "../../support/scratch.ts";
import { ultracode, type World } from "../../support/world.ts";
import { recordIn, toolCall } from "../conversation.ts";
import { createTrustedSession, exec, gated, shell } from "./support.ts";

const say = (text: string): Reply => ({ kind: "say", text });
const jobOf = async (world: World, id: string) => (await world.cli("process", "status", id, "--json")).json.job;

Deno.test("a Goal that can only wait is paused, and goes on by itself however its job ends", async (t) => {
  /** By thread: the one call that each continuation makes before the job's end. */
  const habits = new Map<unknown, (turn: number) => Reply | undefined>();
  const goneOn = new Set<unknown>();
  await using session = await createTrustedSession(undefined, ({ latest, body: { input, prompt_cache_key: id } }) => {
    if (!latest.includes('source="goal"')) return undefined;
    const prompts = input.filter(({ role }) => role === "user").map((item) => JSON.stringify(item));
    if (/finished (successfully|with status)/.test(JSON.stringify(input))) return goneOn.add(id), { kind: "hang" };
    const hasCalled = input.slice(input.findLastIndex(({ role }) => role === "user")).some(({ output }) => output);
    const turn = prompts.filter((text) => text.includes("source=")).length;
    return !hasCalled && habits.get(id)?.(turn) || say("It still runs.");
  });
  const { world, host: { client }, open } = session;

  async function begin(habit: (turn: number) => Reply | undefined, launch: object = {}, tool = "process_start") {
    const thread = await open();
    const threadId = thread.id;
    habits.set(threadId, habit);
    const { job, jobId } = await thread.call(tool, {
      goalMode: true,
      ...tool === "process_start" && gated(threadId),
      ...launch,
    });
    const requests = () => world.model.requests.filter(({ cacheKey }) => cacheKey === threadId).length;
    const before = requests();
    await client.request("thread/goal/set", { threadId, objective: "Make the build pass." });
    const status = async () => (await client.request("thread/goal/get", { threadId })).goal.status;
    return {
      ...{ thread, job, id: jobId ?? job.id, status },
      requests: () => requests() - before,
      set: (changes: object) => client.request("thread/goal/set", { threadId, ...changes }),
      paused: () => until("the Goal is paused", async () => await status() === "paused").then(thread.untilIdle),
      endJob: () => writeFiles(world.project, { [threadId]: "" }),
      goesOn: () => until("the Goal goes on", () => goneOn.has(threadId)),
    };
  }

  await t.step("a model that polls", async () => {
    const goal = await begin(() => toolCall("job_status", {}));
    await goal.paused();
    assert.equal(goal.requests(), 2);
    assert.equal(goal.thread.seen("tool", /Still running for this Goal/).length, 1);
    goal.endJob();
    await goal.goesOn();
    assert.deepEqual([goal.requests(), await goal.status()], [4, "active"]);
  });

  await t.step("work is not paused, reading only when it repeats, and a cancel resumes", async () => {
    const goal = await begin((turn) => shell(turn === 1 ? "touch made" : "ls"));
    await goal.paused();
    assert.equal(goal.requests(), 6);
    await world.cli("process", "cancel", goal.id);
    await goal.goesOn();
  });

  await t.step("a model that calls it blocked", async () => {
    const goal = await begin(() => ({
      kind: "js",
      code: `text(await tools.goals__update_goal({ status: "blocked" }))`,
    }));
    await goal.paused();
    assert.equal(goal.thread.seen("tool", /"status":"blocked"/).length, 1);
    goal.endJob();
    await goal.goesOn();
  });

  await t.step("after a worker's death, the next command resumes it", async () => {
    const goal = await begin(() => undefined);
    await goal.paused();
    await killHard(goal.job.workerPid);
    assert.equal((await jobOf(world, goal.id)).status, "failed");
    await goal.goesOn();
  });

  await t.step("so does the next hook, and for a workflow too", async () => {
    const goal = await begin(() => undefined, { script: ultracode(`return agent("[[hang]]")`) }, "workflow_run");
    await goal.paused();
    await killHard((await world.cli("status", goal.id)).json.pid);
    await client.request("turn/start", { threadId: goal.thread.id, input: [{ type: "text", text: "Hello?" }] });
    await goal.goesOn();
  });

  await t.step("a Goal that the user has changed stays as they left it", async () => {
    const goal = await begin(() => undefined);
    await goal.paused();
    await goal.set({ objective: "Something else.", status: "paused" });
    goal.endJob();
    await until("the notice arrives", () => goal.thread.seen("user", goal.id).length);
    assert.equal(await goal.status(), "paused");
  });

  for (const launch of [{ noNotify: true }, { goalMode: false }]) {
    await t.step(`nothing is paused for ${JSON.stringify(launch)}`, async () => {
      const goal = await begin((turn) => turn === 3 ? { kind: "hang" } : undefined, launch);
      await until("it has continued twice more", () => goal.requests() === 3);
      assert.equal(await goal.status(), "active");
    });
  }
});

/** In a held turn the model reads the result and repeats it. It fails at a notice that begins a turn. */
const readResult: ModelScript = ({ latest, body: { input } }) => {
  if (latest.startsWith("CPJ")) return { kind: "http", status: 400 };
  const id = /CPJ background job `(.+?)`.*job_result/s.exec(latest)?.[1];
  if (!id) return undefined;
  const output = input.slice(input.findLastIndex(({ role }) => role === "user")).find((item) => item.output)?.output;
  return Array.isArray(output)
    ? say(`It says: ${recordIn(output.at(-1)!.text!).stdout}`)
    : toolCall("job_result", { id, peek: true });
};

Deno.test("where nothing can wake a thread, nothing is challenged, and the turn is held for its jobs", async (t) => {
  await using session = await createTrustedSession(undefined, readResult);
  const { world, host: { client }, open } = session;
  let gates = 0;
  function launchErrand() {
    const gate = `gate-${gates++}`;
    const { prompt, outputs } = world.errand(
      shell("./build.sh"),
      toolCall("process_start", gated(gate, "; echo built")),
    );
    const launched = async () => {
      const [direct, launch] = await outputs();
      assert.match(direct, /build.sh: No such file|no such file/);
      assert.match(recordIn(launch).next, /Nothing can wake this conversation/);
      return recordIn(launch).job;
    };
    return { prompt, launched, endJob: () => writeFiles(world.project, { [gate]: "" }) };
  }

  let stored = "";
  for (const form of ["exec", "exec --ephemeral", "exec resume"]) {
    await t.step(form, async () => {
      const { prompt, launched, endJob } = launchErrand();
      const running = exec(world, ...form.split(" ").slice(1), ...form.endsWith("resume") ? [stored] : [], prompt);
      const { id, ownerThreadId } = await launched();
      stored ||= ownerThreadId;
      const before = world.model.requests.length;
      endJob();
      assert.match((await running).stdout, /It says: built/);
      assert.equal(world.model.requests.length - before, 2);
      const { status, transport } = (await jobOf(world, id)).notification;
      assert.deepEqual([status, transport], ["fallback_notified", null]);
    });
  }

  await t.step("an exec that is killed has not heard of its job, and the thread's next turn does", async () => {
    const { prompt, launched, endJob } = launchErrand();
    const running = exec(world, prompt);
    const { id, ownerThreadId: threadId } = await launched();
    running.child.kill("SIGKILL");
    await running.catch(() => {});
    endJob();
    await until("the relay gives up", async () => (await jobOf(world, id)).notification.status === "failed");
    await client.request("thread/resume", { threadId });
    await client.request("turn/start", { threadId, input: [{ type: "text", text: "Go on." }] });
    await until("the model hears", () => world.context(threadId).some(({ text }) => text.includes(`${id}\` finished`)));
  });

  await t.step("a notice counts only once a model has answered it", async () => {
    const thread = await open();
    const { job: { id } } = await thread.call("process_start", gated("unanswered"));
    writeFiles(world.project, { unanswered: "" });
    await until("the notice begins a turn", () => thread.seen("user", id).length);
    await thread.untilIdle();
    await until("the notifier is done", async () => (await jobOf(world, id)).notification.status === "accepted");
    await thread.say("Go on.");
    await until("the model hears", () => thread.seen("developer", /has ended, and the user may not have seen/).length);
  });
});
