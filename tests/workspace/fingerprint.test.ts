import assert from "node:assert/strict";
import { rmSync, utimesSync } from "node:fs";
import { describeDrift, workspaceFingerprint } from "../../src/workspace/fingerprint.ts";
import { commitFiles, scratch } from "../support/scratch.ts";
import { project } from "./support.ts";

Deno.test("there is no fingerprint, and no drift, outside a repository", async () => {
  using directory = scratch();
  assert.equal(await workspaceFingerprint(directory.path), null);
  assert.equal(await workspaceFingerprint(`${directory.path}/missing`), null);
  assert.equal(describeDrift(null, null), undefined);
});

Deno.test("drift names edited, new and deleted files, and a moved HEAD", async () => {
  using repo = project({ "a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.log\n" });
  repo.write({ "a.txt": "1\n", "new/c.txt": "1\n" });
  const before = await workspaceFingerprint(repo.root);
  const drift = async () => describeDrift(before, await workspaceFingerprint(repo.root));

  repo.write({ "x.log": "ignored" });
  repo.git("add", "a.txt");
  utimesSync(repo.at("new/c.txt"), 5, 5);
  const state = repo.gitState();
  assert.equal(await drift(), undefined);
  assert.deepEqual(repo.gitState(), state);

  repo.write({ "a.txt": "2\n", "new/c.txt": "2\n" });
  rmSync(repo.at("b.txt"));
  assert.equal(
    await drift(),
    "The workspace changed: uncommitted changes differ in 3 files (a.txt, b.txt, new/c.txt).",
  );
  repo.commit();
  assert.match((await drift())!, /^The workspace changed: HEAD moved from \w{12} to \w{12}, and /);
});

Deno.test("a fingerprint stays small, and still sees a change past its named files", async () => {
  using repo = project({});
  const many = (text: string) => Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`f${1000 + n}`, text]));
  repo.write(many("1"));
  const before = await workspaceFingerprint(repo.root);
  assert.ok(JSON.stringify(before).length < 8000);
  repo.write({ f1599: "22" });
  assert.match(describeDrift(before, await workspaceFingerprint(repo.root))!, /uncommitted changes differ\.$/);
  repo.write(many("333"));
  assert.match(
    describeDrift(before, await workspaceFingerprint(repo.root))!,
    /at least 200 files .* and 195 more\)\.$/,
  );
});

Deno.test("a second edit inside a submodule is drift", async () => {
  using repo = project({});
  commitFiles(repo.at("sub"), { "a.txt": "a\n" });
  repo.commit();
  repo.write({ "sub/a.txt": "1\n" });
  const before = await workspaceFingerprint(repo.root);
  repo.write({ "sub/a.txt": "2\n" });
  assert.match(describeDrift(before, await workspaceFingerprint(repo.root))!, /1 file \(sub\/a\.txt\)/);
});
