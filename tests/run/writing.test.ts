import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeProgram } from "../relay/planted.ts";
import { commitFiles, git, until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, jsonLines, portable } from "../support/world.ts";

const OWN_WORKTREE = ["--agent-file-write", "enabled"];
const isolated = (commands) => [
  "--script",
  portable(
    `return parallel(args.map((command, i) => agent("[[run:" + command + "]]", { isolation: "worktree", label: "w" + i })))`,
  ),
  "--args",
  JSON.stringify(commands),
];
const read = (directory, name) => readFileSync(join(directory, name), "utf8");

Deno.test("a script that edits, run read-only, says so; resumed with write access, it edits", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "old\n" });
  const config = read(world.codexHome, "config.toml");
  const first = await world.run("--script", portable(`return agent("[[run:echo new > a.txt]]")`), "--plain");
  assert.match(first.stderr, /Completed in part: 1 write refused \(--agent-file-write workspace allows them\)/);
  assert.equal(read(world.project, "a.txt"), "old\n");

  const advised = first.stderr.match(/To finish it: \S+ (.*)/)[1].split(" ");
  const resumed = await world.cli(...advised);
  assert.deepEqual([resumed.code, read(world.project, "a.txt"), read(world.codexHome, "config.toml")], [
    0,
    "new\n",
    config,
  ]);
  assert.match(resumed.stderr, /may write in the project/);

  const runId = resumed.stderr.match(/as (run_\S+)/)[1];
  for (const id of [runId, first.stderr.match(/as (run_\S+)/)[1]]) {
    assert.match((await world.run("--resume-from-run-id", id)).stderr, /had --agent-file-write workspace\./);
  }
  assert.equal((await world.run("--resume-from-run-id", runId, "--agent-file-write", "disabled")).code, 3);
});

Deno.test("sixteen worktree agents see uncommitted work, and the checkout is untouched until apply", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "tracked.txt": "committed\n", "line.txt": "one line\n" });
  writeFiles(world.project, { "tracked.txt": "uncommitted\n", "untracked.txt": "loose\n" });
  const checkout =
    () => [git(world.project, "rev-parse", "HEAD"), read(world.project, ".git/index"), read(world.project, "line.txt")];
  const before = checkout();
  const commands = Array.from({ length: 13 }, (_, index) => `cat tracked.txt untracked.txt > made${index}.txt`);
  const run = await world.run(
    ...isolated([...commands, "echo A > line.txt", "echo B > line.txt", "true"]),
    ...OWN_WORKTREE,
  );
  const { partial, preservedWorktrees } = run.named("workflow.completed")[0];
  assert.deepEqual([partial, preservedWorktrees.length, preservedWorktrees[0].reason], [false, 15, "changed"]);
  assert.deepEqual([checkout(), existsSync(join(world.project, "made0.txt"))], [before, false]);

  const { worktrees } = (await world.cli("worktrees", "list", run.runId)).json;
  assert.deepEqual([worktrees.length, worktrees[13].changes], [15, [{ status: "modified", path: "line.txt" }]]);
  assert.match((await world.cli("worktrees", "diff", run.runId, "w14")).stdout, /^-one line\n\+B$/m);

  const applied = await world.cli("worktrees", "apply", run.runId);
  assert.deepEqual([applied.code, applied.json.worktrees.map(({ status }) => status)], [1, [
    ...Array(14).fill("applied"),
    "conflict",
  ]]);
  const { conflicts: [{ path, changedBy }], nextStep } = applied.json.worktrees[14];
  assert.deepEqual([path, changedBy], ["line.txt", ["agent_14"]]);
  assert.ok(nextStep.endsWith(`worktrees apply ${run.runId} agent_15`), nextStep);
  assert.deepEqual([read(world.project, "made12.txt"), checkout()], ["uncommitted\nloose\n", [
    before[0],
    before[1],
    "A\n",
  ]]);
  const again = await world.cli("worktrees", "apply", run.runId, "--plain");
  assert.deepEqual([again.stdout.match(/nothing to apply/g).length, read(world.project, "line.txt")], [14, "A\n"]);
  assert.match(again.stdout, /agent_15 w14 \(completed\): not applied\n.*conflict in "line\.txt"/);

  assert.equal((await world.cli("worktrees", "drop", run.runId, "15")).json.dropped.length, 1);
  assert.equal((await world.cli("worktrees", "drop", run.runId)).json.dropped.length, 14);
  assert.equal(git(world.project, "worktree", "list").trim().split("\n").length, 1);
});

Deno.test("across resumes a finished worktree agent acts once, and an interrupted one keeps its worktree", async () => {
  let isHanging = true;
  await using world = await createWorld({
    script({ prompt, outputs }) {
      if (!prompt.includes("two")) return;
      if (outputs.length === 1 && isHanging) return { kind: "hang" };
      if (outputs.length < 2) return { kind: "run", command: `echo step${outputs.length} >> two.txt` };
    },
  });
  commitFiles(world.project, { "a.txt": "a\n" });
  const killed = world.startRun(...isolated(["echo once >> one.txt", "two"]), ...OWN_WORKTREE);
  await until(
    "one is done and one hangs",
    () => killed.output.named("workflow.agent.completed")[0] && world.model.requests[3],
  );
  assert.match((await world.cli("worktrees", "drop", killed.output.runId)).stderr, /agent_2 is still working/);
  await world.killAll();
  isHanging = false;
  const { runId } = await killed.done;
  assert.match((await world.cli("worktrees", "diff", runId)).stderr, /agent_2 w1 \(interrupted\): left out/);

  await world.run("--resume-from-run-id", runId, ...OWN_WORKTREE);
  const replayed = await world.run("--resume-from-run-id", runId, ...OWN_WORKTREE);
  const { preservedWorktrees } = replayed.named("workflow.completed")[0];
  assert.deepEqual(preservedWorktrees.map(({ attemptIndex }) => attemptIndex), [0, 0]);
  const { removed, kept } = (await world.cli("prune", "--older-than", "0s")).json;
  assert.deepEqual([removed, kept.map(({ reason }) => reason.replace(/\/\S+/, "…"))], [
    [],
    Array(3).fill("the worktree … has changes"),
  ]);
  await world.cli("worktrees", "apply", runId);
  assert.deepEqual([read(world.project, "one.txt"), read(world.project, "two.txt")], ["once\n", "step0\nstep1\n"]);
});

Deno.test("apply leaves out an agent that an edit superseded, and preserve-all keeps clean worktrees", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a\n" });
  const { runId } = await world.run(...isolated(["touch old"]), ...OWN_WORKTREE);
  const flags = [...isolated(["touch new", "true"]), ...OWN_WORKTREE, "--worktree-retention", "preserve-all"];
  const edited = await world.run("--resume-from-run-id", runId, ...flags);
  assert.deepEqual(edited.named("workflow.completed")[0].preservedWorktrees.map(({ reason }) => reason).sort(), [
    "changed",
    "preserve_all",
  ]);
  const { json } = await world.cli("worktrees", "apply", runId);
  assert.deepEqual(json.leftOut.map(({ state }) => state), ["superseded"]);
  assert.equal(git(world.project, "status", "--porcelain"), "?? new\n");
});

Deno.test("worktrees that cannot be written are mentioned before any agent starts", async () => {
  await using world = await createWorld();
  commitFiles(world.project, {});
  const run = await world.run(...isolated(["touch made"]), "--dialect", "ultracode");
  assert.match(run.events[0].message, /cannot write there without --agent-file-write enabled/);
  assert.equal(run.named("workflow.completed")[0].refusedWrites.allowWith, "--agent-file-write enabled");
});

Deno.test("a worktree outside a repository, or in one with no commit, is refused before any spend", async () => {
  await using world = await createWorld();
  assert.match((await world.run(...isolated(["true"]))).stderr, /<inline>:2:\d+: .*needs a git repository/);
  git(world.project, "init", "-q");
  assert.match((await world.run(...isolated(["true"]))).stderr, /has none yet/);
  assert.deepEqual(world.model.requests, []);
});

Deno.test("a resume clears away what a kill left half made or half removed, and no work", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a\n" });
  const first = await world.run(...isolated(["touch work"]), ...OWN_WORKTREE);
  const [{ path: kept }] = first.named("workflow.completed")[0].preservedWorktrees;
  writeFiles(dirname(kept), { "agent_2/half": "", ".agent_2.own/unready": "" });

  const resume = ["--resume-from-run-id", first.runId, ...OWN_WORKTREE];
  const second = await world.run(...resume, ...isolated(["touch work", "true"]));
  const { runDirectory } = second.named("workflow.started")[0];
  const { worktree } = jsonLines(read(runDirectory, "journal.jsonl")).find((entry) => entry.worktree);
  assert.deepEqual(readdirSync(dirname(kept)), [".agent_1.own", ".agent_1.stores", ".objects", "agent_1"]);
  assert.deepEqual([readdirSync(dirname(worktree.path)), read(kept, "work")], [[], ""]);
});

Deno.test("an agent's worktree goes once it is applied, or if only ignored files changed, and is listed as such", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { ".gitignore": "out\n" });
  const { runId } = await world.run(...isolated(["touch work", "touch out", "true"]), ...OWN_WORKTREE);
  await world.cli("worktrees", "apply", runId);
  const { worktrees } = (await world.cli("worktrees", "list", runId)).json;
  assert.deepEqual(worktrees.map(({ disposition, path, changes }) => [disposition, path, changes.length]), [[
    "applied",
    null,
    1,
  ], ["only_ignored", null, 0]]);
});

Deno.test("the temporary directory of a killed process goes with the next, and a live one's stays", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a\n" });
  writeFiles(world.project, { "a.txt": "changed\n" });
  const held = join(world.root, "held");
  const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const hold = `[ -n "$HOLD" ] && [ -n "$GIT_INDEX_FILE" ] && touch ${held} && exec sleep 600`;
  writeProgram(world, "git", `${hold}\nexec ${realGit} "$@"`);
  const flags = ["run", ACCEPT, "--execution", "attached", ...isolated(["true"]), ...OWN_WORKTREE];
  const killed = world.start(flags, { env: { HOLD: "1" } });
  await until("git has its index", () => existsSync(held));
  const ours = () => readdirSync(world.env.TMPDIR).filter((name) => name.startsWith("ultracode"));
  const inUse = ours();
  await world.cli(...flags);
  assert.deepEqual([inUse.length, ours()], [1, inUse]);
  await world.killAll();
  await killed.done;
  await world.cli(...flags);
  assert.deepEqual(ours(), []);
});
