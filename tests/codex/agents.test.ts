import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { createRig, DIRECT_MODEL, failureOf, MODEL } from "./rig.ts";

const ONE_RESPONSE = {
  inputTokens: 100,
  cachedInputTokens: 0,
  cacheWriteInputTokens: 0,
  outputTokens: 10,
  reasoningOutputTokens: 0,
};
const SCHEMA = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };

Deno.test("an agent answers from one small request that carries its own settings", async () => {
  await using rig = await createRig();
  rig.configure('service_tier = "fast"\nmodel_reasoning_effort = "xhigh"\ndeveloper_instructions = "USER VOICE"');
  assert.deepEqual(rig.processes(), []);
  assert.equal(await rig.prepare(), MODEL);
  const { answer, usage, activity } = await rig.ask("[[say:hello]]", { effort: "low", instructions: "TYPE VOICE" });
  assert.equal(answer, "hello");
  assert.deepEqual(usage, [ONE_RESPONSE]);
  assert.ok(activity > 0);
  const [body] = rig.bodies;
  assert.deepEqual([body.reasoning.effort, body.text.verbosity, body.service_tier], ["low", "high", undefined]);
  assert.match(JSON.stringify(body), /can write only in \$TMPDIR.*rm -f.*TYPE VOICE/);
  assert.doesNotMatch(JSON.stringify(body), /USER VOICE/);
  await rig.ask("the largest instructions", { write: "workspace", network: true });
  for (const { bytes } of rig.model.requests) assert.ok(bytes <= 18_000, `${bytes} bytes`);
  await rig.backend.close();
  assert.deepEqual(rig.processes(), []);
});

Deno.test("a later turn keeps the history and sends the schema again", async () => {
  await using rig = await createRig();
  const { session, heard } = await rig.open();
  assert.equal(await session.turn("[[once:not json]]", SCHEMA), "not json");
  assert.equal(await session.turn("repair it", SCHEMA), '{"n":1}');
  assert.deepEqual(rig.model.requests.map(({ latest }) => latest), ["[[once:not json]]", "repair it"]);
  assert.deepEqual(heard.usage, [ONE_RESPONSE, ONE_RESPONSE]);
});

Deno.test("tool calls and each response's tokens are reported, in code mode or not", async () => {
  await using rig = await createRig();
  for (const model of [MODEL, DIRECT_MODEL]) {
    const { started, finished, usage } = await rig.ask(`[[run:grep 'alpha' "a.txt"]] [[turns:2]]`, { model });
    const call = { kind: "command", summary: `grep 'alpha' "a.txt"`, ok: true, output: "alpha\n", writeRefused: false };
    assert.deepEqual(finished, started.map(({ id }) => ({ id, ...call })));
    assert.equal(finished.length, 2);
    assert.deepEqual(usage, [ONE_RESPONSE, ONE_RESPONSE, ONE_RESPONSE]);
  }
  assert.deepEqual((await rig.ask("[[run:exit 3]]")).finished.map(({ ok }) => ok), [false]);
});

Deno.test("awkward and large text crosses both ways", async () => {
  await using rig = await createRig();
  assert.equal((await rig.ask("[[say:a\u2028b \\ud800 😀 \ud83d]]")).answer, "a\u2028b \\ud800 😀 \ufffd");
  assert.equal((await rig.ask("[[big:3000000]]")).answer.length, 3_000_000);
  const error = await failureOf(rig.ask("x".repeat(1_048_577)));
  assert.equal(error.kind, "terminal");
  assert.match(error.message, /1048576 characters.*Split the prompt/);
  assert.equal(rig.model.requests.length, 2);
});

Deno.test("agents get AGENTS.md from the top of the project down, but not through a link to a secret", async () => {
  await using rig = await createRig();
  writeFiles(rig.codexHome, { "AGENTS.md": "GLOBAL RULE" });
  writeFiles(rig.project, {
    "AGENTS.md": "\ufeffTOP RULE",
    "sub/AGENTS.md": "REPLACED RULE",
    "sub/AGENTS.override.md": "SUB RULE",
    "other/AGENTS.md": "OTHER RULE",
  });
  const cwd = join(rig.project, "sub/deep");
  mkdirSync(cwd);
  symlinkSync(join(rig.codexHome, "auth.json"), join(cwd, "AGENTS.md"));
  await rig.ask("task", { cwd });
  const sent = JSON.stringify(rig.bodies[0]);
  assert.deepEqual(sent.match(/[A-Z]+ RULE|refresh_token|\ufeff/g), ["GLOBAL RULE", "TOP RULE", "SUB RULE"]);
  assert.equal(rig.model.requests[0].prompt, "task");
});
