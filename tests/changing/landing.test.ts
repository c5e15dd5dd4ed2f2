import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles, writeShellScript } from "../support/scratch.ts";
import { CLI } from "../support/world.ts";
import { filesIn, lines } from "../workspace/support.ts";
import { projectWorld, sh } from "./support.ts";

const part = (name, command, message?) =>
  `await ${sh(command, { worktree: name })}; await worktree("${name}").keep(${JSON.stringify(message) ?? ""});`;

Deno.test("--commit lands each in the script's order, runs no hook, and leaves the user's other work as it was", async () => {
  await using world = await projectWorld({ "shared": lines(30), "mine": "0\n" });
  writeFiles(world.project, { "shared": lines(30, { 1: "staged" }), "mine": "staged\n" });
  world.git("add", ".");
  writeFiles(world.project, { "shared": lines(30, { 1: "staged", 30: "unstaged" }), "draft": "draft\n" });
  const trap = join(world.root, "sprung");
  for (const hook of ["pre-commit", "post-commit", "reference-transaction", "post-index-change"]) {
    writeShellScript(join(world.project, ".git/hooks", hook), `touch ${trap}`);
  }
  const { runId } = await world.play(
    part("z", "sed -i 's/^line 15$/agent/' shared", "Change the middle") +
      part("own", "touch one; git add .; git commit -qm One; git mv one two; git commit -qm Two; touch three") +
      part("rests", "echo more >> draft") + part("later", "touch later") +
      `await ${sh("touch unjudged", { worktree: "later" })}`,
  );
  const { code, json } = await world.cli("worktrees", "apply", runId, "--commit");
  assert.equal(existsSync(trap), false);
  assert.deepEqual([code, json.worktrees.map(({ status }) => status), json.leftOut[0].name], [1, [
    "applied",
    "applied",
    "conflict",
  ], "later"]);
  assert.match(json.worktrees[2].conflicts[0].reason, /uncommitted work/);
  const history = "own user\nTwo user\nOne user\nChange the middle user\n";
  assert.equal(world.git("log", "-4", "--format=%s %an"), history);
  const versions = [
    world.git("show", "HEAD:shared"),
    world.git("show", ":shared"),
    readFileSync(join(world.project, "shared"), "utf8"),
  ];
  assert.deepEqual(
    versions,
    [{}, { 1: "staged" }, { 1: "staged", 30: "unstaged" }].map((edits) => lines(30, { 15: "agent", ...edits })),
  );
  assert.equal(world.git("status", "--short"), "M  mine\nMM shared\n?? draft\n");

  assert.equal((await world.cli("worktrees", "apply", runId, "own", "z", "--commit")).json.status, "unchanged");
  assert.equal((await world.cli("worktrees", "apply", runId, "rests", "later")).json.status, "applied");
  assert.deepEqual([world.git("log", "-4", "--format=%s %an"), world.git("fsck", "--no-dangling")], [history, ""]);
});

Deno.test("--branch leaves the checkout alone, and filtered files are plain in the worktree and filtered in the commit", async () => {
  await using world = await projectWorld({ ".gitattributes": "*.secret filter=crypt\n" });
  for (const way of ["clean", "smudge"]) world.git("config", `filter.crypt.${way}`, "tr a-z n-za-m");
  writeFiles(world.project, { "a.secret": "plain\n" });
  world.git("add", ".");
  world.git("commit", "-qm", "More");
  const run = await world.play(
    part(
      "@scope/a b",
      "grep -q plain a.secret && echo text >> a.secret && git commit -qam Extend && git status -s > status",
    ) +
      part("other", "touch other", "Other"),
  );
  const before = [filesIn(world.project), world.git("rev-parse", "HEAD")];
  const { json } = await world.cli("worktrees", "apply", run.runId, "--branch", "port");
  assert.deepEqual(json.worktrees.map(({ branch }) => branch), ["port/scope-a-b", "port/other"]);
  assert.deepEqual([filesIn(world.project), world.git("rev-parse", "port/other^")], before);
  assert.deepEqual(["port/scope-a-b^:a.secret", "port/scope-a-b:status"].map((name) => world.git("show", name)), [
    "cynva\ngrkg\n",
    "?? status\n",
  ]);
  assert.equal((await world.cli("worktrees", "apply", run.runId, "--branch", "port")).json.status, "unchanged");
  assert.match(
    (await world.cli("worktrees", "apply", run.runId, "--branch", "a..b")).stderr,
    /Git takes no branch named/,
  );

  await world.cli("worktrees", "apply", run.runId);
  assert.equal(readFileSync(join(world.project, "a.secret"), "utf8"), "plain\ntext\n");
});

Deno.test("the library lists, lands and drops, and a stand-in's commands really run", async () => {
  await using world = await projectWorld({});
  const script = `export const meta = { name: "t", description: "d" };${part("a", "touch a", "Add a")}${
    part("b", "touch b")
  }`;
  writeFiles(world.root, {
    "user.mjs": `import { run, standIn, worktrees } from ${JSON.stringify(join(CLI, "../mod.js"))};
      const { outcome, runId } = await run({ selector: { script: ${
      JSON.stringify(script)
    } }, backend: standIn(() => ""), agentFileWrite: "enabled" });
      await outcome;
      const all = worktrees(runId);
      const patch = new TextDecoder().decode(await all.diff({ names: ["b"] }));
      await all.apply({ names: ["a"], commit: true });
      await all.drop({ names: ["b"] });
      console.log(patch.split("\\n")[0], (await all.list()).worktrees.map(({ name, disposition }) => name + " " + disposition));`,
  });
  const printed = execFileSync("env", ["node", "../user.mjs"], {
    cwd: world.project,
    env: world.env,
    encoding: "utf8",
  });
  assert.deepEqual([printed, world.git("log", "-1", "--format=%s")], [
    "diff --git a/b b/b [ 'a applied' ]\n",
    "Add a\n",
  ]);
});
