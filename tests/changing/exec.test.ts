import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, argumentsOf, portable } from "../support/world.ts";
import { liveIn, noticesOf, projectWorld, sh } from "./support.ts";

const WRITE = ["--agent-file-write", "workspace"];

Deno.test("a command gives its ending and its bounded output, with no model and no sign-in", async () => {
  await using world = await projectWorld({}, { isUnprivileged: true });
  rmSync(join(world.codexHome, "auth.json"));
  const run = await world.play(`return parallel([
    ${sh("echo out; echo err >&2; exit 3")}, exec(["printf", "%s", "$HOME; 'é"]), ${sh("seq 200000")},
    ${sh("echo begun; sleep 600 & sleep 600", { timeoutMs: 2000 })}, exec(["no-such-program"]), ${
    sh("cat; sleep 600 & echo left")
  }])`);
  const [failed, array, long, slow, missing, leaver] = run.json;
  assert.deepEqual(failed, {
    ok: false,
    exitCode: 3,
    stdout: "out\n",
    stderr: "err\n",
    timedOut: false,
    truncated: false,
  });
  assert.deepEqual([array.ok, array.stdout, missing.ok, leaver.stdout], [true, "$HOME; 'é", false, "left\n"]);
  assert.match(long.stdout, /^1\n2\n.*\n\[… \d+ bytes left out …\]\n.*\n200000\n$/s);
  assert.deepEqual([long.truncated, long.stdout.length < 66_000], [true, true]);
  assert.deepEqual([slow.ok, slow.exitCode, slow.timedOut, slow.stdout], [false, null, true, "begun\n"]);
  assert.deepEqual([run.named("workflow.completed")[0].partial, world.model.requests, world.processes()], [
    false,
    [],
    [],
  ]);
  assert.match((await world.cli("logs", run.runId, "--plain")).stdout, /\[command:1\] echo out.* ended with 3/);
  assert.match(
    readFileSync((await world.cli("report", run.runId)).json.reportPath, "utf8"),
    /exit 3<\/summary>.*out\nerr/s,
  );
  for (
    const [call, cause] of [[`exec("")`, /must be a shell line/], [`exec("ls", { cwd: "a" })`, /has no option cwd/]]
  ) {
    assert.match((await world.play(`await ${call}`)).json.failure.error, cause);
  }
});

Deno.test("a command has an agent's confinement and grants", async () => {
  await using world = await projectWorld({});
  writeFiles(world.project, { ".env": "TOKEN=secret" });
  world.env.MY_TOKEN = "secret";
  const listener = createServer((socket) => socket.end("secret")).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const probes = [
    "echo $MY_TOKEN; cat ~/.codex/auth.json; cat .env",
    `cat < /dev/tcp/127.0.0.1/${listener.address().port}`,
    "touch made && echo wrote",
    `echo mine > "$(mktemp)" && node -e 'net.createServer().listen(0, () => process.exit())' && echo works`,
  ];
  const body = `return parallel([${probes.map((probe) => sh(probe))}, ${sh("touch barred", { readOnly: true })}])`;
  const printed = (run) => run.json.map(({ stdout }) => stdout.trim());
  try {
    const plain = await world.run("--script", portable(body));
    assert.deepEqual(printed(plain), ["", "", "", "works", ""]);
    assert.match(noticesOf(plain), /failed on the hidden file \.env/);
    assert.match(noticesOf(plain), /kept from writing.*--agent-file-write workspace/);
    const wide = await world.run(
      "--resume-from-run-id",
      plain.runId,
      ...WRITE,
      "--agent-network",
      "enabled",
      "--agent-read",
      ".env",
    );
    assert.deepEqual([printed(wide), liveIn(wide).length], [["TOKEN=secret", "secret", "wrote", "works", ""], 4]);
    assert.equal(existsSync(join(world.project, "barred")), false);
    const homely = `return [await ${sh("mkdir ~/.tool")}, await ${sh("HOME=$TMPDIR sh -c 'mkdir ~/.tool'")}]`;
    const atHome = await world.run("--script", portable(homely), ...WRITE);
    assert.deepEqual(atHome.json.map(({ ok }) => ok), [false, true]);
    assert.match(noticesOf(atHome), /failed to write in your home.*HOME=\$TMPDIR/);
  } finally {
    listener.close();
  }
});

Deno.test("commands have a limit of their own, are replayed, and die with a killed run, whose resume says so", async () => {
  await using world = await projectWorld({ ".gitignore": "go\n" });
  const count = Math.max(2, availableParallelism()) + 2;
  const body = `await ${sh("echo >> first", { label: "first" })}
    await parallel(Array.from({ length: ${count} }, (_, n) => exec("until [ -e go ]; do sleep 0.1; done # " + n)))`;
  const { pid, output, done } = world.startRun("--script", portable(body), ...WRITE);
  const running = () => world.processes().filter((one) => /^\/bin\/bash -c until/.test(argumentsOf(one)));
  await until("all that may run do", () => running().length === count - 2);
  assert.equal((await world.cli("status")).json.runningCommands.length, count - 2);
  process.kill(pid, "SIGKILL");
  await done;
  await until("they have ended", () => world.processes().length === 0);

  writeFiles(world.project, { go: "" });
  const resumed = await world.run("--resume-from-run-id", output.runId, ...WRITE);
  assert.equal(noticesOf(resumed).match(/was cut off, and may have had part of its effect/g).length, count - 2);
  assert.deepEqual([liveIn(resumed).length, readFileSync(join(world.project, "first"), "utf8")], [count, "\n"]);
  assert.ok(
    liveIn(await world.run("--resume-from-run-id", output.runId, ...WRITE, "--rerun", "first")).includes("first"),
  );
});

Deno.test("a review shows a workflow's commands, a dry run runs none, and a pasted answer is warned of", async () => {
  await using world = await projectWorld({});
  const flow = portable(
    `const test = "touch " + "made"; await exec(test, { worktree: "a" }); await worktree("a").keep()`,
  );
  writeFiles(world.project, { ".codex/workflows/flow.js": flow });
  const [review] = (await world.run("--name", "flow")).events;
  assert.match(review.riskSummary, /It runs these commands: "touch made"\./);
  const { status, commandCount, dialect } =
    (await world.cli("run", ACCEPT, "--dry-run", "--name", "flow", ...WRITE)).json;
  assert.deepEqual([status, commandCount, dialect, existsSync(world.stateRoot)], ["finished", 1, "portable", false]);

  const warned = async (body) =>
    (await world.cli("run", ACCEPT, "--validate", "--script", portable(body))).json.warnings.some((text) =>
      /pasted/.test(text)
    );
  const pasted = [
    "const { name } = await agent('a'); await exec(`npm test ${name}`)",
    "for (const one of await agent('a')) await exec('ls ' + one.path)",
    "const run = (file) => exec('cat ' + file); await parallel((await agent('a')).map((file) => run(file)))",
    "await pipeline([1], () => agent('a'), (answer) => exec(answer))",
  ];
  const safe = [
    "const name = await agent('a'); await exec(['npm', 'test', name]); await exec('npm test', { worktree: name })",
    "const list = await agent('a'); await exec(`${args.check} ${list.length}`); await agent((await exec('ls')).stdout)",
  ];
  assert.deepEqual(await Promise.all([...pasted, ...safe].map(warned)), [true, true, true, true, false, false]);
});
