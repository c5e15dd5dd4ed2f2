import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import type { ApplyResult } from "../../src/workspace/worktree/apply.ts";
import { swapFiles } from "../../src/workspace/worktree/file-swap.ts";
import { commitFiles, scratch, writeFiles } from "../support/scratch.ts";
import { applyWorktree, filesIn, lines, project } from "./support.ts";

const UNCHANGED = { status: "unchanged", paths: [] };

type Edit = (root: string) => void;
const write = (files: Record<string, string | Uint8Array>): Edit => (root) => writeFiles(root, files);
const remove = (path: string): Edit => (root) => rmSync(join(root, path), { recursive: true });
const move = (from: string, to: string): Edit => (root) => renameSync(join(root, from), join(root, to));
const link = (path: string, target: string): Edit => (root) => symlinkSync(target, join(root, path));
const chmod = (path: string, mode: number): Edit => (root) => chmodSync(join(root, path), mode);
const all = (...edits: Edit[]): Edit => (root) => edits.forEach((edit) => edit(root));

async function agentThatDid(repo: ReturnType<typeof project>, ...edits: Edit[]) {
  const worktree = await repo.worktree();
  all(...edits)(worktree.path);
  return worktree;
}

function conflictsOf(result: ApplyResult) {
  assert.equal(result.status, "conflict");
  return result.conflicts.map(({ path, reason }) => `${path}: ${reason}`).join("\n");
}

Deno.test("every kind of change arrives, only in the working tree, and only once", async () => {
  using repo = project({ "old": lines(20), "gone/x": "x", "tool": "#!", "file": "f", "dir/a/b": "b", "plain": "p" });
  repo.write({ "draft": "uncommitted\n" });
  const worktree = await agentThatDid(
    repo,
    all(move("old", 'né w\n"name"'), remove("gone"), chmod("tool", 0o755), remove("file"), remove("dir")),
    all(remove("plain"), link("plain", "README")),
    write({ "file/inner": "i", "dir": "now a file", "draft": "edited\n", "image": new Uint8Array([0, 255, 13, 10]) }),
  );
  const state = repo.gitState();
  assert.equal((await applyWorktree(worktree)).status, "applied");
  assert.deepEqual(filesIn(repo.root), filesIn(worktree.path));
  assert.deepEqual(readdirSync(repo.root).sort(), readdirSync(worktree.path).sort());
  assert.deepEqual(repo.gitState(), state);
  assert.deepEqual(await applyWorktree(worktree), UNCHANGED);
});

Deno.test("two agents on one line give one applied change and one named conflict", async () => {
  using repo = project({ "a": lines(20) });
  const first = await agentThatDid(repo, write({ "a": lines(20, { 3: "first" }) }));
  const second = await agentThatDid(repo, write({ "a": lines(20, { 3: "second" }), "extra": "x" }));
  const third = await agentThatDid(repo, write({ "a": lines(20, { 18: "third" }) }));
  assert.deepEqual(await applyWorktree(first), { status: "applied", paths: ["a"] });
  assert.equal(conflictsOf(await applyWorktree(second)), "a: the working tree changed the same lines");
  assert.equal((await applyWorktree(third)).status, "applied");
  assert.deepEqual(filesIn(repo.root), { "README": "hello\n", "a": lines(20, { 3: "first", 18: "third" }) });
});

Deno.test("edits follow a rename on either side, and permissions stay", async () => {
  const text = (word: string, edits = {}) => lines(20, edits, word);
  using repo = project({ "a": text("alpha"), "b": text("beta") });
  const worktree = await agentThatDid(
    repo,
    all(remove("a"), write({ "a2": text("alpha", { 1: "agent" }), "b": text("beta", { 1: "agent" }) })),
    chmod("b", 0o755),
  );
  all(remove("b"), write({ "a": text("alpha", { 20: "user" }), "b2": text("beta", { 20: "user" }) }))(repo.root);
  chmodSync(repo.at("b2"), 0o600);
  assert.deepEqual(await applyWorktree(worktree), { status: "applied", paths: ["a", "a2", "b2"] });
  assert.equal(repo.read("a2"), text("alpha", { 1: "agent", 20: "user" }));
  assert.equal(repo.read("b2"), text("beta", { 1: "agent", 20: "user" }));
  assert.equal(statSync(repo.at("b2")).mode & 0o777, 0o700);
});

const CONFLICTS: [name: string, agent: Edit, user: Edit, reason: RegExp][] = [
  ["an untracked file", write({ "new": "agent" }), write({ "new": "user" }), /^new: .*different file/],
  ["an ignored file", write({ ".gitignore": "", "x.log": "agent" }), write({ "x.log": "user" }), /^x.log: /],
  ["an edit of a deleted file", remove("a"), write({ "a": "user" }), /^a: the agent deleted it/],
  ["a deletion of an edited file", write({ "a": "agent" }), remove("a"), /^a: .*working tree deleted it/],
  ["a binary file", write({ "bin": "\0agent" }), write({ "bin": "\0user" }), /^bin: .*binary/],
  ["the target of a rename", move("a", "b"), write({ "b": "user" }), /^b: the agent renamed a/],
  ["another rename", move("a", "b"), move("a", "c"), /^b: the agent renamed a/],
  ["a file where a directory goes", write({ "new/x": "agent" }), write({ "new": "user" }), /^new\/x: new is a file/],
  ["a directory with an ignored file", all(remove("dir"), write({ dir: "" })), write({ "dir/x.log": "" }), /x\.log$/],
  ["a link out of the repository", write({ "out/x": "agent" }), link("out", ".."), /out is a symbolic link/],
  ["a link in place of a file", write({ "a": "agent" }), all(remove("a"), link("a", "README")), /^a: .*link/],
  ["a nested repository", write({ "lib/x": "agent" }), (root) => commitFiles(join(root, "lib"), { y: "" }), /another/],
];

for (const [name, agent, user, reason] of CONFLICTS) {
  Deno.test(`nothing is applied over ${name}`, async () => {
    using repo = project({ "a": lines(20), "bin": "\0base", "dir/file": "f", ".gitignore": "*.log\n" });
    const worktree = await agentThatDid(repo, agent, write({ "README": "harmless\n" }));
    user(repo.root);
    const files = filesIn(repo.outside);
    assert.match(conflictsOf(await applyWorktree(worktree)), reason);
    assert.deepEqual(filesIn(repo.outside), files);
  });
}

Deno.test("a deletion does not reach through the user's link", async () => {
  using repo = project({ "dir/file": "f" });
  const worktree = await agentThatDid(repo, remove("dir"));
  all(move("dir", "../moved"), link("dir", "../moved"))(repo.root);
  assert.deepEqual(await applyWorktree(worktree), UNCHANGED);
  assert.ok(existsSync(join(repo.outside, "moved/file")));
});

Deno.test("an edit that git was told to overlook is still the user's", async () => {
  using repo = project({ "a": "0\n" });
  const worktree = await agentThatDid(repo, write({ "a": "agent\n" }));
  repo.git("update-index", "--assume-unchanged", "a");
  repo.write({ "a": "user\n" });
  assert.match(conflictsOf(await applyWorktree(worktree)), /same lines/);
});

Deno.test("a second apply spares later edits, and restores what was undone", async () => {
  using repo = project({ "a": lines(20), "b": lines(20) });
  const worktree = await agentThatDid(repo, write({ "a": lines(20, { 3: "x" }), "b": lines(20, { 3: "x" }), c: "c" }));
  await applyWorktree(worktree);
  repo.write({ "a": lines(20, { 3: "x, improved" }), "c": "c, improved" });
  assert.deepEqual(await applyWorktree(worktree), UNCHANGED);
  all(remove("c"), write({ "b": lines(20, { 18: "user" }) }))(repo.root);
  assert.deepEqual(await applyWorktree(worktree), { status: "applied", paths: ["b", "c"] });
  assert.equal(repo.read("b"), lines(20, { 3: "x", 18: "user" }));
});

Deno.test("line endings and the user's filters are honoured", async () => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  using repo = project({ ".gitattributes": "*.bat eol=crlf\n*.rot filter=rot\n" });
  for (const direction of ["clean", "smudge"]) repo.git("config", `filter.rot.${direction}`, "tr a-z n-za-m");
  repo.write({ "a.bat": crlf(lines(20)), "a.rot": lines(20), "same.rot": "untouched\n" });
  repo.commit();
  const edited = lines(20, { 1: "agent" });
  const worktree = await agentThatDid(
    repo,
    write({ "a.bat": crlf(edited), "a.rot": edited, "same.rot": "untouched\n" }),
  );
  repo.write({ "a.bat": crlf(lines(20, { 20: "user" })), "a.rot": lines(20, { 20: "user" }) });
  assert.deepEqual(await applyWorktree(worktree), { status: "applied", paths: ["a.bat", "a.rot"] });
  const both = lines(20, { 1: "agent", 20: "user" });
  assert.deepEqual([repo.read("a.bat"), repo.read("a.rot")], [crlf(both), both]);
});

Deno.test("a failure in the middle of writing is taken back", () => {
  using directory = scratch();
  const [root, newFiles, oldFiles] = ["root", "new", "old"].map((name) => join(directory.path, name));
  writeFiles(root, { "kept": "old", "dir/gone": "old", "blocker": "old" });
  writeFiles(newFiles, { "kept": "new", "dir": "new", "fresh/file": "new", "blocker/file": "new" });
  const files = filesIn(root);
  const writes = ["kept", "dir", "fresh/file", "blocker/file"];
  assert.throws(() => swapFiles({ root, newFiles, oldFiles, deletions: ["dir/gone"], writes }), /Nothing was changed/);
  assert.deepEqual([filesIn(root), readdirSync(root).sort()], [files, ["blocker", "dir", "kept"]]);
});

Deno.test("any tree can be turned into any other", async () => {
  const content = fc.constantFrom("", lines(20), lines(20, { 1: "edit" }), "\0binary", "link", "executable");
  const name = fc.constantFrom("a", "b", "c d");
  const tree = fc.dictionary(name, fc.oneof(content, fc.dictionary(name, content, { minKeys: 1 })));
  const build = (root: string, entries: object) => {
    mkdirSync(root, { recursive: true });
    for (const [name, value] of Object.entries(entries)) {
      if (typeof value === "object") build(join(root, name), value);
      else if (value === "link") link(name, "a")(root);
      else all(write({ [name]: value }), chmod(name, value === "executable" ? 0o755 : 0o644))(root);
    }
  };
  using repo = project({ "top/start": "" });
  const turnsInto = async (from: object, to: object) => {
    rmSync(repo.at("top"), { recursive: true, force: true });
    build(repo.at("top"), { ...from, keep: "keep" });
    const worktree = await agentThatDid(repo, remove("top"), (root) => build(join(root, "top"), to));
    assert.equal((await applyWorktree(worktree)).status, "applied");
    assert.deepEqual(filesIn(repo.root), filesIn(worktree.path));
    assert.deepEqual(await applyWorktree(worktree), UNCHANGED);
  };
  await fc.assert(fc.asyncProperty(tree, tree, turnsInto), { seed: 5, numRuns: 25 });
});
