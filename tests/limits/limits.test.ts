// Each stated limit, just below and far above. The heap is capped, so a refusal that comes too late is a crash.
import assert from "node:assert/strict";
import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { THREAD } from "../relay/planted.ts";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, ultracode, type World } from "../support/world.ts";

const MIB = 1024 * 1024;
const env = { NODE_OPTIONS: "--max-old-space-size=512" };
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

function run(world: World, body: string, ...flags: string[]) {
  writeFiles(world.project, { "script.js": ultracode(body) });
  return world.start(["run", ACCEPT, "--execution", "attached", "--script-file", "script.js", ...flags], { env }).done;
}

function assertRefused({ code, stderr }, message: RegExp) {
  assert.equal(code, 1);
  assert.match(stderr, message);
}

/** Makes a file huge without writing it. */
function inflate(path: string) {
  truncateSync(path, 4096 * MIB);
}

Deno.test("a script may have 1 MiB, and an args file 64 MiB", async () => {
  await using world = await createWorld();
  const body = "return args.length //".padEnd(MIB - ultracode("").length, "x");
  writeFiles(world.project, { "args.json": JSON.stringify("x".repeat(64 * MIB - 2)) });
  assert.equal((await run(world, body, "--args-file", "args.json")).json, 64 * MIB - 2);
  assertRefused(await run(world, `${body}x`), /1048577 bytes; the limit is 1048576/);
  inflate(join(world.project, "args.json"));
  assertRefused(await run(world, "", "--args-file", "args.json"), /the limit is 67108864/);
});

Deno.test("a file that never ends is refused at its limit", { ignore: process.platform === "win32" }, async () => {
  await using world = await createWorld();
  assertRefused(await world.run("--script-file", "/dev/zero"), /more than the limit of 1048576 bytes/);
  assertRefused(await run(world, "", "--args-file", "/dev/zero"), /more than the limit of 67108864 bytes/);
});

Deno.test("args, answers and results may nest 1,000 levels, and depth does not blow a result up", async () => {
  await using world = await createWorld({
    script: ({ prompt }) => ({ kind: "say", text: `{"a":${nested(parseInt(prompt))}}` }),
  });
  const wrapped = (depth: number, core = "0") =>
    `let v = ${core}; for (let i = 0; i < ${depth}; i++) v = [v]; return v`;
  assert.equal(JSON.stringify((await run(world, "return args", "--args", nested(1000))).json), nested(1000));
  writeFiles(world.project, { "args.json": nested(1_000_000) });
  assertRefused(await run(world, "", "--args-file", "args.json"), /args is nested more than 1000 levels/);
  assertRefused(await run(world, wrapped(1001)), /result is nested more than 1000 levels/);
  assertRefused(await run(world, wrapped(100_000)), /deeply nested value/);
  assert.equal((await run(world, wrapped(400, "Array(1e6).fill(0)"))).stdout.length, 2_000_802);

  const list = { type: "array", items: { $ref: "#/$defs/list" } };
  const schema = {
    type: "object",
    properties: { a: list.items },
    required: ["a"],
    additionalProperties: false,
    $defs: { list },
  };
  const ask = (depth: number) => run(world, `await agent("${depth}", { schema: ${JSON.stringify(schema)} })`);
  assert.equal((await ask(999)).code, 0);
  assertRefused(await ask(100_000), /does not fit its schema/);
});

Deno.test("a result may have 64 MiB, a script 512 MiB of memory, and a log line is cut", async () => {
  await using world = await createWorld();
  assert.equal((await run(world, `return "x".repeat(${64 * MIB - 2})`)).stdout.length, 64 * MIB + 1);
  assertRefused(await run(world, `return "x".repeat(${64 * MIB - 1})`), /the limit is 64 MiB/);
  const hoard = (count: number) => `const all = []; while (all.length < ${count}) all.push(new Uint8Array(${MIB}))`;
  assert.equal((await run(world, hoard(450))).code, 0);
  assertRefused(await run(world, hoard(1e6)), /the limit is 512 MiB/);
  const [{ message }] = (await run(world, `log("x".repeat(1e7))`)).named("workflow.log");
  assert.ok(message.length >= 65_535 && message.length < 65_600);
});

Deno.test("a list may have 4,096 items and a run 1,000 agents, and more costs nothing", async () => {
  await using world = await createWorld();
  const items = (count: number) => `return (await pipeline(Array(${count}).fill(1), (one) => one)).length`;
  assert.equal((await run(world, items(4096))).json, 4096);
  for (const count of [4097, 5e6]) assertRefused(await run(world, items(count)), /the limit is 4096/);
  const agents = (count: number) => `await parallel(Array.from({ length: ${count} }, (_, i) => () => agent("p" + i)))`;
  assertRefused(await run(world, agents(4096)), /limit of 1000 agents/);
  assert.equal((await run(world, agents(1000), "--dry-run")).code, 0);
  assert.deepEqual(world.model.requests, []);
});

Deno.test("a change past 48 MiB is refused, never cut", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { ".gitignore": "script.js\n" });
  writeFiles(world.project, { "big.txt": `${"x".repeat(63)}\n`.repeat(MIB) });
  assertRefused(await run(world, "await changeEvidence()"), /passes 48 MiB/);
});

Deno.test("a hook takes 1 MiB of payload, and no command in it holds the hook up", async () => {
  await using world = await createWorld();
  const hook = (command: string) => {
    const input = JSON.stringify({
      session_id: THREAD,
      cwd: world.project,
      tool_name: "Bash",
      tool_input: { command },
    });
    return world.start(["hook", "PreToolUse"], { input, env }).done;
  };
  assert.match((await hook(`${"env ".repeat(10)}make`)).stdout, /"deny"/);
  assert.match((await hook(`${"while ".repeat(60)}pytest${"; do :; done".repeat(60)}`)).stdout, /"deny"/);
  for (
    const command of ["env ".repeat(16_000), "$(".repeat(30_000), "$(".repeat(500_000), "cat <<a ".repeat(130_000)]
  ) {
    const { code, stdout, stderr } = await hook(command);
    assert.deepEqual([code, stdout, stderr], [0, "", ""]);
  }
  assertRefused(await hook("x".repeat(50 * MIB)), /1048576 bytes at most/);
});

Deno.test("a flood of output keeps two segments, and a huge record is refused unread", async () => {
  await using world = await createWorld();
  const flood = `yes | head -c ${200 * MIB}; echo end`;
  const { id, logs } =
    (await world.start(["process", "start", "--json", "--posix-sh", "--", flood], { env }).done).json.job;
  await world.cli("process", "status", id, "--wait");
  const { stdout } = (await world.cli("process", "result", id, "--full", "--json")).json;
  assert.ok(stdout.endsWith("y\nend\n") && stdout.length < MIB + 200);
  const directory = join(logs.stdout, "..");
  const stored = readdirSync(directory).filter((name) => /^stdout\.log\.\d/.test(name));
  const bytes = stored.reduce((sum, name) => sum + statSync(join(directory, name)).size, 0);
  assert.ok(bytes >= 16 * MIB && bytes <= 32 * MIB, `${bytes}`);

  inflate(join(directory, "../relay.json"));
  assert.equal((await world.cli("process", "status", id)).code, 0);
  inflate(join(directory, "../job.json"));
  assertRefused(await world.cli("process", "status", id), /more than 262144 bytes/);
});
