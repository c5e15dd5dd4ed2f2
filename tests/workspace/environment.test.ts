import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";
import { lines, project } from "./support.ts";

function probe(cwd: string, variables: Record<string, string>) {
  const args = ["run", "-A", "--no-check", `${import.meta.dirname}/probe.ts`, cwd];
  return JSON.parse(execFileSync(Deno.execPath(), args, { env: { ...process.env, ...variables }, encoding: "utf8" }));
}

Deno.test("git's variables change nothing", () => {
  using repo = project({ "a": lines(20) });
  using other = project({});
  repo.write({ "a": lines(20, { 10: "x" }) });
  const plain = probe(repo.root, {});
  assert.equal(plain.evidence.files.length, 1);
  const variables = {
    GIT_DIR: other.at(".git"),
    GIT_WORK_TREE: other.root,
    GIT_INDEX_FILE: other.at(".git/index"),
    GIT_DIFF_OPTS: "-u0",
    GIT_EXTERNAL_DIFF: "false",
    GIT_GLOB_PATHSPECS: "1",
  };
  assert.deepEqual(probe(repo.root, variables), plain);
});

Deno.test("a missing git is named, not a crash", () => {
  using repo = project({});
  const { fingerprint, evidence, refusal } = probe(repo.root, { PATH: repo.outside });
  assert.deepEqual([fingerprint, evidence.gated], [null, true]);
  for (const message of [evidence.reason, refusal]) assert.match(message, /git is not installed/);
});
