import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { diffWorktree, listChanges } from "../../src/workspace/worktree/changes.ts";
import * as worktrees from "../../src/workspace/worktree/worktree.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { filesIn, lines, project } from "./support.ts";

const { checkWorktreeSupport, contentsOf, removeWorktree, worktreeExists } = worktrees;

Deno.test("worktrees are refused outside a repository and before its first commit", async () => {
  using directory = scratch();
  const reason = "workflow_input_invalid";
  await assert.rejects(checkWorktreeSupport(directory.path), { reason, message: /not inside a git checkout/ });
  git(directory.path, "init", "-q");
  await assert.rejects(checkWorktreeSupport(directory.path), { reason, message: /has none yet.*git commit/ });
});

Deno.test("sixteen worktrees at once see uncommitted work and leave the checkout alone", async () => {
  using repo = project({ "staged": "0", "edited": "0", "gone": "0", "swap": "0", ".gitignore": "*.log\n" });
  repo.write({ "staged": "1" });
  repo.git("add", "staged");
  rmSync(repo.at("gone"));
  rmSync(repo.at("swap"));
  repo.write({ "edited": "1", "sub/né w\n.txt": "1", "swap/file": "1", "x.log": "ignored", ".env": "TOKEN=1" });
  const [state, files] = [repo.gitState(), filesIn(repo.root)];
  const { "x.log": _ignored, ...expected } = { ...files, ".env": "TOKEN=\n" };

  const made = await Promise.all(Array.from({ length: 16 }, () => repo.worktree(repo.at("sub"))));
  for (const worktree of made) {
    assert.deepEqual(filesIn(worktree.path), expected);
    assert.equal(worktree.agentCwd, join(worktree.path, "sub"));
    assert.equal(git(worktree.agentCwd, "status", "--porcelain"), "");
  }
  assert.deepEqual([repo.gitState(), filesIn(repo.root)], [state, files]);
  await Promise.all(made.map(removeWorktree));
  assert.equal(repo.git("worktree", "list").trim().split("\n").length, 1);
});

Deno.test("a worktree can start in the middle of a merge conflict", async () => {
  using repo = project({ "a": "0\n", "b": "0\n" });
  repo.git("checkout", "-qb", "other");
  repo.write({ "a": "1\n", "b": "1\n" });
  repo.commit();
  repo.git("checkout", "-q", "main");
  repo.write({ "a": "2\n", "b": "2\n" });
  repo.commit();
  assert.throws(() => repo.git("merge", "other"));
  rmSync(repo.at("b"));
  assert.deepEqual(filesIn((await repo.worktree()).path), filesIn(repo.root));
});

Deno.test("the base survives gc, even when the agent deleted the .git file", async () => {
  using repo = project({});
  repo.write({ "draft": "uncommitted\n" });
  repo.git("add", "draft");
  const worktree = await repo.worktree();
  repo.git("rm", "-qf", "draft");
  rmSync(join(worktree.path, ".git"), { recursive: true });
  writeFiles(worktree.path, { "draft": "edited\n" });
  repo.git("worktree", "prune");
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "-q", "--prune=now");
  assert.match((await diffWorktree(worktree)).toString(), /^-uncommitted\n\+edited\n$/m);
});

Deno.test("every kind of change is seen, and nothing else", async () => {
  using repo = project({ "a": "0\n", ".gitignore": "out/\n" });
  commitFiles(repo.at("module"), { "m": "0\n" });
  repo.commit();
  const cases: [string, (path: string) => void][] = [
    ["nothing", () => {}],
    ["nothing", (path) => utimesSync(join(path, "a"), 5, 5)],
    ["changes", (path) => writeFiles(path, { "a": "1\n" })],
    ["ignored", (path) => writeFiles(path, { "out/deep/built": "" })],
    ["changes", (path) => chmodSync(join(path, "a"), 0o755)],
    ["changes", (path) => rmSync(join(path, "a"))],
    ["changes", (path) => (writeFiles(path, { "a": "1\n" }), git(path, "commit", "-qam", "by the user"))],
  ];
  for (const [expected, change] of cases) {
    const worktree = await repo.worktree(repo.root);
    change(worktree.path);
    assert.equal(await contentsOf(worktree), expected, String(change));
  }
});

Deno.test("an ignored directory can be the run's directory", async () => {
  using repo = project({ ".gitignore": "out/\n" });
  repo.write({ "out/x": "" });
  const worktree = await repo.worktree(repo.at("out"));
  assert.ok(existsSync(worktree.agentCwd));
  assert.equal(await contentsOf(worktree), "nothing");
});

Deno.test("the patch reproduces the agent's files", async () => {
  using repo = project({ "old": lines(20), "gone": "x\n", "tool": "#!\n" });
  const worktree = await repo.worktree();
  renameSync(join(worktree.path, "old"), join(worktree.path, "new"));
  rmSync(join(worktree.path, "gone"));
  chmodSync(join(worktree.path, "tool"), 0o755);
  writeFiles(worktree.path, { "image": new Uint8Array([0, 1, 255]), "latin": new Uint8Array([0xe9, 10]) });
  assert.deepEqual(await listChanges(worktree), [
    { status: "deleted", path: "gone" },
    { status: "added", path: "image" },
    { status: "added", path: "latin" },
    { status: "renamed", path: "new", oldPath: "old" },
    { status: "modified", path: "tool" },
  ]);
  execFileSync("git", ["apply"], { cwd: repo.root, input: await diffWorktree(worktree) });
  assert.deepEqual(filesIn(repo.root), filesIn(worktree.path));
});

Deno.test("no hook runs, and nothing that a worktree holds is run", async () => {
  using repo = project({ "a": "0\n", "swap": "0\n", "clean.sh": "cat\n" });
  commitFiles(repo.at("module"), { "m": "0\n" });
  repo.commit();
  const marker = join(repo.outside, "ran");
  const script = `#!/bin/sh\ntouch ${marker}\ncat\n`;
  for (const hook of ["post-checkout", "post-index-change", "reference-transaction"]) {
    repo.write({ [`.git/hooks/${hook}`]: script });
    chmodSync(repo.at(`.git/hooks/${hook}`), 0o755);
  }
  repo.git("config", "filter.tidy.clean", "sh ./clean.sh");
  repo.git("config", "filter.tidy.required", "true");
  const worktree = await repo.worktree();

  rmSync(join(worktree.path, ".git"), { recursive: true });
  rmSync(join(worktree.path, "swap"));
  for (const directory of ["", "module", "swap", "nested", "nested/deeper"].map((name) => join(worktree.path, name))) {
    commitFiles(directory, { "file": "0\n" });
    writeFiles(directory, { "file": "1\n", ".gitattributes": "* filter=tidy\n", "clean.sh": script });
    git(directory, "config", "filter.tidy.clean", "sh ./clean.sh");
    git(directory, "config", "core.fsmonitor", "sh ./clean.sh");
  }
  assert.equal(await contentsOf(worktree), "changes");
  const paths = (await listChanges(worktree)).map(({ path }) => path);
  for (const path of ["file", "swap/file", "nested/file", "nested/deeper/file"]) {
    assert.ok(paths.includes(path), path);
  }
  await diffWorktree(worktree);
  await removeWorktree(worktree);
  assert.equal(existsSync(marker), false);
});

Deno.test("removal follows no link, and leaves nothing beside the worktree", async () => {
  using repo = project({});
  const worktree = await repo.worktree();
  symlinkSync(repo.root, join(worktree.path, "link"));
  await removeWorktree(worktree);
  assert.deepEqual([worktreeExists(worktree), repo.read("README")], [false, "hello\n"]);
  assert.deepEqual(readdirSync(join(worktree.path, "..")), [".objects"]);
  await assert.rejects(listChanges(worktree), /is gone/);
});
