import assert from "node:assert/strict";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { createWorld, ultracode } from "../support/world.ts";
import { endOf, FOREVER, killHard, launch, startShell, untilGone } from "./support/jobs.ts";

function age(directory: string, days: number) {
  const time = new Date(Date.now() - days * 86_400_000);
  for (const name of ["", ...readdirSync(directory, { recursive: true }) as string[]]) {
    utimesSync(join(directory, name), time, time);
  }
}

const ids = (items: { id: string }[]) => items.map(({ id }) => id).sort();

Deno.test("prune removes what is old, but nothing that runs, that a kept job needs, or that holds changes", async () => {
  await using world = await createWorld();
  commitFiles(world.project, { "a.txt": "a" });
  const [old, recent, running] = [await launch(world, ""), await launch(world, ""), await launch(world, FOREVER)];
  const [ended, active, orphan] = await Promise.all(
    ["true", "sleep 600", "sleep 600"].map((line) => startShell(world, line)),
  );
  await killHard(orphan.workerPid);
  const attached = await world.run("--script", ultracode(""));
  const edit = ultracode('await agent("[[run:touch new.txt]]", { isolation: "worktree" });');
  const edited = await world.run("--script", edit, "--agent-file-write", "enabled");
  const damaged = `job_${crypto.randomUUID()}`;
  writeFiles(join(world.stateRoot, "background"), { [`${damaged}/metadata.json`]: "{", "notes/mine.txt": "" });
  await Promise.all([old.pid, recent.pid, ended.workerPid].map(untilGone));
  age(world.stateRoot, 40);
  age(dirname(recent.resultPath), 20);

  const dry = (await world.cli("prune", "--older-than", "30d", "--dry-run")).json;
  assert.deepEqual(ids(dry.removed), [old.jobId, old.runId, ended.id, attached.runId].sort());
  assert.deepEqual(
    ids(dry.kept),
    [recent.runId, running.jobId, running.runId, active.id, orphan.id, edited.runId, damaged].sort(),
  );
  assert.ok(dry.removed.every(({ path }: { path: string }) => existsSync(path)));

  const { removed, kept } = (await world.cli("prune", "--older-than", "30d")).json;
  assert.deepEqual([removed, kept], [dry.removed, dry.kept]);
  assert.ok(removed.every(({ path }: { path: string }) => !existsSync(path)));
  assert.ok(kept.every(({ path }: { path: string }) => existsSync(path)));
  assert.ok(existsSync(join(world.stateRoot, "background/notes/mine.txt")));
  assert.equal((await world.run("--resume-from-run-id", recent.runId)).code, 0);

  await world.killAll();
  assert.match((await world.cli("prune", "--older-than", "0s", "--plain")).stdout, /Removed program/);
  assert.deepEqual(readdirSync(join(world.stateRoot, "processes")), []);
  assert.equal((await endOf(world, (await startShell(world, "true")).id)).status, "completed");
});

Deno.test("prune needs an age with a unit", async () => {
  await using world = await createWorld();
  for (const args of [[], ["--older-than", "30"], ["--older-than", "-1d"]]) {
    const { code, stderr } = await world.cli("prune", ...args);
    assert.equal(code, 1);
    assert.match(stderr, /30d/);
  }
});
