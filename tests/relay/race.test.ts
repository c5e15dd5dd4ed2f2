import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { readRelayRecord } from "../../src/relay/record/record.ts";
import { until, writeFiles } from "../support/scratch.ts";
import type { World } from "../support/world.ts";
import { createHostWorld, startHost, waitFor, workersOf } from "./codex-host.ts";
import { plantJob, runHook } from "./planted.ts";

const PRELOAD = fileURLToPath(new URL("crash.cjs", import.meta.url));
const crashAt = (world: World, step: number) => ({
  NODE_OPTIONS: `--require ${PRELOAD}`,
  CRASH_AT: String(step),
  CRASH_LOG: join(world.root, "crashes"),
});
const idsIn = (text: string) => [...new Set(text.match(/job-[a-z0-9]+-[a-z0-9]+/g))];

Deno.test("25 jobs, raced for by notifiers, hooks, result and cancel that die at random, are each announced once", async () => {
  const busy = Promise.withResolvers<undefined>();
  await using world = await createHostWorld(() => busy.promise);
  await using host = await startHost(world, { daemon: true });
  const thread = await host.openThread();
  // The thread stays busy during the race, so that hooks also compete with notices in its queue.
  await thread.begin("Keep busy.");
  const step = fc.nat().map((number) => 1 + number % 45);
  const plans = fc.sample(
    fc.record({
      goal: fc.boolean(),
      rival: fc.constantFrom("hook", "hook", "notifier", "notifier", "result", "cancel"),
      workerDiesAt: step,
      rivalDiesAt: step.map((number) => Math.ceil(number / 2)),
    }),
    { seed: 7, numRuns: 25, unbiased: true },
  );
  const jobs = [];
  for (const [index, plan] of plans.entries()) {
    const env = { ...crashAt(world, plan.workerDiesAt), CODEX_THREAD_ID: thread.id };
    const flags = ["--json", "--no-notify-user", ...plan.goal ? ["--goal-mode"] : []];
    const command = ["sh", "-c", waitFor(`gate-${index % 3}`)];
    const { id } = (await world.start(["process", "start", ...flags, "--", ...command], { env }).done).json.job;
    jobs.push({ ...plan, id: id as string, wave: index % 3, directory: join(world.stateRoot, "processes", id) });
  }

  const heard: string[] = [];
  const input = JSON.stringify({ session_id: thread.id });
  for (const wave of [0, 1, 2]) {
    writeFiles(world.project, { [`gate-${wave}`]: "" });
    await Promise.all(jobs.map(async ({ id, directory, rival, rivalDiesAt, wave: own }) => {
      // A cancel comes a wave early, while its job still runs.
      if (wave !== (rival === "cancel" ? Math.max(0, own - 1) : own)) return;
      const args = { hook: ["hook", "PostToolUse"], notifier: ["job-notifier", directory] }[rival as string];
      const env = crashAt(world, rivalDiesAt);
      const { code, stdout } = await world.start(args ?? ["process", rival, id], { input, env }).done;
      if (rival === "hook" && code === 0) heard.push(stdout);
    }));
  }
  await until("every worker is gone", () => !workersOf(world).length);
  busy.resolve(undefined);
  await until(
    "the queue has run",
    async () => !(await thread.queued()).length && (await thread.turns()).at(-1).completedAt,
  );
  const isSettled = ({ directory }: { directory: string }) => {
    const { outcome, delivery: { status } } = readRelayRecord(directory)!;
    return outcome && ["delivered", "fallback_notified", "suppressed"].includes(status);
  };
  await until("the hooks have nothing more to say", async () => {
    const wasSettled = jobs.every(isSettled);
    heard.push(await runHook(world, "PostToolUse", { session_id: thread.id }));
    return wasSettled && !heard.at(-1) || await sleep(500);
  });

  const batches = [...heard, ...await thread.notices()].map(idsIn);
  for (const { id, directory, rival } of jobs) {
    const times = batches.filter((ids) => ids.includes(id)).length;
    const isSuppressed = ["result", "cancel"].includes(rival) &&
      readRelayRecord(directory)!.delivery.status === "suppressed";
    assert.ok(times === 1 || (isSuppressed && times === 0), `${id}, with the rival ${rival}, came ${times} times`);
  }
  for (const ids of batches) {
    assert.ok(new Set(jobs.filter(({ id }) => ids.includes(id)).map(({ goal }) => goal)).size < 2);
  }
  assert.ok(readFileSync(join(world.root, "crashes"), "utf8").split("\n").length > 5);
});

Deno.test("a hook that is killed at any step loses no job and repeats none", async () => {
  await using world = await createHostWorld();
  for (let step = 1, isKilled = true; isKilled; step++) {
    const ownerThreadId = `thread-at-${step}`;
    const ids = [plantJob(world, { ownerThreadId }).id, plantJob(world, { ownerThreadId }).id];
    const input = JSON.stringify({ session_id: ownerThreadId });
    const first = await world.start(["hook", "PostToolUse"], { input, env: crashAt(world, step) }).done;
    const second = await runHook(world, "PostToolUse", { session_id: ownerThreadId });
    assert.deepEqual([...idsIn(first.stdout), ...idsIn(second)], ids, `killed at step ${step}`);
    isKilled = first.code === null;
    assert.ok(isKilled || step > 5);
  }
});
