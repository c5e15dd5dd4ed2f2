import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { fromPathAlone } from "../../src/base/paths.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

Deno.test("on Windows a bare name is found in the absolute directories of PATH, and nowhere else", () => {
  using root = scratch();
  const files = ["project/git.exe", "project/only.exe", "npm/codex", "npm/codex.cmd", "npm/git.cmd", "my bin/git.exe"];
  writeFiles(root.path, Object.fromEntries([...files, "my bin/codex.exe"].map((name) => [name, ""])));
  const at = (name: string) => join(root.path, name);
  const PATH = ["", ".", relative(".", at("project")), at("npm"), `"${at("my bin")}"`].join(";");
  const find = (command: string, extensions?: string[]) =>
    fromPathAlone(command, extensions, { platform: "win32", env: { PATH } });

  assert.equal(find("git"), at("my bin/git.exe"));
  assert.equal(find("codex", [".exe", ".cmd"]), at("npm/codex.cmd"));
  assert.equal(find("codex.exe", [".exe", ".cmd"]), at("my bin/codex.exe"));
  assert.equal(find("only"), undefined);
  assert.equal(find("deno", [".json"]), undefined, "the current directory holds deno.json");
  assert.equal(find(".\\codex.exe"), ".\\codex.exe");
  assert.equal(fromPathAlone("git", undefined, { platform: "win32", env: {} }), undefined);
});

Deno.test("other systems are left to search PATH themselves", () => {
  for (const platform of ["linux", "darwin"] as const) {
    assert.equal(fromPathAlone("git", undefined, { platform, env: {} }), "git");
  }
});
