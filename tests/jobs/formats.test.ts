import assert from "node:assert/strict";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createWorld, REPOSITORY } from "../support/world.ts";
import { assertHas, editJson, processCommand, processDirectory, readJson } from "./support/jobs.ts";

const FORMATS = join(REPOSITORY, "tests/fixtures/formats");

Deno.test("the stored sample of a process job opens, and a later version does not", async () => {
  await using world = await createWorld();
  const { id } = readJson(join(FORMATS, "process-job-v1/job.json"));
  cpSync(join(FORMATS, "process-job-v1"), processDirectory(world, id), { recursive: true });
  const { job, stdout, stderr } = await processCommand(world, ["result", id]);
  assertHas(job, { name: "tests", status: "failed", exitCode: 3, execution: "posix-sh", timeoutMs: 600_000 });
  assert.deepEqual([stdout, stderr], ["out\n", "err\n"]);

  editJson(join(processDirectory(world, id), "job.json"), (record) => record.version = 2);
  assert.match((await world.cli("process", "status", id)).stderr, /its version is missing or not understood/);
});

Deno.test("the stored sample of a workflow job opens, from its checkpoint or its log, and archives as it did", async () => {
  await using world = await createWorld();
  const sample = readJson(join(FORMATS, "workflow-archive-v1.json"));
  const { jobId } = sample.metadata;
  const directory = join(world.stateRoot, "background", jobId);
  cpSync(join(FORMATS, "workflow-job-v1"), directory, { recursive: true });
  const status = (await world.cli("status", jobId)).json;
  assertHas(status, { status: "completed", phase: "Work", partial: true, droppedItemCount: 1, progressEventCount: 7 });
  assert.equal(status.resultPath, join(directory, "result.json"));

  writeFileSync(join(directory, "progress.jsonl.checkpoint"), "{");
  assert.deepEqual((await world.cli("status", jobId)).json, status);
  const { archivePath } = (await world.cli("archive", jobId)).json;
  rmSync(directory, { recursive: true });
  const { archivedAt: _, status: __, ...content } = sample;
  assertHas(readJson(archivePath), { ...content, status });
});
