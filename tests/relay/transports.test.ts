import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { WebSocketServer } from "ws";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { until } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { createHostWorld, startHost } from "./codex-host.ts";
import { plantJob, runHook, variables, writeProgram } from "./planted.ts";

const NO_QUEUE = { DISABLE_CODEX_QUEUE: 1 };
const LIVE = { ...NO_QUEUE, CLI_LIVE_INJECTION: "yes" };
const RETRIES = { NOTIFY_MAX_ATTEMPTS: 3, NOTIFY_RETRY_DELAY_MS: 1 };

Deno.test("the daemon's socket delivers a batch in one turn, and needs no recap", async () => {
  await using world = await createHostWorld();
  await using host = await startHost(world, { daemon: true });
  const thread = await host.openThread();
  await thread.say("Hello.");
  const [first, second, goal] = [false, false, true].map((goalMode) =>
    plantJob(world, { ownerThreadId: thread.id, goalMode })
  );
  await first.notify(LIVE);
  await second.notify(LIVE);
  const lines = [first, second].map(({ id }) => `\`${id}\` finished successfully with exit code 0.`);
  assert.deepEqual(await thread.notices(), [`CPJ background jobs finished.\n${lines.join("\n")}`]);
  const turnId = (await thread.turns())[1].id;
  for (const { record: { delivery: { status, sent } } } of [first, second]) {
    assert.deepEqual([status, sent?.transport, sent?.turnId], ["delivered", "cli-app-server", turnId]);
  }
  assert.equal(goal.status, "pending");
  const context = await runHook(world, "UserPromptSubmit", { session_id: thread.id, prompt: "Go on." });
  assert.deepEqual([first, second, goal].map(({ id }) => context.includes(id)), [false, false, true]);
});

Deno.test("a busy owner leaves the job pending under watch, and an interrupted turn counts as ended", async () => {
  await using world = await createHostWorld(({ latest }) =>
    latest.startsWith("CPJ") ? { kind: "say", text: "Noted." } : undefined
  );
  await using host = await startHost(world, { daemon: true });
  const thread = await host.openThread();
  const turn = await thread.begin("[[hang]]");
  const job = plantJob(world, { ownerThreadId: thread.id });
  const notifier = job.notify({ ...LIVE, ...RETRIES, NOTIFY_IDLE_WATCH_MS: 90_000, NOTIFY_IDLE_WATCH_POLL_MS: 50 });
  await until("the tries are used up", () => job.record.attempts === 3 && job.status === "pending");
  assert.deepEqual(await thread.notices(), []);
  await turn.interrupt();
  await notifier;
  assert.deepEqual([job.status, job.record.attempts, await thread.notices()], ["delivered", 4, [job.notice]]);
});

Deno.test("a separate app-server leaves a held thread alone, wakes a closed one, and earns one recap", async () => {
  await using world = await createHostWorld(({ latest }) =>
    latest.startsWith("CPJ") ? { kind: "say", text: "Noted." } : undefined
  );
  await using host = await startHost(world, { hooks: true });
  const thread = await host.openThread();
  await (await thread.begin("[[hang]]")).interrupt();
  const held = plantJob(world, { ownerThreadId: thread.id });
  await held.notify(NO_QUEUE);
  assert.deepEqual([held.status, held.record.skipped["app-server"]], ["failed", undefined]);
  rmSync(held.directory, { recursive: true });

  await host.stop();
  const job = plantJob(world, { ownerThreadId: thread.id, cwd: join(world.root, "deleted") });
  await job.notify(NO_QUEUE);
  assert.deepEqual([job.status, job.record.delivery.sent?.transport], ["delivered", "app-server"]);
  const [notice, policy] = world.context(thread.id).slice(-2);
  assert.equal(notice.text, job.notice);
  assert.match(policy.text, /Do not read the output/);
  const prompt = () => runHook(world, "UserPromptSubmit", { session_id: thread.id, prompt: "Go on." });
  assert.match(await prompt(), new RegExp(`${job.id}.*--peek`, "s"));
  assert.equal(await prompt(), "");
});

Deno.test("a codex queue that hangs, dies or floods is never followed by a second send", async () => {
  await using world = await createWorld();
  const ends = ["sleep 600", "kill -9 $$", "exit 137", "yes"];
  await Promise.all(ends.map(async (end, index) => {
    const log = join(world.root, `calls-${index}`);
    // Only a server that is to run a turn starts with no further arguments.
    const body = `[ "$2" = -c ] && exit 1\necho "$1" >>${log}\n${end}`;
    const job = plantJob(world, { ownerThreadId: `thread-${index}00` });
    const CODEX_BIN = writeProgram(world, `codex-${index}`, body);
    const settings = { ...RETRIES, CODEX_BIN, SKIP_SESSION_IDLE_CHECK: 1, NOTIFY_TURN_TIMEOUT_MS: 3000 };
    await job.notify(settings);
    await job.notify(settings);
    const hook = await runHook(world, "PostToolUse", { session_id: `thread-${index}00` }, variables({ CODEX_BIN }));
    assert.deepEqual([job.status, readFileSync(log, "utf8"), hook], ["accepted", "queue\n", ""], end);
  }));
  await until("the hung command is gone", () => !world.processes().length);
});

Deno.test("a hook settles an uncertain send by asking Codex, and announces only what no turn has had", async () => {
  await using world = await createHostWorld();
  await using host = await startHost(world, { daemon: true });
  const thread = await host.openThread();
  await thread.say("Hello.");
  const dying = (before: string) =>
    writeProgram(world, "dying", `[ "$1" = queue ] || exec ${PINNED_CODEX} "$@"\n${before}\nkill -9 $$`);
  const hook = () => runHook(world, "PostToolUse", { session_id: thread.id });

  const arrived = plantJob(world, { ownerThreadId: thread.id });
  await arrived.notify({ CODEX_BIN: dying(`${PINNED_CODEX} "$@"`) });
  await until("the notice has its turn", async () => (await thread.turns())[1]?.status === "completed");
  assert.deepEqual([await hook(), arrived.status], ["", "delivered"]);

  const lost = plantJob(world, { ownerThreadId: thread.id });
  await lost.notify({ CODEX_BIN: dying("") });
  assert.equal(lost.status, "accepted");
  assert.ok((await hook()).includes(lost.id));
  assert.deepEqual([await hook(), await thread.notices()], ["", [arrived.notice]]);
});

Deno.test("an app-server that reads turn/start and dies gets no second one", async () => {
  await using world = await createWorld();
  const log = join(world.root, "starts");
  const CODEX_BIN = writeProgram(
    world,
    "brittle",
    `while read -r line; do
      id=\${line#*\\"id\\":}
      case $line in
        *turn/start*) echo start >>${log}; exit ;;
        *\\"id\\"*) echo '{"id":'"\${id%%,*}"',"result":{"data":[],"thread":{"status":{"type":"idle"}}}}' ;;
      esac
    done`,
  );
  const job = plantJob(world);
  await job.notify({ ...NO_QUEUE, ...RETRIES, CODEX_BIN, SKIP_SESSION_IDLE_CHECK: 1 });
  assert.deepEqual([job.status, readFileSync(log, "utf8")], ["accepted", "start\n"]);
});

Deno.test("a daemon that drops turn/start gets no second one, and an insecure socket gets none", async () => {
  await using world = await createWorld();
  const path = join(world.root, "daemon.sock");
  const server = createServer();
  let starts = 0;
  new WebSocketServer({ server }).on("connection", (socket) =>
    socket.on("message", (data) => {
      const { id, method } = JSON.parse(data.toString());
      if (method !== "turn/start") return id && socket.send(JSON.stringify({ id, result: {} }));
      starts++;
      socket.terminate();
    }));
  await once(server.listen(path), "listening");
  using _ = { [Symbol.dispose]: () => server.close() };
  const settings = { ...LIVE, ...RETRIES, CLI_APP_SERVER_SOCKET: path, SKIP_SESSION_IDLE_CHECK: 1, CODEX_BIN: "/none" };

  for (const [socketMode, directoryMode] of [[0o660, 0o700], [0o600, 0o705]]) {
    chmodSync(path, socketMode);
    chmodSync(world.root, directoryMode);
    const job = plantJob(world);
    await job.notify(settings);
    assert.deepEqual([job.status, job.record.attempts, starts], ["failed", 3, 0]);
    assert.match(job.record.skipped["cli-app-server"]!, /insecure/);
  }
  chmodSync(world.root, 0o700);
  const job = plantJob(world);
  await job.notify(settings);
  assert.deepEqual([job.status, starts], ["accepted", 1]);
});
