// The desktop app and the VS Code extension cannot run here, so a fake router stands in, and writes the rollout.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { appendFileSync, chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { until, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { plantJob, THREAD, writeProgram } from "./planted.ts";

const START = "thread-follower-start-turn";

function frame(message: object) {
  const body = Buffer.from(JSON.stringify(message));
  return Buffer.concat([Buffer.from(Uint32Array.of(body.length).buffer), body]);
}

async function createRouter(version: number, quirk?: "dies" | "times out" | "turns busy") {
  const world = await createWorld();
  const rollout = `sessions/2027/01/02/rollout-x-${THREAD}.jsonl`;
  const boundary = (type: string, turn_id: string) =>
    appendFileSync(
      join(world.codexHome, rollout),
      `${JSON.stringify({ type: "event_msg", payload: { type, turn_id } })}\n`,
    );
  writeFiles(world.codexHome, { [rollout]: "" });
  boundary("turn_aborted", "turn-before");
  const starts: Record<string, unknown>[] = [];
  const server = createServer((socket) =>
    socket.on("error", () => {}).on("data", (data) => {
      const { requestId, ...request } = JSON.parse(data.subarray(4).toString());
      const reply = (fields: object) => {
        const bytes = Buffer.concat([frame({ type: "broadcast" }), frame({ type: "response", requestId, ...fields })]);
        socket.write(bytes.subarray(0, 30), () => socket.write(bytes.subarray(30)));
      };
      if (request.method === "initialize") {
        if (quirk === "turns busy") boundary("task_started", "turn-by-user");
        return reply({ resultType: "success", result: { clientId: "us" } });
      }
      if (request.method !== START) return reply({ resultType: "success", handledByClientId: "holder" });
      if (request.version !== version) return reply({ resultType: "error", error: "request-version-mismatch" });
      starts.push(request);
      if (quirk === "dies") return socket.destroy();
      if (quirk === "times out") return reply({ resultType: "error", error: "request-timeout" });
      reply({ resultType: "success", result: { result: { turn: { id: "turn-notice" } } } });
      boundary("task_started", "turn-notice");
      boundary("task_complete", "turn-notice");
    })
  );
  const path = join(world.root, "ipc.sock");
  await once(server.listen(path), "listening");
  chmodSync(path, 0o600);
  const settings = { PRIVATE_IPC_SOCKET: path, CODEX_BIN: "/none", NOTIFY_MAX_ATTEMPTS: 2, NOTIFY_RETRY_DELAY_MS: 1 };
  const stop = () => (server.close(), world[Symbol.asyncDispose]());
  return { world, path, starts, settings, boundary, [Symbol.asyncDispose]: stop };
}

for (const [ownerSurface, version] of [["vscode", 1], ["app", 2], ["app", 1]] as const) {
  Deno.test(`the private router of ${ownerSurface} takes a notice in version ${version}`, async () => {
    await using router = await createRouter(version);
    const job = plantJob(router.world, { ownerSurface });
    await job.notify(router.settings);
    const { status, sent } = job.record.delivery;
    const transport = ownerSurface === "app" ? "desktop-ipc" : "vscode-ipc";
    assert.deepEqual([status, sent?.transport, sent?.turnId], ["delivered", transport, "turn-notice"]);
    const input = [{ type: "text", text: job.notice, text_elements: [] }];
    const common = { type: "request", sourceClientId: "us", method: START, version, timeoutMs: 30_000 };
    const turnStart = { request: { threadId: THREAD, input }, context: {} };
    assert.deepEqual(router.starts, [
      version === 1
        ? { ...common, params: { conversationId: THREAD, turnStartParams: { input } } }
        : { ...common, targetClientId: "holder", params: { conversationId: THREAD, turnStart } },
    ]);
  });
}

for (const quirk of ["dies", "times out"] as const) {
  Deno.test(`a router that reads the request and ${quirk} gets no second one`, async () => {
    await using router = await createRouter(1, quirk);
    const job = plantJob(router.world, { ownerSurface: "vscode" });
    await job.notify(router.settings);
    assert.deepEqual([job.status, router.starts.length], ["accepted", 1]);
  });
}

Deno.test("an owner that turns busy just before the send puts the job back to pending", async () => {
  await using router = await createRouter(1, "turns busy");
  const job = plantJob(router.world, { ownerSurface: "vscode" });
  const notifier = job.notify({ ...router.settings, NOTIFY_IDLE_WATCH_MS: 90_000, NOTIFY_IDLE_WATCH_POLL_MS: 20 });
  await until("the tries are used up", () => job.record.attempts === 2 && job.status === "pending");
  assert.deepEqual([router.starts, job.record.skipped["app-server"]], [[], undefined]);
  const input = JSON.stringify({ session_id: THREAD });
  assert.ok((await router.world.start(["hook", "PostToolUse"], { input }).done).stdout.includes(job.id));
  await notifier;
  assert.equal(job.status, "fallback_notified");
});

Deno.test("an insecure or switched-off router is passed over", async () => {
  await using router = await createRouter(1);
  const reason = async (settings: object) => {
    const job = plantJob(router.world, { ownerSurface: "vscode" });
    await job.notify({ ...router.settings, ...settings });
    return job.record.skipped["vscode-ipc"]!;
  };
  assert.match(await reason({ DISABLE_PRIVATE_IPC: 1 }), /switched off/);
  chmodSync(router.path, 0o666);
  assert.match(await reason({}), /insecure/);
  assert.deepEqual(router.starts, []);
});

Deno.test("for the app, the queue is used only once the owner has settled, and is told not to steer", async () => {
  await using router = await createRouter(1);
  const log = join(router.world.root, "arguments");
  const CODEX_BIN = writeProgram(router.world, "old-codex", `[ "$1" = queue ] && printf '%s\\n' "$@" >>${log}`);
  router.boundary("task_started", "turn-by-user");
  const early = plantJob(router.world, { ownerSurface: "app" });
  await early.notify({ CODEX_BIN });
  router.boundary("task_complete", "turn-by-user");
  const job = plantJob(router.world, { ownerSurface: "app" });
  await job.notify({ CODEX_BIN });
  assert.deepEqual([early.status, job.status], ["failed", "accepted"]);
  const args = ["queue", "-c", 'desktop.followUpQueueMode="queue"', "--thread", THREAD, "--message", job.notice, ""];
  assert.deepEqual(readFileSync(log, "utf8").split("\n"), args);
});
