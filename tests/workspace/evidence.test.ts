import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { PatchSplitter } from "../../src/git/patch-stream.ts";
import type { ChangeEvidence } from "../../src/workspace/evidence/drop-rules.ts";
import { collectEvidence, evidenceSummary } from "../../src/workspace/evidence/evidence.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { lines, project } from "./support.ts";

const collect = (cwd: string, diffBaseRef?: string) => collectEvidence({ cwd, diffBaseRef, scope: "default" });
const statuses = ({ files }: ChangeEvidence) => Object.fromEntries(files.map(({ path, status }) => [path, status]));
const rules = ({ dropped }: ChangeEvidence) => Object.fromEntries(dropped.map(({ path, rule }) => [path, rule]));
const fileOf = ({ files }: ChangeEvidence, path: string) => files.find((file) => file.path === path)!;
const textOf = (evidence: ChangeEvidence, path: string) =>
  fileOf(evidence, path).diffs.flatMap(({ hunks }) => hunks.map(({ text }) => text)).join("");
const each = <T>(names: string[], value: T) => Object.fromEntries(names.map((name) => [name, value]));

Deno.test("one file is followed through commits, the index and the working tree", async () => {
  using repo = project({ "a.sql": lines(40) });
  repo.git("checkout", "-qb", "topic");
  repo.write({ "a.sql": lines(40, { 1: "committed" }) });
  repo.commit();
  repo.git("checkout", "-q", "main");
  repo.write({ "only-on-main": "x\n" });
  repo.commit();
  repo.git("checkout", "-q", "topic");
  repo.git("mv", "a.sql", "b.sql");
  repo.write({ "b.sql": lines(41, { 1: "committed", 20: "unstaged" }) });
  const state = repo.gitState();

  const evidence = await collect(repo.root, "main");
  assert.deepEqual(evidenceSummary(evidence), {
    gated: false,
    allowedFileRefs: 1,
    allowedEvidenceRefs: [
      "file:b.sql",
      "diff:committed:b.sql",
      "hunk:committed:b.sql:1",
      "diff:staged:b.sql",
      "diff:unstaged:b.sql",
      "hunk:unstaged:b.sql:1",
      "hunk:unstaged:b.sql:2",
    ],
    dropped: [],
  });
  const { status, oldPath, lineCount, diffs } = evidence.files[0];
  assert.deepEqual([status, oldPath, lineCount], ["renamed", "a.sql", 41]);
  assert.deepEqual(diffs[2].hunks[1], {
    ref: "hunk:unstaged:b.sql:2",
    ...{ oldStart: 38, oldLines: 3, newStart: 38, newLines: 4 },
    text: "@@ -38,3 +38,4 @@ line 37\n line 38\n line 39\n line 40\n+line 41\n",
  });
  assert.match(evidence.sourceSnapshotId, /^git:[0-9a-f]{40}:sha256:[0-9a-f]{64}$/);
  assert.deepEqual(repo.gitState(), state);
});

Deno.test("any name and any language is read, tracked or not", async () => {
  const names = ["Dockerfile", "main.tf", "build/A.java", "dist/x.js", "app/vendor/model.rb", "né 日本.txt", "a b/c d"];
  names.push('q"uote', "new\nline", "tab\t\\\x01\x7f", "-rf", ":(top)*", ".env.example");
  using repo = project(each(names, "old\n"));
  repo.write({ ...each(names, "new\n"), ...each(names.map((name) => `fresh/${name}`), "new\n") });
  const evidence = await collect(repo.root);
  assert.deepEqual([evidence.files.length, evidence.dropped], [names.length * 2, []]);
  for (const name of names) {
    assert.equal(textOf(evidence, name), "@@ -1 +1 @@\n-old\n+new\n");
    assert.equal(textOf(evidence, `fresh/${name}`), "@@ -0,0 +1 @@\n+new\n");
  }
});

Deno.test("deletions, modes, links and empty files are evidence; a touched file is not", async () => {
  using repo = project({ "gone": "x\n", "tool": "#!\n", "touched": "t\n", "yarn.lock": "l\n", "kind": "file\n" });
  writeFiles(repo.outside, { "target": "OUTSIDE\n" });
  for (const name of ["gone", "kind"]) rmSync(repo.at(name));
  for (const name of ["link", "kind"]) symlinkSync("../target", repo.at(name));
  for (const name of ["touched", "yarn.lock"]) utimesSync(repo.at(name), 5, 5);
  chmodSync(repo.at("tool"), 0o755);
  repo.write({ "empty": "", "intended": "i\n" });
  repo.git("add", "-N", "intended");
  execFileSync("mkfifo", [repo.at("pipe")]);

  const evidence = await collect(repo.root);
  const expected = {
    ...each(["empty", "intended", "link"], "added"),
    gone: "deleted",
    kind: "modified",
    tool: "modified",
  };
  assert.deepEqual([statuses(evidence), evidence.dropped], [expected, []]);
  assert.deepEqual(fileOf(evidence, "tool").diffs, [
    { kind: "unstaged", ref: "diff:unstaged:tool", oldMode: "100644", newMode: "100755", hunks: [] },
  ]);
  assert.deepEqual(["gone", "link", "kind"].map((name) => fileOf(evidence, name).lineCount), [0, 1, 1]);
  assert.match(textOf(evidence, "link"), /^\+\.\.\/target$/m);
  assert.doesNotMatch(JSON.stringify(evidence), /OUTSIDE/);
});

Deno.test("from a subdirectory the whole repository is read, with paths from there", async () => {
  using repo = project({ "pkg/a/in": "0\n", "pkg/ab/out": "0\n" });
  repo.write({ "pkg/a/in": "1\n", "pkg/ab/out": "1\n", "top.lock": "1\n" });
  const evidence = await collect(repo.at("pkg/a"));
  assert.deepEqual(statuses(evidence), { "in": "modified", "../ab/out": "modified" });
  assert.deepEqual(rules(evidence), { "../../top.lock": "lockfile" });
});

Deno.test("a repository with no commit is read", async () => {
  using directory = scratch();
  git(directory.path, "init", "-q");
  writeFiles(directory.path, { "staged": "s\n", "untracked": "u\n" });
  git(directory.path, "add", "staged");
  const evidence = await collect(directory.path);
  assert.deepEqual(evidence.files.map(({ diffs }) => diffs[0].ref), ["diff:staged:staged", "diff:unstaged:untracked"]);
  assert.match(evidence.sourceSnapshotId, /^git:0{40}:/);
});

Deno.test("each drop names its rule, and scope all forgives three of them", async () => {
  using repo = project({ "old.png": "\0old", "gone.png": "\0old", "hidden.sql": "0\n", "hidden-gone.sql": "0\n" });
  commitFiles(repo.at("module"), { "m": "0\n" });
  repo.write({
    ".gitattributes": "api/* linguist-generated\nvendor/ours/* -linguist-vendored\n*.sql -diff\n*.png binary\n",
  });
  repo.commit();
  commitFiles(repo.at("clone"), { "c": "0\n" });
  const forgiven = {
    ...each(["api/client.ts", "app.min.js", "zz.go"], "generated"),
    ...each(["vendor/lib/x.go", "web/node_modules/x/index.js"], "vendored"),
    ...each(["package-lock.json", "sub/Cargo.lock"], "lockfile"),
  };
  repo.write({ ...each([...Object.keys(forgiven), "vendor/ours/x", "hidden.sql", "module/m"], "1\n") });
  repo.write({ "old.png": "\0new", "new.png": "\0", "zz.go": "// Code generated by tool. DO NOT EDIT.\n" });
  for (const name of ["gone.png", "hidden-gone.sql"]) rmSync(repo.at(name));
  const always = {
    ...each(["old.png", "new.png", "gone.png"], "binary"),
    module: "submodule",
    "clone/": "nested_repository",
  };

  const evidence = await collect(repo.root);
  assert.deepEqual(rules(evidence), { ...always, ...forgiven });
  assert.deepEqual(Object.keys(statuses(evidence)), ["hidden-gone.sql", "hidden.sql", "vendor/ours/x"]);
  assert.equal(textOf(evidence, "hidden.sql"), "@@ -1 +1 @@\n-0\n+1\n");
  assert.deepEqual(rules(await collectEvidence({ cwd: repo.root, scope: "all" })), always);
});

Deno.test("no secret is read, through an edit, a deletion or any rename", async () => {
  const secret = (name: string) => lines(6, {}, `HUSH_${name}=`);
  const key = `-----BEGIN ${"RSA PRIVATE"} KEY-----\nHUSH${"A".repeat(60)}\n`;
  const names = ["edited", "deleted", "staged", "moved", "chained", "late"];
  using repo = project({ ...Object.fromEntries(names.map((name) => [`${name}/.env`, secret(name)])), "old-key": key });
  repo.git("tag", "start");
  repo.git("mv", "chained/.env", "chained/one");
  repo.git("rm", "-q", "late/.env");
  repo.commit();
  repo.git("mv", "chained/one", "chained/two");
  repo.git("mv", "staged/.env", "staged/notes");
  renameSync(repo.at("moved/.env"), repo.at("moved/notes"));
  for (const name of ["deleted/.env", "old-key"]) rmSync(repo.at(name));
  repo.write({
    "edited/.env": secret("other"),
    "chained/two": secret("again"),
    "late/notes": `${secret("late")}more\n`,
  });
  repo.write({ ".env": secret("new"), "ID_RSA": "HUSH", "deploy.txt": key, "code.ts": "fine\n" });

  const evidence = await collectEvidence({ cwd: repo.root, diffBaseRef: "start", scope: "all" });
  assert.deepEqual(statuses(evidence), { "code.ts": "added" });
  assert.deepEqual(new Set(Object.values(rules(evidence))), new Set(["secret"]));
  assert.doesNotMatch(JSON.stringify(evidence), /HUSH/);
});

Deno.test("a merge conflict shows its markers", async () => {
  using repo = project({ "both": "0\n", "ours-deleted": "0\n", "theirs-deleted": "0\n" });
  repo.git("checkout", "-qb", "other");
  repo.write({ "both": "theirs\n", "ours-deleted": "theirs\n" });
  rmSync(repo.at("theirs-deleted"));
  repo.commit();
  repo.git("checkout", "-q", "main");
  repo.write({ "both": "ours\n", "theirs-deleted": "ours\n" });
  rmSync(repo.at("ours-deleted"));
  repo.commit();
  assert.throws(() => repo.git("merge", "other"));
  const evidence = await collect(repo.root);
  assert.deepEqual(statuses(evidence), each(["both", "ours-deleted", "theirs-deleted"], "conflicted"));
  assert.match(textOf(evidence, "both"), /\+<<<<<<< HEAD\n ours\n/);
  assert.match(textOf(evidence, "ours-deleted"), /\+theirs/);
  assert.equal(fileOf(evidence, "theirs-deleted").lineCount, 1);
});

Deno.test("the user's git settings change nothing; an edit changes the hashes", async () => {
  using repo = project({ "dir/é": lines(30, { 2: "" }), "old": lines(30, {}, "old"), ".gitattributes": "* diff=x\n" });
  repo.git("mv", "old", "new");
  repo.write({ "dir/é": lines(30, { 2: "", 3: "x", 15: "y" }), "dir/untracked": "u" });
  const plain = await collect(repo.at("dir"));
  const settings =
    "diff.noprefix=true diff.mnemonicPrefix=true color.ui=always color.diff=always diff.external=false " +
    "diff.x.textconv=rev diff.x.command=false core.quotePath=true diff.relative=true diff.renames=false diff.context=9 " +
    "diff.interHunkContext=20 diff.suppressBlankEmpty=true core.abbrev=5 status.showUntrackedFiles=no " +
    "core.bigFileThreshold=1 diff.orderFile=missing";
  for (const setting of settings.split(" ")) repo.git("config", ...setting.split("="));
  assert.deepEqual(await collect(repo.at("dir")), plain);

  for (const name of ["dir/é", "dir/untracked"]) {
    const before = await collect(repo.root);
    repo.write({ [name]: repo.read(name).replace(/[xu]/, "z") });
    const after = await collect(repo.root);
    assert.notEqual(after.sourceSnapshotId, before.sourceSnapshotId);
    assert.notEqual(after.contextHash, before.contextHash);
  }
});

Deno.test("nothing to read is gated with a reason, and a bad base is refused", async () => {
  using repo = project({});
  assert.match((await collect(repo.outside)).reason!, /not inside a git checkout/);
  assert.match((await collect(repo.root)).reason!, /no changes.*diffBaseRef/);
  repo.write({ "go.sum": "x\n" });
  const summary = evidenceSummary(await collect(repo.root));
  assert.deepEqual([summary.gated, summary.allowedFileRefs], [true, 0]);
  assert.match(summary.reason!, /1 file dropped \(lockfile\).*--evidence-scope all/);

  const unrelated = repo.git("commit-tree", "-m", "root", "HEAD^{tree}").trim();
  for (const ref of ["nope", "", "--output=x", "main..main", "^main", "@{upstream}", "HEAD:README", "a\0", unrelated]) {
    await assert.rejects(collect(repo.root, ref), { reason: "workflow_input_invalid", message: /^The base / }, ref);
  }
  await assert.rejects(collect(repo.outside, "main"), { reason: "workflow_input_invalid" });
});

Deno.test("large files are read whole, up to a stated limit", async () => {
  using repo = project({ "tracked": "" });
  repo.write({ "tracked": lines(30_000, {}, "é"), "untracked": lines(30_000, {}, "é") });
  const evidence = await collect(repo.root);
  assert.deepEqual(evidence.files.map(({ lineCount }) => lineCount), [30_000, 30_000]);
  assert.equal(textOf(evidence, "tracked"), textOf(evidence, "untracked"));
  repo.write({ "tracked": "x".repeat(49 * 1024 * 1024) });
  await assert.rejects(collect(repo.root), { reason: "workflow_input_invalid", message: /48 MiB at "tracked"/ });
});

Deno.test("an untracked file reads exactly as git would show it", async () => {
  const line = fc.constantFrom("\n", "\r\n", "\r", "diff --git a/x b/x", "@@ -1 +1 @@", "\\", "é", "\u2028", "\ufeff");
  const texts = fc.sample(fc.array(line).map((parts) => parts.join("")), { seed: 6, numRuns: 150 });
  using repo = project({});
  repo.write(Object.fromEntries(texts.map((text, index) => [`f${index}`, text])));
  const view = ({ files }: ChangeEvidence) => files.map((f) => [f.path, f.lineCount, f.diffs[0].hunks[0]?.text]);
  const untracked = view(await collect(repo.root));
  repo.git("add", "-A");
  assert.equal(untracked.length, texts.length);
  assert.deepEqual(untracked, view(await collect(repo.root)));
});

Deno.test("a patch splits the same wherever its chunks end", () => {
  const pieces = [
    { type: "file", text: "diff --git a/d b/d\n" },
    { type: "line", text: "deleted file mode 100644\n" },
    { type: "hunk", text: "@@ -1,2 +0,0 @@ def\n" },
    { type: "body", text: "-diff --git @@\n-@@ d\n\\ No newline at end of file\n" },
    { type: "hunk", text: "@@ -9 +9 @@\n" },
    { type: "body", text: "+d\n" },
    { type: "file", text: "diff --git a/e b/e\n" },
  ];
  const patch = pieces.map(({ text }) => text).join("");
  fc.assert(
    fc.property(fc.array(fc.nat(patch.length), { size: "medium" }), (cuts) => {
      const [splitter, ends] = [new PatchSplitter(), [0, ...cuts, patch.length].sort((a, b) => a - b)];
      const joined: typeof pieces = [];
      for (const piece of ends.flatMap((end, index) => [...splitter.push(patch.slice(ends[index - 1] ?? 0, end))])) {
        if (piece.type === "body" && joined.at(-1)!.type === "body") joined.at(-1)!.text += piece.text;
        else joined.push(piece);
      }
      assert.deepEqual(joined, pieces);
    }),
    { seed: 6 },
  );
});
