// A program that uses the library that LIBRARY names. It writes each case's failure, or null, to the file it is given.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import process from "node:process";
import v8 from "node:v8";

const HOST_EVENTS = ["SIGINT", "SIGTERM", "SIGHUP", "exit", "beforeExit", "uncaughtException", "unhandledRejection"];
const hostState = () => ({
  listeners: HOST_EVENTS.map((name) => process.listenerCount(name)),
  streamListeners: [process.stdout, process.stderr].map((stream) => stream.listenerCount("error")),
  exitCode: process.exitCode,
  cwd: process.cwd(),
  env: { ...process.env },
  // Changes with V8's flags.
  flags: v8.cachedDataVersionTag(),
});
const before = hostState();

const { AgentError, dryRun, resume, run, standIn, UserError, validate, WorkflowError } = await import(
  process.env.LIBRARY
);

const inline = (body) => ({ script: `export const meta = { name: "test" }\n${body}` });
const upper = () => standIn((prompt) => prompt.toUpperCase());
const finish = async (options) => await (await run(options)).outcome;
const failureOf = async (options) => (await finish(options)).record?.failure;

async function eventsOf({ events }) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

/** A backend that records its prompts, and calls `onHang` instead of answering "hang". */
function recording(onHang) {
  const prompts = [];
  const backend = standIn((prompt) => {
    prompts.push(prompt);
    return prompt === "hang" && onHang ? new Promise(onHang) : prompt.toUpperCase();
  });
  return { prompts, backend };
}

const TWO_STEPS = inline(`return [await agent("one"), await agent("hang")]`);

const CASES = {
  async "validate and dryRun take the options of run, and use no backend"() {
    const { prompts, backend } = recording();
    const options = { selector: inline(`for (const word of args) await agent(word)`), args: ["a", "b"], backend };
    const { status, agentCallSites } = await validate(options);
    assert.deepEqual([status, agentCallSites, (await dryRun(options)).agentCount, prompts], ["valid", 1, 2, []]);
    const sloppy = { selector: inline(`await agent("a", { lable: "b" })`) };
    assert.equal((await validate(sloppy, { strict: true })).status, "invalid");
    await assert.rejects(validate({ selector: inline("return Date.now()") }), {
      reason: "workflow_script_nondeterministic",
    });
  },

  async "a late reader gets every event, in order"() {
    const started = await run({ selector: inline(`log("hi"); return await agent("one")`), backend: upper() });
    const { status, runId, result, summary } = await started.outcome;
    assert.deepEqual([status, runId, result, summary.partial], ["completed", started.runId, "ONE", false]);
    assert.deepEqual((await eventsOf(started)).map(({ event }) => event.replace("workflow.", "")), [
      "started",
      "log",
      "agent.started",
      "agent.completed",
      "completed",
      "summary.ready",
      "review.recommended",
    ]);
  },

  async "a reader that leaves does not stop the run"() {
    const prompts = Array.from({ length: 40 }, (_, index) => `p${index}`);
    const { events, outcome } = await run({ selector: { name: "batch" }, args: { prompts }, backend: upper() });
    for await (const _ of events) break;
    assert.deepEqual((await outcome).result, prompts.map((prompt) => prompt.toUpperCase()));
  },

  async "runs at once keep apart, and args come as from JSON"() {
    const selector = inline(`return [await agent(args.word), args.at]`);
    const runs = ["a", "b"].map((word) => finish({ selector, args: { word, at: new Date(0) }, backend: upper() }));
    const at = "1970-01-01T00:00:00.000Z";
    assert.deepEqual((await Promise.all(runs)).map(({ result }) => result), [["A", at], ["B", at]]);
  },

  async "an AbortSignal cancels, and a resume repeats only what was unfinished"() {
    const controller = new AbortController();
    const { signal } = controller;
    const first = await run({ selector: TWO_STEPS, signal, backend: recording(() => controller.abort()).backend });
    assert.equal((await first.outcome).record.failure.reason, "workflow_aborted");
    assert.deepEqual(getEventListeners(signal, "abort"), []);
    const { prompts, backend } = recording();
    const { result, summary } = await (await resume(first.runId, { backend })).outcome;
    assert.deepEqual([result, summary.reusedAgentCount, prompts], [["ONE", "HANG"], 1, ["hang"]]);
    await assert.rejects(run({ selector: TWO_STEPS, signal, backend }), { name: "AbortError" });
  },

  async "a run can be cancelled, paused, and made to skip an agent"() {
    const cancelled = await run({ selector: TWO_STEPS, backend: recording(() => cancelled.cancel()).backend });
    assert.equal((await cancelled.outcome).record.failure.error, "The run was cancelled by its caller.");

    const { prompts, backend } = recording(() => queueMicrotask(() => steered.skip("2")));
    const steered = await run({ selector: TWO_STEPS, backend });
    steered.pause();
    for await (const { event } of steered.events) if (event === "workflow.agent.queued") break;
    assert.deepEqual(prompts, []);
    steered.unpause();
    assert.equal((await steered.outcome).record.failure.reason, "workflow_agent_skipped");
  },

  async "a stand-in answers a schema with a value, which is validated"() {
    const schema =
      `{ type: "object", properties: { n: { type: "integer" }, note: { type: "string" } }, required: ["n"] }`;
    const selector = inline(`return await agent("count", { schema: ${schema}, label: "counter" })`);
    const backend = standIn((prompt, { label }) => ({ n: `${label} ${prompt}`.length }));
    assert.deepEqual((await finish({ selector, backend })).result, { n: 13 });
    const { reason } = await failureOf({ selector, backend: standIn(() => ({ n: "many" })) });
    assert.equal(reason, "workflow_structured_output_failed");
    const list = inline(`return await agent("list", { schema: { type: "array", items: { type: "string" } } })`);
    assert.deepEqual((await finish({ selector: list, backend: standIn(() => ["a"]) })).result, ["a"]);
  },

  async "an AgentError fails one agent, and any other error fails the run"() {
    const selector = inline(`return await parallel([() => agent("good"), () => agent("bad")])`);
    const throwing = (error) => standIn((prompt) => prompt === "bad" ? Promise.reject(error) : prompt);
    const { result, summary } = await finish({ selector, backend: throwing(new AgentError("terminal", "refused")) });
    assert.deepEqual([result, summary.partial, summary.failedAgents[0].error], [["good", null], true, "refused"]);
    assert.match((await failureOf({ selector, backend: throwing(new Error("my assertion")) })).error, /my assertion/);
    assert.match((await failureOf({ selector, backend: standIn(() => {}) })).error, /stand-in gave no answer/);
  },

  async "a backend of one's own is prepared, retried, counted and closed"() {
    class Backend {
      #calls = [];
      get calls() {
        return this.#calls;
      }
      prepare({ effort }) {
        this.#calls.push(`prepare ${effort}`);
        return "mine";
      }
      open({ model, capabilities }, observer) {
        const isFirst = this.#calls.push(`open ${model} ${capabilities.write}`) === 2;
        const turn = (message) => {
          if (isFirst) return Promise.reject(new AgentError("transient", "again"));
          observer.usage({ inputTokens: 5, cachedInputTokens: 0, outputTokens: 2, reasoningOutputTokens: 0 });
          return Promise.resolve(`${message}!`);
        };
        return Promise.resolve({ turn, close: () => Promise.resolve(this.#calls.push("end")) });
      }
      close() {
        this.#calls.push("close");
        return Promise.reject(new Error("stuck"));
      }
    }
    const backend = new Backend();
    const selector = inline(`return await agent("one")`);
    const started = await run({ selector, backend, retryDelayMs: 1, reasoningEffort: "low" });
    const { result, summary } = await started.outcome;
    assert.deepEqual([result, summary.tokens, summary.budgetSpent], ["one!", 7, 2]);
    assert.deepEqual(backend.calls, ["prepare low", "open mine none", "end", "open mine none", "end", "close"]);
    assert.equal((await eventsOf(started)).at(-1).message, "The backend did not close: stuck");
  },

  async "a saved workflow runs only when ask answers true"() {
    mkdirSync(".codex/workflows", { recursive: true });
    writeFileSync(".codex/workflows/test.js", inline(`return await agent("saved")`).script);
    const options = { selector: { name: "test" }, backend: upper() };
    for (const ask of [undefined, () => false, () => "no"]) {
      await assert.rejects(run({ ...options, ask }), { reason: "workflow_permission_denied" });
    }
    assert.equal((await finish({ ...options, ask: ({ workflowName }) => workflowName === "test" })).result, "SAVED");
  },

  async "bad options are refused by name, before anything is stored"() {
    const stored = () => readdirSync(`${process.env.HOME}/.ultracode-for-codex`, { recursive: true }).length;
    const count = stored();
    const cycle = {};
    cycle.self = cycle;
    for (
      const [options, message] of [
        [{ agentConcurrency: 0 }, /^agentConcurrency must be auto, unbounded or/],
        [{ agentFileWrite: true }, /^agentFileWrite must be one of disabled, enabled, workspace; got true/],
        [{ agentNetwork: "yes" }, /^agentNetwork must be disabled, enabled or hosts/],
        [{ agentMcp: ["a b"] }, /^agentMcp must be/],
        [{ budget: NaN }, /^budget must be a number of tokens/],
        [{ timeoutMs: 2 ** 31 }, /^timeoutMs must be a whole number/],
        [{ model: {} }, /^model must be/],
        [{ timeOutMs: 1 }, /no option "timeOutMs".*timeoutMs/],
        [{ script: "" }, /selector: \{ script \}/],
        [{ selector: "batch" }, /^selector must be/],
        [{ selector: { name: "batch", script: "" } }, /^selector must be/],
        [{ selector: { name: "absent" } }, /absent/],
        [{ args: cycle }, /^args must be a JSON value/],
        [{ args: () => {} }, /^args must be a JSON value/],
        [{ backend: () => "text" }, /^backend must be .*standIn/],
        [{ signal: new AbortController() }, /^signal must be an AbortSignal/],
        [{ cwd: "absent" }, /absent does not exist/],
      ]
    ) {
      for (const start of [run, validate, dryRun]) {
        const isRefusal = (error) => error instanceof UserError && message.test(error.message);
        await assert.rejects(start({ selector: TWO_STEPS, backend: upper(), ...options }), isRefusal, `${message}`);
      }
    }
    await assert.rejects(run(), /The options must be an object/);
    await assert.rejects(run({}), /selector/);
    for (const runId of ["", undefined, "run_ffffffff"]) await assert.rejects(resume(runId), WorkflowError);
    assert.equal(stored(), count);
  },

  async "a backend gets schemas in the form that it declares, and a budget that it cannot meter is named"() {
    const schema = { type: "array", items: { type: "integer" } };
    const selector = inline(`return agent("Count.", { schema: ${JSON.stringify(schema)} })`);
    const ask = async (abilities, answer) => {
      const asked = {};
      const turn = (
        message,
        outputSchema,
      ) => (Object.assign(asked, { message, outputSchema }), Promise.resolve(answer));
      const backend = { ...upper(), abilities, open: () => Promise.resolve({ turn, close: () => Promise.resolve() }) };
      const started = await run({ selector, backend, budget: 10 });
      const notices = (await eventsOf(started)).filter(({ event }) => event === "workflow.notice");
      assert.deepEqual((await started.outcome).result, [1]);
      return { ...asked, notices: notices.map(({ message }) => message) };
    };
    const { notices: [unmetered], ...asked } = await ask({ schemas: "any" }, "[1]");
    assert.deepEqual(asked, { message: "Count.", outputSchema: schema });
    assert.match(unmetered, /reports no usage, so --budget cannot be kept/);
    const plain = await ask({ schemas: "none", usage: false }, "[1]");
    assert.deepEqual([plain.outputSchema, plain.message.includes('"integer"')], [undefined, true]);
    assert.match(plain.notices[0], /spends no tokens, so --budget limits nothing/);
  },

  async "with no backend, agents run on Codex"() {
    const { runId, result } = await finish({ selector: inline(`return await agent("[[say:real]]")`) });
    assert.deepEqual([result, (await (await resume(runId)).outcome).result], ["real", "real"]);
  },

  async "a script that exhausts its memory fails alone"() {
    const { error } = await failureOf({
      selector: inline(`const all = []; for (;;) all.push(new ArrayBuffer(2 ** 27))`),
    });
    assert.match(error, /memory/);
  },

  "the process is as it was"() {
    assert.deepEqual(hostState(), before);
  },
};

const report = {};
for (const [name, check] of Object.entries(CASES)) {
  report[name] = await Promise.resolve().then(check).then(() => null, (error) => error.stack ?? String(error));
}
writeFileSync(process.argv[2], JSON.stringify(report));
