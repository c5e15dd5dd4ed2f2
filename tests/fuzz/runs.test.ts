import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isToolCall, isToolOutput } from "../../src/backends/codex/items.ts";
import { finishedWorkIn } from "../../src/backends/codex/transcript.ts";
import { ownIdentity } from "../../src/base/process-identity.ts";
import { readLegacy } from "../../src/journal/inherit.ts";
import { isRunning, latestAttempt } from "../../src/journal/locate.ts";
import { readJournal } from "../../src/journal/reader.ts";
import { readTranscripts } from "../../src/journal/transcripts.ts";
import { verifyRun } from "../../src/journal/verify.ts";
import { copyOfSample, fuzzFile, unlessRefused } from "./damage.ts";

Deno.test("a damaged journal is refused, or gives a prefix of what was written", async () => {
  using run = copyOfSample("run-v1");
  const written = [...readJournal(run.path)];
  await fuzzFile(join(run.path, "journal.jsonl"), 300, (text) => {
    const entries = unlessRefused(run.path, () => [...readJournal(run.path)]);
    if (entries) assert.deepEqual(entries, written.slice(0, text.split("\n").length - 1));
    const isSound = Boolean(entries?.length);
    assert.equal(unlessRefused(run.path, () => verifyRun(run.path).status) === "intact", isSound);
    assert.equal(unlessRefused("run-v1", () => readLegacy(run.path)) !== undefined, isSound);
  });
});

Deno.test("any damage to a stored value or to the inherited history is found", async () => {
  using run = copyOfSample("run-v1");
  const legacy = readLegacy(run.path);
  for (const name of readdirSync(join(run.path, "values"))) {
    await fuzzFile(join(run.path, "values", name), 30, (text, sound) => {
      assert.equal(verifyRun(run.path).status, text === sound ? "intact" : "damaged");
      assert.deepEqual(unlessRefused(name, () => readLegacy(run.path)) ?? legacy, legacy);
    });
  }
});

Deno.test("a damaged transcript gives whole steps, and a conversation that a model accepts", async () => {
  using run = copyOfSample("run-v1");
  const ids = [...readJournal(run.path)].flatMap((entry) => entry.transcriptId ?? []);
  await fuzzFile(join(run.path, "transcripts/0.jsonl"), 400, () => {
    for (const steps of readTranscripts(run.path, ids).values()) {
      for (const step of steps) {
        assert.equal(typeof step.at, "string");
        if (step.type === "tool") assert.equal(typeof step.tool.summary, "string");
      }
      const { items } = finishedWorkIn(steps.flatMap((step) => step.type === "item" ? [step.item] : []));
      const idsOf = (isKind) => new Set(items.filter(isKind).map(({ call_id }) => call_id));
      assert.deepEqual(idsOf(isToolCall), idsOf(isToolOutput));
    }
  });
});

Deno.test("a damaged owner or successor file does not keep a run from being read", async () => {
  using run = copyOfSample("run-v1");
  writeFileSync(join(run.path, "owner.json"), JSON.stringify({ ...ownIdentity(), startedAt: "another boot" }));
  await fuzzFile(join(run.path, "owner.json"), 100, () => assert.equal(isRunning(run.path), false));
  writeFileSync(join(run.path, "successor"), `run_${crypto.randomUUID()}\n`);
  await fuzzFile(join(run.path, "successor"), 50, () => assert.equal(latestAttempt(run.path), run.path));
});
