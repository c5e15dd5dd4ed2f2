import assert from "node:assert/strict";
import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { workspaceContext } from "../../src/workspace/context/context.ts";
import { collectEvidence } from "../../src/workspace/evidence/evidence.ts";
import { workspaceFingerprint } from "../../src/workspace/fingerprint.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { createWorktree } from "./support.ts";

Deno.test("changes inside submodules are seen, and none of their programs runs", async () => {
  using root = scratch();
  const [cwd, sprung] = [join(root.path, "project"), join(root.path, "sprung")];
  const [outer, inner] = [join(cwd, "outer"), join(cwd, "outer/inner")];
  for (const directory of [inner, outer, cwd]) commitFiles(directory, { "a.txt": "a\n", "same.txt": "s\n" });
  const dropped = async () => (await collectEvidence({ cwd, scope: "default" })).dropped;
  const changed = async () => (await workspaceFingerprint(cwd)).files.map(([path]) => path);
  assert.deepEqual([await dropped(), await changed()], [[], []]);

  writeFiles(outer, { "staged.txt": "new\n" });
  git(outer, "add", "staged.txt");
  writeFiles(inner, { "a.txt": "b\n", "loose.txt": "new\n" });
  for (const directory of [outer, inner]) {
    git(directory, "config", "filter.trap.clean", `touch ${sprung}; cat`);
    writeFiles(directory, { ".git/info/attributes": "* filter=trap\n" });
    utimesSync(join(directory, "same.txt"), 1, 1);
  }
  assert.deepEqual(await dropped(), [{ path: "outer", rule: "submodule" }]);
  assert.deepEqual(await changed(), ["outer/inner/a.txt", "outer/inner/loose.txt", "outer/staged.txt"]);
  await workspaceContext({ cwd, scope: "default" }, { includeDiff: true });
  await createWorktree(cwd, join(root.path, "worktree"));
  assert.equal(existsSync(sprung), false);

  git(cwd, "status");
  assert.ok(existsSync(sprung), "plain git does run the filter");
});
