import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { until } from "../support/scratch.ts";
import { createRig, DIRECT_MODEL, failureOf } from "./rig.ts";

const SLEEPER = /^sleep 600/;

Deno.test("each provider failure gets its kind and says what to do", async (t) => {
  const http = (status, error?) => ({ kind: "http", status, error });
  const missingModel = http(404, { code: "model_not_found", message: "no such model" });
  const resetsAt = Date.now() + 3 * 86_400_000;
  const cases = {
    "400": [http(400), "unexplained", /scripted 400/],
    "401": [http(401), "fatal", /401.*codex login/],
    "403": [http(403), "fatal", /403.*codex login/],
    "404": [http(404), "unexplained", /404/],
    "408": [http(408), "transient", /408/],
    "429": [http(429), "rate_limit", /429/],
    "500": [http(500), "transient", /temporary/],
    "503": [http(503), "transient", /503/],
    "overloaded": [http(503, { code: "server_is_overloaded" }), "transient", /./],
    "dropped": [{ kind: "drop" }, "transient", /stream disconnected/],
    "context": [http(400, { code: "context_length_exceeded", message: "long" }), "terminal", /split the work/],
    "quota": [http(429, { type: "insufficient_quota", code: "insufficient_quota" }), "fatal", /add credit/],
    "usage": [{ kind: "limit", resetsAt }, "usage_limit", /usage limit/],
    "the run's model": [missingModel, "fatal", /--model/],
    "one agent's model": [missingModel, "terminal", /for this agent/, { model: DIRECT_MODEL }],
  };
  await using rig = await createRig({ account: "custom", script: ({ prompt }) => cases[prompt]?.[0] });
  for (const [prompt, [, kind, message, agent]] of Object.entries(cases)) {
    await t.step(prompt, async () => {
      const error = await failureOf(rig.ask(prompt, agent));
      assert.equal(error.kind, kind, error.message);
      assert.match(error.message, message);
      const resetMinute = Math.floor(Math.ceil(resetsAt / 1000) / 60) * 60_000;
      assert.equal(error.retryAt, kind === "usage_limit" ? resetMinute : undefined);
    });
  }
  await t.step("a refused connection", async () => {
    rig.model.close();
    assert.equal((await failureOf(rig.ask("anyone there"))).kind, "transient");
  });
});

Deno.test("a provider key that is not set stops the run", async () => {
  await using rig = await createRig({ account: "custom" });
  rig.editProvider('env_key = "UNSET_KEY"');
  const error = await failureOf(rig.ask("hello"));
  assert.equal(error.kind, "fatal");
  assert.match(error.message, /UNSET_KEY.*set it/);
});

Deno.test("an abort rejects with its reason and ends the model request, however early it comes", async () => {
  await using rig = await createRig();
  const reason = new Error("stop");
  const bystander = await rig.open();
  await Promise.all(Array.from({ length: 12 }, async (_, index) => {
    const { session, controller } = await rig.open();
    const turn = session.turn(`[[hang]] ${index}`);
    if (index % 3 === 1) await new Promise((resolve) => setTimeout(resolve));
    if (index % 3 === 2) await until("it asks", () => rig.model.requests.some((r) => r.prompt.endsWith(` ${index}`)));
    controller.abort(reason);
    await assert.rejects(turn, reason);
    await session.close();
  }));
  await until("no request is open", () => rig.model.requests.every(({ outcome }) => outcome === "hung"));
  assert.equal(await bystander.session.turn("[[say:still here]]"), "still here");
});

Deno.test("closing a session leaves none of its commands running", async () => {
  await using rig = await createRig();
  const interrupted = await rig.open({ write: "workspace" });
  const turn = interrupted.session.turn("[[run:trap '' TERM INT; sleep 600 & setsid sleep 600 & wait]]");
  await until("the command runs", () => rig.running(SLEEPER).length === 2 && interrupted.heard.started.length);
  interrupted.controller.abort(new Error("stop"));
  await assert.rejects(turn, /stop/);
  await interrupted.session.close();
  assert.deepEqual(rig.running(SLEEPER), []);
  assert.deepEqual(readdirSync(rig.project).sort(), [".git", "a.txt"]);
  assert.equal(interrupted.heard.usage.length, 1);

  const { session, heard } = await rig.open();
  await session.turn("[[js:await tools.exec_command({ cmd: 'sleep 600', yield_time_ms: 250 })]]");
  await until("the command runs", () => rig.running(SLEEPER).length === 1);
  await session.close();
  assert.deepEqual(rig.running(SLEEPER), []);
  assert.deepEqual(heard.finished.map(({ summary, ok }) => [summary, ok]), [["sleep 600", false]]);
});

Deno.test("a killed server fails its tries as transient, and one new server takes over", async () => {
  await using rig = await createRig();
  const failures = ["[[hang]]", "[[run:sleep 600]]"].map((prompt) => failureOf(rig.ask(prompt)));
  await until("both work", () => rig.model.requests.length === 2 && rig.running(SLEEPER).length);
  process.kill(rig.running(/app-server/)[0], "SIGKILL");
  for (const { kind, message } of await Promise.all(failures)) {
    assert.deepEqual([kind, message], ["transient", "The Codex app-server got SIGKILL."]);
  }
  await until("the command is gone", () => !rig.running(SLEEPER).length);
  const results = await Promise.all([1, 2, 3].map((n) => rig.ask(`[[say:${n}]]`)));
  assert.deepEqual(results.map(({ answer }) => answer), ["1", "2", "3"]);
  assert.equal(rig.running(/app-server/).length, 1);
});

Deno.test("an observer that throws ends its own try alone", async () => {
  await using rig = await createRig();
  const { session, observer } = await rig.open();
  observer.usage = () => assert.fail("disk full");
  await assert.rejects(session.turn("hello"), /disk full/);
  assert.equal((await rig.ask("[[say:fine]]")).answer, "fine");
});

Deno.test("an agent carries on after its last tool call, finished or cut off, over several tries", async () => {
  const reasoning = (step) => ({ type: "reasoning", summary: [], encrypted_content: `thought ${step}` });
  const call = (step, cmd) => ({
    type: "custom_tool_call",
    call_id: crypto.randomUUID(),
    name: "exec",
    input: `text((await tools.exec_command(${JSON.stringify({ cmd })})).output) // step ${step}`,
  });
  let stuckAt: number | undefined;
  await using rig = await createRig({
    script({ outputs: { length: step } }) {
      if (step === 5) return { kind: "say", text: "done" };
      const cmd = step === stuckAt ? "sleep 600" : `echo ${step} >> steps`;
      return { kind: "items", items: [reasoning(step), call(step, cmd)] };
    },
  });
  writeFileSync(join(rig.project, "AGENTS.md"), "THE RULE");
  const transcript = [];
  for (stuckAt of [0, 2, 2, 4]) {
    const { session, heard, controller } = await rig.open({ write: "workspace", transcript: [...transcript] });
    const turn = session.turn("THE PROMPT");
    await until("it is stuck", () => rig.running(SLEEPER).length);
    controller.abort(new Error("stop"));
    await assert.rejects(turn, /stop/);
    await session.close();
    transcript.push(...JSON.parse(JSON.stringify(heard.items)));
  }
  stuckAt = undefined;
  assert.equal((await rig.ask("THE PROMPT", { write: "workspace", transcript })).answer, "done");
  assert.equal(readFileSync(join(rig.project, "steps"), "utf8"), "0\n1\n2\n3\n4\n");
  const told = JSON.stringify(rig.bodies.at(-1).input).match(
    /THE \w+|thought \d|step \d|cut off\. It|You were interrupted/g,
  );
  const steps = (...numbers) => numbers.flatMap((step) => [`thought ${step}`, `step ${step}`]);
  const cut = ["cut off. It", "You were interrupted"];
  assert.deepEqual(
    told,
    [
      ["THE RULE", "THE PROMPT"],
      [steps(0), cut],
      [steps(0, 1, 2), cut],
      [steps(2), cut],
      [steps(2, 3, 4), cut],
      steps(4),
    ].flat(2),
  );
});

Deno.test("the stored sample of a transcript still continues", async () => {
  await using rig = await createRig();
  const sample = readFileSync(new URL("../fixtures/formats/codex-transcript-v1.json", import.meta.url), "utf8");
  const { finished } = await rig.ask("[[run:cat a.txt]]", { transcript: JSON.parse(sample) });
  assert.match(JSON.stringify(rig.bodies.at(-1).input), /from the earlier try.*This call was cut off/);
  assert.deepEqual(finished, []);
});

Deno.test("Ctrl-C does not reach the server, and nothing outlives a killed owner", async () => {
  await using rig = await createRig();
  const owner = spawn(Deno.execPath(), ["run", "-A", "--no-check", fileURLToPath(import.meta.resolve("./owner.ts"))], {
    cwd: rig.project,
    env: rig.env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = createInterface(owner.stdout)[Symbol.asyncIterator]();
  await until("the command runs", () => rig.running(SLEEPER).length);
  const server = rig.running(/app-server/);
  process.kill(-owner.pid, "SIGINT");
  assert.equal((await lines.next()).value, "answered after Ctrl-C");
  assert.deepEqual(rig.running(/app-server/), server);
  process.kill(owner.pid, "SIGKILL");
  await once(owner, "close");
  await until("nothing is left", () => rig.processes().length === 0);
});
