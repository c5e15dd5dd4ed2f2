import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { statusLines } from "../../src/cli/commands/status-lines.ts";
import { hasEnded, readProcessRecord } from "../../src/jobs/process/record.ts";
import { countEvents, eventLogOf } from "../../src/jobs/workflow/events.ts";
import { launchOfJob, readWorkflowJob } from "../../src/jobs/workflow/job.ts";
import { readStatus } from "../../src/jobs/workflow/status.ts";
import { failureRecord } from "../../src/run/request.ts";
import { jsonLines } from "../support/world.ts";
import { copyOfSample, fuzzFile, unlessRefused } from "./damage.ts";

function sampleJob() {
  const sample = copyOfSample("workflow-job-v1");
  rmSync(join(sample.path, "progress.jsonl.checkpoint"));
  return { ...sample, ...readWorkflowJob(join(sample.path, "metadata.json")) };
}

/** A status whose counts are numbers, and that can be printed. */
function shownStatus(job) {
  const status = readStatus(launchOfJob(job));
  for (const name of ["tokens", "budgetSpent", "elapsedMs", "knownAgentCount", "failedAgentCount"]) {
    assert.ok(Number.isFinite(status[name]), name);
  }
  assert.doesNotMatch(statusLines(status).join("\n"), /undefined|\[object/);
  return status;
}

Deno.test("a damaged progress log still gives a status, and the same lines from either end", async () => {
  using job = sampleJob();
  await fuzzFile(job.progressPath, 500, () => {
    shownStatus(job);
    const log = eventLogOf(launchOfJob(job));
    assert.deepEqual([...log.read(log.offsetOfLast(3, () => true))], [...log.read(0)].slice(-3));
  });
});

Deno.test("a damaged checkpoint changes nothing of a status but its counts of lines", async () => {
  using job = sampleJob();
  const told = () => ({ ...shownStatus(job), progressEventCount: 0, malformedProgressLineCount: 0 });
  const sound = told();
  countEvents(job.progressPath, 0);
  await fuzzFile(`${job.progressPath}.checkpoint`, 100, () => assert.deepEqual(told(), sound));
});

Deno.test("a failed job whose result is damaged never reads as completed", async () => {
  using job = sampleJob();
  const [started] = jsonLines(readFileSync(job.progressPath, "utf8"));
  const failure = { reason: "workflow_failed", error: "boom", workflowName: "test", resumeCommand: "again" };
  const events = [started, { ...started, event: "workflow.failed", ...failure }];
  writeFileSync(job.progressPath, events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  writeFileSync(job.resultPath, JSON.stringify(failureRecord(failure)));
  await fuzzFile(job.resultPath, 200, () => assert.equal(shownStatus(job).status, "failed"));
});

Deno.test("damaged metadata is refused by name, or gives a status", async () => {
  using job = sampleJob();
  await fuzzFile(job.metadataPath, 300, () => {
    const read = unlessRefused(job.metadataPath, () => readWorkflowJob(job.metadataPath));
    if (read) unlessRefused(job.path, () => shownStatus(read));
  });
});

Deno.test("a damaged process record is refused by name, or has all that is shown or signalled", async () => {
  const { id } = JSON.parse(
    readFileSync(new URL("../fixtures/formats/process-job-v1/job.json", import.meta.url), "utf8"),
  );
  using job = copyOfSample("process-job-v1", id);
  await fuzzFile(join(job.path, "job.json"), 400, () => {
    const record = unlessRefused("job.json", () => readProcessRecord(job.path));
    if (!record) return;
    const { state, started, worker } = record;
    for (const one of [worker, started?.group.leader, started?.group.inner]) assert.ok(!one || one.pid > 1);
    if (!hasEnded(state)) return;
    assert.equal(typeof state.completedAt, "string");
    assert.ok(state.exitCode === null || Number.isInteger(state.exitCode));
    for (const text of [state.errorMessage, state.signal]) assert.ok(text === null || typeof text === "string");
  });
});
