import process from "node:process";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
// An agent's work is neither lost nor repeated, and nothing but a whole answer passes for one.
import { HOSTED_FAILURES } from "../../tools/scripted-model/hosted-failures.ts";
import { commitFiles, until, writeShellScript } from "../support/scratch.ts";
import { join } from "node:path";
import { existsSync, readFileSync, statSync } from "node:fs";
import { argumentsOf, createWorld, jsonLines, NO_CODEX_RETRIES, portable } from "../support/world.ts";
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const WRITE = ["--agent-file-write", "workspace"];
const TASK = ["--script", portable(`return [await agent("THE TASK")]`), ...WRITE];

const message = (text, more = {}) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
  ...more,
});
const items = (...list) => ({ kind: "items", items: list });
const step = (n) => ({
  type: "custom_tool_call",
  call_id: crypto.randomUUID(),
  name: "exec",
  input: `text((await tools.exec_command({"cmd":"echo ${n} >> log; seq 4000; echo did step ${n}"})).output)`,
});

/** As a model would, it goes on from the last step that its input shows, be it in full or in a summary. */
function nextStep({ body }) {
  return Math.max(0, ...[...JSON.stringify(body.input).matchAll(/did step (\d+)/g)].map(([, n]) => Number(n))) + 1;
}

async function quickWorld(options) {
  const world = await createWorld(options);
  world.writeSettings({ workflow: { retryDelayMs: 2 } });
  const appServer = () => world.processes().find((pid) => argumentsOf(pid).includes(" app-server"));
  return Object.assign(world, {
    appServer,
    log: () => readFileSync(join(world.project, "log"), "utf8").trim().split("\n").join(" "),
    resume: (run, ...flags) => world.run("--resume-from-run-id", run.runId, ...WRITE, ...flags),
    async killWhen(what, condition, ...args) {
      const run = world.startRun(...args);
      await until(what, () => condition(run.output));
      await world.killAll();
      return run.done;
    },
  });
}

for (const account of ["chatgpt", "custom"] as const) {
  Deno.test(`after a compaction, a 429, a dead server and a kill each go on from what fits (${account})`, async () => {
    const [WINDOW, LAST] = [190_000, 20];
    const faults = { 12: HOSTED_FAILURES.rateLimit, 13: { kind: "hang" }, 14: { kind: "hang" } };
    let compactions = 0;
    const opening = [];
    await using world = await quickWorld({
      account,
      script(request) {
        const { body: { input }, latest } = request;
        const [n, size] = [nextStep(request), JSON.stringify(input).length];
        if (input.at(-1).type === "compaction_trigger" || latest.includes("COMPACTION")) {
          compactions++;
          const summary = `OWN SUMMARY: did step ${n - 1}`;
          return items(account === "custom" ? message(summary) : { type: "compaction", encrypted_content: summary });
        }
        if (size > WINDOW + 30_000) return { kind: "failed", code: "context_length_exceeded", message: "Too long." };
        if (input.at(-1).role === "user" && latest.startsWith("You were interrupted")) {
          opening.push(JSON.stringify(input));
        }
        const fault = faults[n];
        delete faults[n];
        return fault ??
          (n > LAST
            ? { kind: "say", text: "done" }
            : { ...items(step(n)), inputTokens: size > WINDOW - 30_000 ? 270_000 : 100 });
      },
    });
    if (account === "custom") world.editProvider(NO_CODEX_RETRIES);
    const run = world.startRun(...TASK);
    await until("it hangs at step 13", () => !faults[13]);
    assert.equal(compactions, 1);
    process.kill(world.appServer(), "SIGKILL");
    await until("it hangs at step 14", () => !faults[14]);
    await world.killAll();
    assert.deepEqual((await world.resume(await run.done)).json, ["done"]);
    assert.equal(world.log(), Array.from({ length: LAST }, (_, n) => n + 1).join(" "));
    assert.deepEqual(world.model.requests.filter(({ outcome }) => outcome === "failed"), []);
    assert.equal(opening.length, 2);
    for (const sent of opening) {
      assert.match(
        sent,
        /THE TASK.*account of it.*1\. You called.*echo 1 >> log.*did step 1\b.*custom_tool_call_output/,
      );
      assert.equal(sent.includes("OWN SUMMARY"), account === "custom");
    }
  });
}

Deno.test("refused inheritance is offered without its encrypted parts, then as an account, and only then dropped", async (t) => {
  const tooLong = { kind: "failed", code: "context_length_exceeded", message: "Too long." };
  const cases = {
    "another account's reasoning": [/OLD THOUGHT/, HOSTED_FAILURES.foreignReasoning, "1 2 3", 1],
    "the same, with no known code": [/OLD THOUGHT/, HOSTED_FAILURES.unknown, "1 2 3", 1],
    "a history that does not fit": [/"exec","input":"[^}]*echo 1 /, tooLong, "1 2 3", 1],
    "any trace of the earlier work": [/You were interrupted/, HOSTED_FAILURES.unknown, "1 2 1 2 3", 3],
  };
  for (const [name, [refused, refusal, log, refusals]] of Object.entries(cases)) {
    await t.step(name, async () => {
      let [stage, count] = ["first", 0];
      await using world = await quickWorld({
        script(request) {
          const n = nextStep(request);
          if (stage === "down") return HOSTED_FAILURES.unknown;
          if (stage === "first" && n === 3) return HOSTED_FAILURES.outputLimit;
          if (stage === "last" && refused.test(JSON.stringify(request.body.input))) return (count++, refusal);
          const thought = {
            type: "reasoning",
            summary: [],
            encrypted_content: stage === "first" ? "OLD THOUGHT" : "new",
          };
          return n > 3 ? { kind: "say", text: "done" } : items(thought, step(n));
        },
      });
      const first = await world.run(...TASK);
      assert.deepEqual([first.json, world.log()], [[null], "1 2"]);
      // While everything is refused, even a fresh start is, and that must cost none of the work.
      stage = "down";
      assert.equal((await world.resume(first)).code, 1);
      stage = "last";
      assert.deepEqual([(await world.resume(first)).json, world.log(), count], [["done"], log, refusals]);
    });
  }
});

Deno.test("a late failure keeps a clean worktree, so that the resume has the finished tool calls", async () => {
  let isCut = true;
  await using world = await quickWorld({
    script: ({ outputs }) => isCut && outputs.length ? HOSTED_FAILURES.outputLimit : undefined,
  });
  commitFiles(world.project, {});
  const first = await world.run(
    "--script",
    portable(`return [await agent("[[run:true]] [[say:whole]]", { isolation: "worktree" })]`),
    ...WRITE,
  );
  isCut = false;
  const resumed = await world.resume(first);
  assert.deepEqual([first.json, resumed.json, resumed.named("workflow.agent.completed")[0].toolCalls], [[null], [
    "whole",
  ], 0]);
});

for (const options of ["{}", `{ isolation: "worktree" }`]) {
  Deno.test(`an answer outlives a teardown that never ends, for an agent with ${options}`, async () => {
    await using world = await quickWorld();
    commitFiles(world.project, {});
    // Codex never hears that the agent's commands are to end.
    const deaf = writeShellScript(
      join(world.root, "deaf"),
      `sed -u '/backgroundTerminals/{w ${world.root}/heard\nd}' | "${PINNED_CODEX}" "$@"`,
    );
    const script = portable(`return [await agent("[[run:true]] [[say:paid for]]", ${options})]`);
    const isTearingDown = () => existsSync(join(world.root, "heard")) && statSync(join(world.root, "heard")).size;
    const first = await world.killWhen(
      "the teardown has begun",
      isTearingDown,
      "--script",
      script,
      ...WRITE,
      "--command",
      deaf,
    );
    assert.deepEqual([(await world.resume(first)).json, world.model.requests.length], [["paid for"], 2]);
  });
}

Deno.test("a final answer counts whatever fails to follow it: the rest of the stream, the server, or we ourselves", async () => {
  await using world = await quickWorld({
    script: () => ({ kind: "hang", items: [message("paid for", { phase: "final_answer" })] }),
  });
  const isStored = ({ stderr }) => {
    const file = join(
      jsonLines(stderr).find(({ runDirectory }) => runDirectory)?.runDirectory ?? "",
      "transcripts/0.jsonl",
    );
    return existsSync(file) && readFileSync(file, "utf8").includes('"answered"');
  };
  assert.deepEqual((await world.run(...TASK, "--stall-timeout-ms", "3000")).json, ["paid for"]);
  const run = world.startRun(...TASK);
  await until("the answer is stored", () => isStored(run.output));
  process.kill(world.appServer(), "SIGKILL");
  assert.deepEqual((await run.done).json, ["paid for"]);
  assert.deepEqual((await world.resume(await world.killWhen("the answer is stored", isStored, ...TASK))).json, [
    "paid for",
  ]);
  assert.equal(world.model.requests.length, 3);
});

Deno.test("an answer that needs a repair is not bought again after a kill", async () => {
  let isStuck = true;
  await using world = await quickWorld({
    script: ({ prompt, latest }) =>
      latest === prompt ? { kind: "say", text: "FIRST DRAFT" } : isStuck ? { kind: "hang" } : undefined,
  });
  const script = portable(`return agent("count", { schema: { const: 7 } })`);
  const first = await world.killWhen(
    "a repair is asked for",
    () => world.model.requests.length === 2,
    "--script",
    script,
    ...WRITE,
  );
  isStuck = false;
  assert.equal((await world.resume(first)).json, 7);
  assert.deepEqual(world.model.requests.map(({ latest }) => latest.slice(0, 5)), ["count", "Your ", "Your "]);
});

Deno.test("a pause of our process is no stall", async () => {
  await using world = await quickWorld({
    script({ outputs }) {
      if (outputs.length) return;
      process.kill(run.pid, "SIGSTOP");
      // Longer than the stall timeout, and the agent does all its work meanwhile.
      void sleep(3500).then(() => until("it has answered", () => world.model.requests[1]?.outcome)).then(() =>
        process.kill(run.pid, "SIGCONT")
      );
    },
  });
  const run = world.startRun(
    "--script",
    portable(`return agent("[[run:echo 1 >> log]] [[say:done]]")`),
    ...WRITE,
    "--stall-timeout-ms",
    "3000",
  );
  const { json, events } = await run.done;
  assert.deepEqual([json, world.log(), events.filter(({ event }) => event.endsWith("retrying"))], ["done", "1", []]);
});

Deno.test("a dev server does not stop the stall clock, survives the retry, and ends with its agent", async () => {
  const serve = { kind: "js", code: `text(await tools.exec_command({ cmd: "sleep 600", yield_time_ms: 250 }))` };
  const sleepers = () => world.processes().filter((pid) => argumentsOf(pid).startsWith("sleep 600")).length;
  await using world = await quickWorld({
    script: ({ attempt }) => [serve, { kind: "hang" }][attempt - 1] ?? { kind: "say", text: `${sleepers()} running` },
  });
  const run = await world.run(...TASK, "--stall-timeout-ms", "3000");
  assert.deepEqual([run.json, sleepers(), run.named("workflow.agent.completed")[0].toolCalls], [["1 running"], 0, 1]);
  assert.match(run.named("workflow.agent.retrying")[0].error, /silent for 3000 ms/);
  assert.match(world.model.requests.at(-1).latest, /only a lost connection/);
});

Deno.test("a resume by an earlier id has the script, args, model and budget of the newest attempt", async () => {
  await using world = await quickWorld();
  const script = (word) => portable(`return [await agent("[[say:${word}]]" + args), budget.total]`);
  const first = await world.run("--script", script("old"), "--args", "1", "--budget", "100");
  const edit = ["--script", script("new"), "--args", "2", "--budget", "900", "--model", "gpt-5.5"];
  await world.run("--resume-from-run-id", first.runId, ...edit);
  const last = await world.run("--resume-from-run-id", first.runId);
  assert.deepEqual([last.json, world.model.requests.length], [["new", 900], 2]);
});

Deno.test("only a whole final message is an answer", async () => {
  const call = (name, parameters) => ({ type: "function_call", call_id: "c", name, arguments: parameters });
  const reminded = {
    progress: { ...items(), sideMessages: ['{"n":0}'] },
    async: items(call("send_message_to_user_async", '{"message":"psst"}')),
    preamble: items(message("I will look"), call("wait", '{"cell_id":"1"}')),
    empty: { kind: "say", text: "" },
    blank: { kind: "say", text: " \n\u200b" },
  };
  const answered = {
    both: { kind: "say", text: "real", sideMessages: ['{"n":0}'] },
    trailed: items(message("real"), message("")),
    dropped: { kind: "drop", items: [message("real")] },
  };
  const failed = {
    cut: HOSTED_FAILURES.outputLimit,
    filtered: { kind: "incomplete", reason: "content_filter", text: "The first half of" },
    unmarked: { kind: "incomplete", reason: "max_output_tokens", items: [message("half", { phase: "final_answer" })] },
    mute: items(),
  };
  const first = { ...reminded, ...answered, ...failed };
  await using world = await quickWorld({
    script({ prompt, latest, attempt }) {
      if (prompt === "mute") return { kind: "say", text: "\n" };
      return attempt === 1
        ? first[prompt]
        : latest.includes("without a final")
        ? { kind: "say", text: "reminded" }
        : items();
    },
  });
  const run = await world.run(
    "--script",
    portable(`return parallel(args.map((name) => agent(name)))`),
    "--args",
    JSON.stringify(Object.keys(first)),
  );
  const expected = [[reminded, "reminded"], [answered, "real"], [failed, null]].flatMap(([group, value]) =>
    Object.keys(group).map(() => value)
  );
  assert.deepEqual(run.json, expected);
  assert.equal(
    run.named("workflow.agent.failed").find(({ label }) => label === "mute").error,
    "The agent gave no final message, even when reminded.",
  );
  // What was cut short is no answer on a resume either.
  assert.deepEqual((await world.run("--resume-from-run-id", run.runId)).json.slice(-4), [
    "reminded",
    "reminded",
    "reminded",
    null,
  ]);
});
