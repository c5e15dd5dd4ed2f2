import assert from "node:assert/strict";
import { endOf, ownedBy, processCommand, startShell, untilGone } from "../jobs/support/jobs.ts";
import { ACCEPT, createWorld, ultracode } from "../support/world.ts";
import { openTerminal, terminalTest } from "../views/tools.ts";

const SCRIPT = ["--script", ultracode("return 1")];

Deno.test("what people type for something else gets the right spelling", async () => {
  await using world = await createWorld();
  const cases = {
    "validate": "run --validate",
    "dry-run": "run --dry-run",
    "-v": "--version",
    "version": "--version",
    "process list": "process status",
    "process wait": "process status --wait",
    "process logs": "process tail",
    "run --attached": "--execution attached",
    "run --background": "--execution background",
    "run --high": "--reasoning-effort high or --verbosity high",
    "status --json": "--format json",
    "export --format markdown": "review --format markdown or resume --format markdown or result --format markdown",
  };
  for (const [typed, meant] of Object.entries(cases)) {
    const { code, stderr } = await world.cli(...typed.split(" "));
    assert.deepEqual([code, /Did you mean (.*)\?/.exec(stderr)?.[1]], [1, meant], stderr);
  }
  assert.equal((await world.cli("jobs", "--cwd", " ")).stderr, "--cwd must not be empty. Give a path.\n");
});

Deno.test("a plain launch says how to follow the job, on stderr", async () => {
  await using world = await createWorld();
  const { json, stderr } = await world.cli("run", ACCEPT, ...SCRIPT, "--plain");
  assert.match(stderr, new RegExp(`^\\[job\\] .* watch ${json.jobId}\n$`));
  assert.equal((await world.cli("run", ACCEPT, ...SCRIPT)).stderr, "");
});

terminalTest("at a terminal, run ends with what to type next", async () => {
  await using world = await createWorld();
  const terminal = openTerminal(world, 120, 30);
  terminal.type(["run", "--script", `export const meta = { name: "test" }`]);
  await terminal.shows(/ watch job_\S+\nexit=0/);
});

Deno.test("process result shows cursors only to a reader who uses them, and takes --plain", async () => {
  await using world = await createWorld();
  const { id } = await startShell(world, "echo out");
  await endOf(world, id);
  assert.deepEqual((await world.cli("process", "result", "--plain")).stdout.split("\n").slice(1), [
    "--- stdout (untrusted output) ---",
    "out",
    "--- stderr (empty) ---",
    "",
  ]);
  for (const args of [["tail"], ["result", "--stdout-since-byte", "0"]]) {
    assert.match((await world.cli("process", ...args)).stdout, /bytes 0 to 4; generation [0-9a-f]{16}/);
  }
});

Deno.test("setup says how to install what Codex lacks", async () => {
  await using world = await createWorld();
  const before = (await world.cli("setup", "--plain")).stdout;
  assert.match(before, /plugin: missing\n\[setup\] ready: .*\n.* skills --install\n.* plugin --install\n$/);
  await world.cli("skills", "--install");
  assert.doesNotMatch((await world.cli("setup", "--plain")).stdout, /skills --install/);
});

Deno.test("a notice that finds no Codex names the variable that chooses one", async () => {
  await using world = await createWorld();
  const { id, workerPid } = await startShell(world, "true", [], ownedBy());
  await untilGone(workerPid);
  const skipped = JSON.stringify((await processCommand(world, ["status", id])).job.notification.skipped);
  assert.match(skipped, /name its binary with CODEX_PROCESS_JOBS_CODEX_BIN/);
  assert.doesNotMatch(skipped, /--command/);
});

Deno.test("help does not offer --cwd as a project to a command that finds its run by id", async () => {
  await using world = await createWorld();
  for (const command of ["verify", "worktrees diff", "worktrees apply", "inspect"]) {
    assert.match((await world.cli(...command.split(" "), "--help")).stdout, /--cwd DIR +Has no effect/, command);
  }
  assert.match((await world.cli("workflows", "--help")).stdout, /--cwd DIR +The project directory/);
});
