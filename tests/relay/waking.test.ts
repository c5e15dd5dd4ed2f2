// From a launch by the model to the notice, on the real Codex with no hooks.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, ultracode } from "../support/world.ts";
import { createHostWorld, startHost, waitFor, workersOf } from "./codex-host.ts";
import { plantJob, THREAD, writeProgram } from "./planted.ts";

const JOB_ID = /job[-_][a-z0-9]+-[a-z0-9-]+/;

for (const daemon of [false, true]) {
  Deno.test(`a job and a workflow each wake their thread once, idle or busy, ${daemon ? "with" : "without"} a daemon`, async () => {
    const isOpen = (gate: string) => existsSync(join(world.project, gate));
    await using world = await createHostWorld(async ({ latest }) => {
      if (latest.startsWith("CPJ")) return { kind: "say", text: "Noted." };
      if (latest.includes("gated agent")) await until("the work may end", () => isOpen("work"));
      if (latest === "Keep busy.") return until("the turn may end", () => isOpen("turn")).then(() => undefined);
    });
    writeFiles(world.project, { "secret.js": ultracode(`return await agent("gated agent [[say:secret]]")`) });
    await using host = await startHost(world, { daemon });
    const launches = {
      process: `process start --name secret -- sh -c '${waitFor("work")}; echo secret; exit 3'`,
      workflow: `run ${ACCEPT} --execution background --script-file secret.js`,
    };
    const cases = await Promise.all(
      Object.entries(launches).flatMap(([kind, launch]) =>
        [false, true].map(async (isBusy) => {
          const thread = await host.openThread();
          await thread.say(`[[run:ultracode-for-codex ${launch}]]`);
          const output = world.context(thread.id).at(-1)!.text;
          const id = JOB_ID.exec(output)?.[0] ?? assert.fail(output);
          if (isBusy) await thread.begin("Keep busy.");
          const how = kind === "process" ? "with status failed with exit code 3" : "successfully( with exit code 0)?";
          return { thread, isBusy, notice: new RegExp(`^CPJ background job \`${id}\` finished ${how}\\.$`) };
        })
      ),
    );

    writeFiles(world.project, { work: "" });
    for (const { thread } of cases.filter(({ isBusy }) => isBusy)) {
      await until("the notice waits behind the turn", async () => (await thread.queued()).length);
      assert.deepEqual(await thread.notices(), []);
    }
    writeFiles(world.project, { turn: "" });
    for (const { thread } of cases) {
      await until("the thread wakes", () => world.context(thread.id).at(-1)!.text.startsWith("CPJ"));
    }
    await until("every worker is gone", () => !workersOf(world).length);
    for (const { thread, notice } of cases) {
      const notices = [...await thread.notices(), ...await thread.queued()];
      assert.equal(notices.length, 1);
      assert.match(notices[0]!, notice);
    }
  });
}

Deno.test("reading a result takes its notice out of the queue, and peeking does not", async () => {
  await using world = await createHostWorld();
  await using host = await startHost(world);
  const thread = await host.openThread();
  await thread.begin("[[hang]]");
  const launch = world.start(["process", "start", "--json", "--", "true"], { env: { CODEX_THREAD_ID: thread.id } });
  const { id } = (await launch.done).json.job;
  const peek = async () => (await world.cli("process", "result", id, "--peek", "--json")).json.job;
  await until("the notice is queued", async () => (await peek()).notification.status === "accepted");
  assert.equal((await peek()).ownerSurface, "cli");
  assert.equal((await thread.queued()).length, 1);
  await world.cli("process", "result", id);
  assert.deepEqual(await thread.queued(), []);
  assert.equal((await peek()).notification.status, "suppressed");
});

Deno.test("with no Codex to ask, rollouts name a subagent's topmost ancestor and its surface", async () => {
  await using world = await createHostWorld();
  const rollout = (id: string, parent?: string) => {
    const source = parent ? { subagent: { thread_spawn: { parent_thread_id: parent } } } : "vscode";
    const meta = { type: "session_meta", payload: { id, originator: "Codex Desktop", source } };
    writeFiles(world.codexHome, { [`sessions/2027/01/02/rollout-x-${id}.jsonl`]: `${JSON.stringify(meta)}\n` });
  };
  rollout(THREAD);
  rollout("the-child", THREAD);
  rollout("the-grandchild", "the-child");
  rollout("cycle-one", "cycle-two");
  rollout("cycle-two", "cycle-one");
  for (
    const [launcher, owner, surface] of [["the-grandchild", THREAD, "remote"], ["cycle-one", "cycle-one", "unknown"]]
  ) {
    const job = plantJob(world, { ownerThreadId: launcher, ownerChecked: false, ownerSurface: null });
    await job.notify({ CODEX_BIN: "/nonexistent" });
    assert.deepEqual([job.record.ownerThreadId, job.record.ownerSurface], [owner, surface]);
    assert.ok(existsSync(join(world.stateRoot, "threads", owner!, job.id)));
  }
});

Deno.test("a notifier drops the index entries of pruned jobs, whatever their thread", async () => {
  await using world = await createHostWorld();
  const [pruned, kept] = [1, 2].map(() => plantJob(world, { ownerThreadId: "a-closed-thread" }));
  rmSync(pruned.directory, { recursive: true });
  await plantJob(world, { delivery: { status: "disabled" } }).notify();
  assert.deepEqual(readdirSync(join(world.stateRoot, "threads/a-closed-thread")), [kept.id]);
});

Deno.test("a banner follows the saved outcome, and names the job only when both banner and name were asked for", async () => {
  await using world = await createHostWorld();
  const log = join(world.root, "banners");
  const body = `for text; do :; done; cat "$HOME"/.ultracode-for-codex/processes/"\${text%%:*}"/*.json >${log}.seen
    printf '%s' "$text" >${log}.tmp; mv ${log}.tmp ${log}."\${text%%:*}"`;
  for (const program of ["notify-send", "osascript"]) writeProgram(world, program, body);
  async function banner(surface: string, ...flags: string[]) {
    const env = { CODEX_PROCESS_JOBS_CLIENT_SURFACE: surface };
    const { id } = (await world.start(["process", "start", "--json", ...flags, "--", "true"], { env }).done).json.job;
    await until("the worker is gone", () => !world.processes().length);
    return existsSync(`${log}.${id}`) ? readFileSync(`${log}.${id}`, "utf8").replace(id, "ID") : undefined;
  }
  const plain = "ID: completed, exit code 0";
  assert.equal(await banner("cli", "--name", "secret"), plain);
  assert.match(readFileSync(`${log}.seen`, "utf8"), /"completedAt": "2/);
  assert.equal(await banner("cli", "--no-notify-user"), undefined);
  assert.equal(await banner("app"), undefined);
  assert.equal(await banner("app", "--notify-user"), plain);
  assert.equal(await banner("app", "--notify-user", "--name", "nightly"), `${plain}\nnightly`);
  await world.cli("process", "config", "--notify-user", "false");
  assert.equal(await banner("cli"), undefined);
});
