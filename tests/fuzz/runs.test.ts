import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isToolCall, isToolOutput } from "../../src/backends/codex/items.ts";
import { finishedWorkIn } from "../../src/backends/codex/transcript.ts";
import { ownIdentity } from "../../src/base/process-identity.ts";
import { isRunning, lineageOf } from "../../src/journal/attempts.ts";
import { readEntries } from "../../src/journal/log.ts";
import { readRun } from "../../src/journal/reader.ts";
import { readTranscripts } from "../../src/journal/transcripts.ts";
import { verifyRun } from "../../src/journal/verify.ts";
import { readStanding } from "../../src/run/summary.ts";
import { createWorld, portable } from "../support/world.ts";
import { copyOfSample, fuzzFile, unlessRefused } from "./damage.ts";

/** A small run of today's version, resumed once. */
async function freshRun() {
  const world = await createWorld();
  const script = portable(
    `log("a"); await agent("[[big:17000]]"); await new Promise((r) => setTimeout(r, 1)); await agent("[[http:400x1]]")\nreturn 1`,
  );
  const { runId } = await world.run("--script", script);
  const { events: [{ runDirectory: path }] } = await world.run("--resume-from-run-id", runId);
  return { path, [Symbol.asyncDispose]: () => world[Symbol.asyncDispose]() };
}

function entriesIn(directory: string) {
  return [...readEntries(join(directory, "journal.jsonl"))];
}

Deno.test("a damaged journal is refused, or gives a prefix of what was written", async () => {
  using old = copyOfSample("run-v1");
  await using fresh = await freshRun();
  for (const { path } of [old, fresh]) {
    const written = entriesIn(path);
    await fuzzFile(join(path, "journal.jsonl"), 200, (text) => {
      const entries = unlessRefused(path, () => entriesIn(path));
      if (entries) assert.deepEqual(entries, written.slice(0, text.split("\n").length - 1));
      const isSound = Boolean(entries?.length);
      assert.equal(unlessRefused(basename(path), () => verifyRun(path).status) === "intact", isSound);
      assert.equal(unlessRefused(basename(path), () => readRun(path)) !== undefined, isSound);
    });
  }
});

Deno.test("any damage to a stored value or to the inherited history is found", async () => {
  using run = copyOfSample("run-v1");
  const { steps } = readRun(run.path);
  for (const name of readdirSync(join(run.path, "values"))) {
    await fuzzFile(join(run.path, "values", name), 30, (text, sound) => {
      assert.equal(verifyRun(run.path).status, text === sound ? "intact" : "damaged");
      assert.deepEqual(unlessRefused(name, () => readRun(run.path).steps) ?? steps, steps);
    });
  }
});

Deno.test("a damaged summary changes no status, and a changed transcript line is left out", async () => {
  await using run = await freshRun();
  const asStored = () => JSON.parse(JSON.stringify(readStanding(run.path)));
  const sound = asStored();
  await fuzzFile(join(run.path, "summary.json"), 100, () => assert.deepEqual(asStored(), sound));

  const [state, file] = [readRun(run.path), join(run.path, "transcripts/1.jsonl")];
  const lines = () => readTranscripts(state, ["0/agent_2"]).get("0/agent_2");
  const written = lines();
  await fuzzFile(file, 100, (text) => {
    const isUnsealed = text.split("\n").some((line) => line && !line.includes('"entryHash"'));
    if (!isUnsealed) { for (const line of lines()) assert.ok(written.some((one) => isDeepStrictEqual(one, line))); }
  });
});

Deno.test("a damaged transcript gives whole steps, and a conversation that a model accepts", async () => {
  using run = copyOfSample("run-v1");
  const ids = entriesIn(run.path).flatMap(({ fields }) => fields.transcriptId ?? []);
  await fuzzFile(join(run.path, "transcripts/0.jsonl"), 400, () => {
    for (const steps of readTranscripts({ directories: [run.path] }, ids).values()) {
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
  await fuzzFile(join(run.path, "successor"), 50, () => assert.equal(lineageOf(run.path, "run-v1").newest, run.path));
});
