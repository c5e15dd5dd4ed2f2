import assert from "node:assert/strict";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createCodexBackend } from "../../src/backends/codex/backend.ts";
import { checkCodex } from "../../src/backends/codex/readiness.ts";
import { UserError, WorkflowError } from "../../src/base/errors.ts";
import { findCodex } from "../../src/codex/locate.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { signIn } from "../../tools/scripted-model/account.ts";
import { scratch, writeShellScript } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";
import { createRig, DIRECT_MODEL, failureOf, MODEL } from "./rig.ts";

const CHOICES = { model: undefined, effort: "low", otherModels: [], mcpServers: [] };

const refusal = (pattern: RegExp) => (error) => {
  assert.ok(error instanceof WorkflowError && error.reason === "workflow_input_invalid", error.stack);
  assert.match(error.message, pattern);
  return true;
};

Deno.test("wrong choices are refused before any spend", async () => {
  await using rig = await createRig();
  rig.configure("", '[mcp_servers.docs]\ncommand = "true"');
  await assert.rejects(rig.prepare({ model: "gpt-6.3-astro" }), refusal(/Did you mean gpt-6.3-astra\?/));
  await assert.rejects(rig.prepare({ otherModels: ["gpt5.5"] }), refusal(/Did you mean gpt-5.5\?/));
  await assert.rejects(rig.prepare({ model: DIRECT_MODEL, effort: "max" }), refusal(/one of low, medium, high, xhigh/));
  await assert.rejects(rig.prepare({ mcpServers: ["doc"] }), refusal(/"doc".*Did you mean docs\?/));
  assert.equal(await rig.prepare(), MODEL);
  const error = await failureOf(rig.open({ model: "gpt-7" }));
  assert.deepEqual([error.kind, error.message.split(".")[0]], ["terminal", 'Codex has no model "gpt-7"']);
  assert.match((await failureOf(rig.open({ cwd: join(rig.root, "gone") }))).message, /gone does not exist/);
  assert.deepEqual(rig.model.requests, []);
});

Deno.test("a run that is not signed in is refused", async () => {
  await using rig = await createRig();
  rmSync(join(rig.codexHome, "auth.json"));
  await assert.rejects(rig.prepare(), refusal(/not signed in.*codex login/));
});

Deno.test("a custom provider takes any model, and one agent's effort moves to the nearest", async () => {
  await using rig = await createRig({ account: "custom" });
  rig.configure('model = "local-coder"');
  assert.equal(await rig.prepare({ effort: "minimal", otherModels: ["another"] }), "local-coder");
  assert.match((await rig.ask("[[run:cat a.txt]]", { model: "another" })).answer, /alpha/);
  for (const [effort, used] of [["max", "xhigh"], ["none", "low"]]) {
    const { notices } = await rig.ask("hello", { model: DIRECT_MODEL, effort });
    assert.deepEqual(notices, [`The model gpt-5.5 has no reasoning effort "${effort}"; using "${used}".`]);
    assert.equal(rig.bodies.at(-1).reasoning.effort, used);
  }
});

Deno.test("a broken config.toml is named", async () => {
  await using rig = await createRig();
  rig.configure("model = ");
  await assert.rejects(rig.prepare(), refusal(/config\.toml/));
  await rig.backend.close();
  assert.deepEqual(rig.processes(), []);
});

Deno.test("a program that is no app-server is reported in its own words", async () => {
  using directory = scratch();
  const command = writeShellScript(join(directory.path, "program"), "echo 'unknown subcommand' >&2; exit 2");
  const backend = createCodexBackend({ command, cwd: directory.path, verbosity: "low", env: {} });
  await assert.rejects(backend.prepare(CHOICES, new AbortController().signal), refusal(/code 2: unknown subcommand/));
  await backend.close();
});

Deno.test("findCodex sees through npm's launcher, and says what is wrong with anything else", () => {
  using directory = scratch();
  const link = join(directory.path, "codex");
  symlinkSync(join(REPOSITORY, "node_modules/@openai/codex/bin/codex.js"), link);
  assert.equal(findCodex(link), PINNED_CODEX);
  const wrapper = writeShellScript(join(directory.path, "program"), "");
  assert.equal(findCodex(wrapper), wrapper);
  chmodSync(wrapper, 0o644);
  const cases = [
    [wrapper, /is not an executable file/],
    [directory.path, /is not an executable file/],
    [join(directory.path, "gone"), /does not exist/],
    ["no-such-codex", /is not on PATH/],
  ] as const;
  for (const [command, problem] of cases) {
    assert.throws(() => findCodex(command), (error) => {
      return error instanceof UserError && problem.test(error.message) && error.message.includes("npm install -g");
    });
  }
});

Deno.test("the readiness check reports what it found and what to do", async () => {
  await using rig = await createRig({ account: "custom" });
  const check = (options = {}) =>
    checkCodex({ command: PINNED_CODEX, effort: "low", cwd: rig.project, env: rig.env, ...options });
  assert.deepEqual(await check({ model: DIRECT_MODEL }), {
    ready: true,
    codex: { command: PINNED_CODEX, installed: true, version: "0.177.4", appServerReachable: true },
    auth: { checked: true, loggedIn: false, method: null, account: null, requiresOpenaiAuth: false },
    model: {
      catalogChecked: true,
      selected: DIRECT_MODEL,
      reasoningEffort: "low",
      reasoningEffortSupported: true,
      supportedReasoningEfforts: ["low", "medium", "high", "xhigh"],
    },
    detail: "Codex is ready to run agents on gpt-5.5.",
  });
  const notReady = async (detail: RegExp, options?) => {
    const report = await check(options);
    assert.equal(report.ready, false);
    assert.match(report.detail, detail);
    return report;
  };
  assert.equal((await notReady(/npm install/, { command: "no-such-codex" })).codex.installed, false);
  assert.equal((await notReady(/code 1/, { command: "false" })).codex.appServerReachable, false);
  assert.equal((await notReady(/no reasoning effort/, { effort: "none" })).model.reasoningEffortSupported, false);
  rig.editProvider('env_key = "UNSET_KEY"');
  await notReady(/UNSET_KEY/);
  rig.editConfig((text) => text.replace('model_provider = "scripted"', ""));
  await notReady(/codex login/);
  signIn(rig.codexHome, "key");
  assert.deepEqual((await check()).auth.method, "apiKey");
  assert.deepEqual([rig.model.requests, rig.processes()], [[], []]);
});
