import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { renameSync, symlinkSync } from "node:fs";
import type { JsonObject } from "../../src/base/json.ts";
import { workspaceContext } from "../../src/workspace/context/context.ts";
import { readContextOptions } from "../../src/workspace/context/options.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { lines, project } from "./support.ts";

const context = (cwd: string, options: JsonObject = {}) => workspaceContext({ cwd, scope: "default" }, options);
const included = (text: string) => [...text.matchAll(/^File: (\S+)/gm)].map(([, path]) => path);
const between = (text: string, from: string, to: string) => text.split(`${from}\n`)[1].split(`\n\n${to}\n`)[0];

Deno.test("the text has its headings in order", async () => {
  using repo = project({ "a.txt": "old\n" });
  repo.write({ "a.txt": "```\n", "yarn.lock": "x\n" });
  const tail = "### Git Status\n M a.txt\n?? yarn.lock\n\n### Included Files\n" +
    "File: a.txt\n````\n```\n````\n\nFile: README\n```\nhello\n```\n";
  assert.equal(await context(repo.root), `## Workspace Context\nRoot: ${repo.root}\n\n${tail}`);

  const text = await context(repo.root, { includeDiff: true, diffBaseRef: "main" });
  assert.equal(
    text.replace(/[0-9a-f]{40,}/g, "…").replace(/(Grammar\n)[^]*?\n\n/, "$1…\n\n"),
    `## Workspace Context
Root: ${repo.root}
Source Snapshot: git:…:sha256:…
Context Hash: sha256:…
evidenceGate: open
evidenceGateReason: none

### Change Evidence
sourceSnapshotId: git:…:sha256:…
contextHash: sha256:…
allowedEvidenceIndexDigest: sha256:…
diffBaseRef: main
truncation: {"truncated":false,"cutDiffs":0,"omittedDiffs":0,"maxDiffBytes":60000}
evidenceScope: default

#### Evidence Ref Grammar
…

#### Changed Files
modified a.txt

#### Dropped From Evidence
yarn.lock (lockfile)

#### Unstaged Diff
[diff:unstaged:a.txt]
diff --git a/a.txt b/a.txt
[hunk:unstaged:a.txt:1]
@@ -1 +1 @@
-old
+\`\`\`

#### Staged Diff
(none)

#### Committed Diff
(none)

### Allowed Evidence Refs
file:a.txt
diff:unstaged:a.txt
hunk:unstaged:a.txt:1

### Unavailable Evidence
(none)

${tail}`,
  );
});

Deno.test("limits have defaults and are clamped; wrong types are refused", () => {
  const limits = (value: number | null) => {
    const read = readContextOptions({ maxFiles: value, maxFileBytes: value, maxBytes: value, maxDiffBytes: value });
    return [read.maxFiles, read.maxFileBytes, read.maxBytes, read.maxDiffBytes];
  };
  assert.deepEqual(limits(null), [24, 12_000, 80_000, 60_000]);
  assert.deepEqual(limits(-1), [1, 1000, 10_000, 1000]);
  assert.deepEqual(limits(1e9), [100, 50_000, 200_000, 200_000]);
  for (const bad of [{ files: "a" }, { files: [1] }, { maxFiles: "3" }, { includeDiff: 1 }, { query: [] }]) {
    assert.throws(() => readContextOptions(bad), { reason: "workflow_input_invalid" });
  }
});

Deno.test("a huge diff is cut, says so, and does not crowd out a small one", async () => {
  using repo = project({ "a-line": "", "b-lines": "", "z-small": "old\n" });
  repo.write({ "a-line": "é".repeat(5e6), "b-lines": lines(1e5), "c-untracked": lines(1e5), "z-small": "new\n" });
  const text = await context(repo.root, { includeDiff: true, maxDiffBytes: 9000, maxFileBytes: 4000, maxBytes: 1e4 });
  const diff = between(text, "#### Unstaged Diff", "#### Staged Diff");
  assert.ok(Buffer.byteLength(diff.replaceAll("[the rest of this diff is cut]\n", "")) <= 9000);
  assert.match(diff, /-old\n\+new$/);
  assert.match(text, /^truncation: \{"truncated":true,"cutDiffs":3,"omittedDiffs":0,/m);
  assert.match(text, /^diff:unstaged:c-untracked \(cut: maxDiffBytes\)$/m);
  assert.match(text, /^File: a-line \(cut to 4000 of 10000000 bytes: maxFileBytes\)$/m);
  assert.match(text, /^File: c-untracked \(cut to \d+ of \d+ bytes: maxBytes\)$/m);
  assert.match(text, /^Not included: 2 other files \(maxBytes\)$/m);
  assert.doesNotMatch(text, /\ufffd/);
});

Deno.test("many files give bounded lists, and only what is shown may be cited", async () => {
  using repo = project({});
  repo.write(Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`f${n}`, lines(5)])));
  const text = await context(repo.root, { includeDiff: true, maxDiffBytes: 1000, maxFiles: 2 });
  const cited = between(text, "### Allowed Evidence Refs", "### Unavailable Evidence").match(/^(diff|hunk):.*/gm)!;
  assert.deepEqual(cited, [...text.matchAll(/^\[(.*:.*)\]$/gm)].map(([, ref]) => ref));
  assert.match(text, new RegExp(`"omittedDiffs":${600 - cited.length / 2},`));
  assert.match(between(text, "### Git Status", "### Included Files"), /\(400 more not listed\)$/);
  assert.equal(included(text).length, 2);
  assert.ok(text.length < 25_000);
});

Deno.test("named files come first, and never from outside the project or from a secret", async () => {
  using repo = project({ "pkg/a": "a\n", "top": "top\n", "pkg/.env": "TOKEN=HUSH1\n", ".gitignore": "*.log\n" });
  writeFiles(repo.outside, { "private": "HUSH\n", "project-twin/file": "HUSH\n" });
  renameSync(repo.at("pkg/.env"), repo.at("pkg/moved"));
  repo.write({ "pkg/.env.local": "HUSH\n", "pkg/run.log": "log\n", "pkg/image": "\0" });
  symlinkSync(repo.outside, repo.at("pkg/out"));
  symlinkSync("../../private", repo.at("pkg/escape"));
  symlinkSync(".env.local", repo.at("pkg/innocent"));
  execFileSync("mkfifo", [repo.at("pkg/pipe")]);
  const outside = ["../../private", `${repo.outside}/private`, "../../project-twin/file", "out/private", "escape"];
  const refused = {
    ...Object.fromEntries(outside.map((name) => [name, "outside the project"])),
    ...{ ".env.local": "secret", "innocent": "secret", "moved": "secret", "../.git/config": "git's own file" },
    ...{ "image": "binary", "pipe": "unreadable", "nope": "not found", ".": "a directory" },
  };
  for (const includeDiff of [false, true]) {
    const files = ["run.log", ...Object.keys(refused), "../top", "./run.log"];
    const text = await context(repo.at("pkg"), { files, includeDiff, query: "HUSH" });
    assert.deepEqual(included(text), ["run.log", "../top", "a"]);
    for (const [name, why] of Object.entries(refused)) assert.ok(text.includes(`Not included: ${name} (${why})`), name);
    assert.doesNotMatch(text, /HUSH/);
  }
});

Deno.test("the query ranks by name, then by text, and rare words count most", async () => {
  const filler = Object.fromEntries(
    Array.from({ length: 30 }, (_, n) => [`the-${n}.txt`, "how does the thing work\n"]),
  );
  using repo = project({ ...filler, "src/deep/billing.py": "pass\n", "src/other.py": "import Billing\n" });
  repo.write({ "changed.txt": "the\n" });
  const ranked = async (query: string) => included(await context(repo.root, { query, maxFiles: 2 }));
  assert.deepEqual(await ranked("How does the billing work?"), ["src/deep/billing.py", "src/other.py"]);
  assert.deepEqual(await ranked(""), ["changed.txt", "README"]);
});

Deno.test("a directory outside any repository still gives its files", async () => {
  using directory = scratch();
  writeFiles(directory.path, { "src/a.c": "a\n", "README.md": "r\n", "node_modules/x/i.js": "x\n", "k.pem": "HUSH" });
  const text = await context(directory.path, { includeDiff: true });
  assert.deepEqual(included(text), ["README.md", "src/a.c"]);
  assert.match(text, /^evidenceGate: gated\nevidenceGateReason: .*not inside a git checkout/m);
  assert.match(text, /^### Git Status\n\(unavailable: /m);
});
