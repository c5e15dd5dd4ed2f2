import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathsIn } from "../../src/base/paths.ts";
import { seal } from "../../src/journal/log.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { writeShellScript } from "../support/scratch.ts";
import { ACCEPT, CLI, createWorld, jsonLines, ultracode } from "../support/world.ts";

Deno.test("a 3 MB answer and a large prompt are stored beside the journal, privately, and resume", async () => {
  await using world = await createWorld();
  const script = ultracode(`const big = await agent("[[big:3000000]]"); await agent(big.slice(0, 50000)); return big`);
  const first = await world.run("--script", script);
  const resumed = await world.run("--resume-from-run-id", first.runId);
  assert.deepEqual([first.json.length, resumed.stdout === first.stdout, world.model.requests.length], [3e6, true, 2]);
  assert.ok(first.stderr.length < 20_000, "events carry previews only");

  const { runDirectory } = resumed.events[0];
  assert.ok(statSync(join(runDirectory, "journal.jsonl")).size < 20_000);
  for (const name of readdirSync(world.stateRoot, { recursive: true })) {
    const stats = statSync(join(world.stateRoot, name));
    assert.equal(stats.mode & 0o777, stats.isDirectory() ? 0o700 : 0o600, name);
  }
  const sizeOf = (directory) =>
    readdirSync(directory, { recursive: true }).map((name) => lstatSync(join(directory, name)))
      .filter((stats) => stats.isFile() && (assert.equal(stats.nlink, 1), true)).reduce(
        (sum, { size }) => sum + size,
        0,
      );
  assert.ok(sizeOf(runDirectory) < 10_000, "a replay stores nothing again");
  assert.equal(readFileSync(join(runDirectory, "result.json"), "utf8"), first.stdout);

  const values = pathsIn(join(first.events[0].runDirectory, "values"));
  const answer = values.find((path) => statSync(path).size > 1e6);
  appendFileSync(answer, " ");
  const { code, json: { damage } } = await world.cli("verify", resumed.runId);
  assert.deepEqual([code, damage.file, damage.problem], [1, answer, "it does not match its hash"]);
  assert.match((await world.run("--resume-from-run-id", resumed.runId)).json.failure.error, /is damaged/);
  rmSync(first.events[0].runDirectory, { recursive: true });
  assert.match((await world.cli("verify", resumed.runId)).json.damage.problem, /missing, and run_\S+ carries it on/);
  assert.equal(world.model.requests.length, 2);
});

/** The journal after `edit`, with its hashes made good again, so that only the rules can catch it. */
function rechained(lines, edit) {
  const entries = jsonLines(lines.join(""));
  edit(entries);
  let previousEntryHash = null;
  return entries.map(({ entryHash: _, ...entry }) => {
    const sealed = seal({ ...entry, previousEntryHash });
    previousEntryHash = sealed.entryHash;
    return sealed.line;
  });
}

Deno.test("verify and resume name the first damaged line, and forgive only a torn last one", async () => {
  await using world = await createWorld();
  const run = await world.run("--script", ultracode(`return agent("[[say:yes]]")`));
  const journal = join(run.events[0].runDirectory, "journal.jsonl");
  const lines = readFileSync(journal, "utf8").split(/(?<=\n)/);
  const cases = [
    [lines.with(4, lines[4].replace('"yes"', '"no"')), 5, /does not match its hash/],
    [lines.toSpliced(2, 1), 3, /does not follow/],
    [lines.with(1, `${lines[1].slice(0, 50)}\n`), 2, /not JSON/],
    [rechained(lines, (entries) => entries[2].extra = 1), 3, /"extra" is unknown/],
    [rechained(lines, (entries) => entries[3].seq = 9), 4, /seq is 9/],
    [rechained(lines, (entries) => entries[1].prompt = "other"), 2, /prompt does not give/],
    [rechained(lines, (entries) => entries[1].semanticOpts.model = "other"), 2, /call key/],
    [rechained(lines, (entries) => entries[2] = { ...entries[1], seq: 3 }), 3, /agent id/],
    [rechained(lines, (entries) => entries[5] = { ...entries[4], seq: 6 }), 6, /already been ended/],
    [rechained(lines, (entries) => entries.push({ ...entries[6], seq: 8 })), 8, /follows the end/],
  ];
  for (const [damaged, line, problem] of cases) {
    writeFileSync(journal, damaged.join(""));
    const { code, json: { damage } } = await world.cli("verify", run.runId);
    assert.deepEqual([code, damage.line], [1, line]);
    assert.match(damage.problem, problem);
  }
  assert.match((await world.run("--resume-from-run-id", run.runId)).json.failure.error, /damaged at line 8/);
  writeFileSync(journal, rechained(lines, (entries) => entries[0].version = 99).join(""));
  assert.match((await world.cli("verify", run.runId)).stderr, /format version 99; upgrade/);

  writeFileSync(journal, lines.join("").slice(0, -30));
  assert.match((await world.cli("verify", run.runId.slice(0, 12), "--plain")).stdout, /is intact \(interrupted;/);
  assert.deepEqual([(await world.run("--resume-from-run-id", run.runId)).json, world.model.requests.length], [
    "yes",
    1,
  ]);
});

Deno.test("a run whose resume was deleted can be resumed again", async () => {
  await using world = await createWorld();
  const { runId } = await world.run("--script", ultracode(`return agent("[[say:yes]]")`));
  rmSync((await world.run("--resume-from-run-id", runId)).events[0].runDirectory, { recursive: true });
  const second = await world.run("--resume-from-run-id", runId);
  const third = await world.run("--resume-from-run-id", runId);
  assert.deepEqual([third.json, third.events[0].resumedFrom.runId, world.model.requests.length], [
    "yes",
    second.runId,
    1,
  ]);
});

Deno.test("a write that the disk refuses fails the run, past any catch, and it resumes afterwards", async () => {
  await using world = await createWorld();
  // A limit on file size fails writes as a full disk does. Codex, behind this wrapper, is free of it.
  const codex = join(world.root, "unlimited-codex");
  writeShellScript(codex, `ulimit -S -f unlimited\nexec '${PINNED_CODEX}' "$@"`);
  const script = ultracode(`for (let i = 0; i < 20; i++) await agent("item " + i).catch(() => {}); return "all"`);
  const argv = ["node", CLI, "run", ACCEPT, "--execution", "attached", "--command", codex, "--script", script];
  const child = spawn("sh", ["-c", `ulimit -S -f 40; exec "$@"`, "sh", ...argv], {
    cwd: world.project,
    env: world.env,
  });
  const [stdout, , [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const { reason, runId, agentsCompleted } = JSON.parse(stdout).failure;
  assert.deepEqual([code, reason], [1, "workflow_journal_write_failed"]);
  assert.ok(agentsCompleted > 0 && agentsCompleted < 20);

  const resumed = await world.run("--resume-from-run-id", runId);
  assert.equal(resumed.json, "all");
  assert.ok(resumed.named("workflow.completed")[0].reusedAgentCount >= agentsCompleted);
});
