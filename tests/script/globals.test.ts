import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { hashJson } from "../../src/base/hash.ts";
import type { Json } from "../../src/base/json.ts";
import type { HostCall } from "../../src/script/host.ts";
import { lintScript } from "../../src/script/lint.ts";
import { ENGINE_GLOBALS, EXTRA_GLOBALS, WORKFLOW_GLOBALS } from "../../src/script/names.ts";
import { loadSandboxes } from "../../src/script/sandbox.ts";
import { failure, load, ok, result, run, valueOf } from "./harness.ts";

const fixture = (name: string) => readFileSync(new URL(`../fixtures/scripts/${name}.js`, import.meta.url), "utf8");
const promptOf = (call: HostCall) => call.kind === "agent" ? call.prompt : "";
const answer = (call: HostCall) =>
  promptOf(call) === "bad"
    ? { error: { code: "workflow_agent_terminal", message: "no" } } as const
    : ok(promptOf(call));

Deno.test("the Agent Script skeleton runs as written", async () => {
  const ran = await run(fixture("skeleton"), {
    meta: "",
    answer: (call) =>
      ok(/^Grep/.test(promptOf(call)) ? { tests: ["a", "b"] } : /"a"/.test(promptOf(call)) ? "ok" : null),
  });
  assert.deepEqual(valueOf(ran), { fixed: 1, of: 2 });
  assert.deepEqual(ran.notes, [
    { kind: "phase", title: "Scan" },
    { kind: "phase", title: "Fix" },
    { kind: "log", message: "1/2 tests fixed" },
  ]);
});

Deno.test("the Agent Script loop runs as written", async () => {
  const answers: Json[] = ["one", { pass: false, issues: ["short"] }, "two", { pass: true, issues: [] }];
  const ran = await run(fixture("loop"), { meta: "", answer: () => ok(answers.shift()!) });
  assert.deepEqual(valueOf(ran), { draft: "two", verdict: { pass: true, issues: [] } });
  assert.deepEqual(ran.calls[2], {
    kind: "agent",
    prompt: "Revise this draft: one\nFix: short",
    options: { phase: "Round 2" },
  });
});

Deno.test("the Agent Script examples are portable and draw no warning", () => {
  for (const name of ["skeleton", "loop"]) {
    assert.equal(load(fixture(name), "").dialect, "portable");
    assert.deepEqual(lintScript(load(fixture(name), "")), []);
  }
});

Deno.test("every name that the lint accepts exists", async () => {
  const names = [...WORKFLOW_GLOBALS, ...ENGINE_GLOBALS, ...EXTRA_GLOBALS];
  assert.equal(await result(`return [${names}].length`), names.length);
});

Deno.test("calls reach the host checked, without what is unknown or unset", async () => {
  const { calls } = await run(`
    const loop = {}; loop.loop = loop
    agent("p", { label: 7, key: "a/b:1", effort: "low", model: undefined, phase: null, schema: {}, other: loop })
    workflow("child"); workflow({ scriptPath: "a.js" }, null); workspaceContext(); changeEvidence({ a: 1 })`);
  assert.deepEqual(calls, [
    {
      kind: "agent",
      prompt: "p",
      options: { label: "7", key: "a/b:1", effort: "low", schema: {}, ignored: ["other"] },
    },
    { kind: "workflow", target: { name: "child" }, args: undefined },
    { kind: "workflow", target: { scriptPath: "a.js" }, args: null },
    { kind: "workspaceContext", options: {} },
    { kind: "changeEvidence", options: { a: 1 } },
  ]);
});

Deno.test("a wrong argument is a coded error at the call, and the host hears nothing", async () => {
  const create = await loadSandboxes();
  for (
    const [call, message] of [
      ["agent()", /prompt of agent\(\) must be a string/],
      ["agent(' ')", /prompt/],
      ["agent({ prompt: 'p' })", /prompt/],
      ["agent(Promise.resolve('p'))", /is a promise. Put await/],
      ["agent('p', 'label')", /second argument/],
      ["agent('p', { key: 'a b' })", /key option/],
      ["agent('p', { key: 'k'.repeat(161) })", /key option/],
      ["agent('p', { effort: 'huge' })", /one of none, minimal/],
      ["agent('p', { isolation: true })", /"worktree"; got true/],
      ["agent('p', { schema: '{}' })", /schema option/],
      ["agent('p', { schema: () => {} })", /schema option of agent\(\) cannot be a function/],
      ["agent('p', { schema: { const: 1n } })", /JSON can carry/],
      ["agent('p', { model: 5 })", /model option/],
      ["workflow({ script: 'a', scriptPath: 'b' })", /a name, \{ scriptPath \}/],
      ["workspaceContext('query')", /must be an object/],
      ["parallel('ab')", /takes an array/],
      ["pipeline(null, (x) => x)", /takes an array/],
      ["pipeline([1], 'stage')", /Stage 1/],
      ["phase('')", /title of phase/],
      ["announcePlan({ phases: [{ title: 'A', agents: [{}] }] })", /plan.phases\[0\].agents\[0\].title/],
      ["announcePhasePlan({ title: 'A' })", /plan.agents must be an array/],
      ["setTimeout('code')", /takes a function/],
    ] as const
  ) {
    const { end, calls, notes } = await run(`\n  await ${call}`, { create });
    assert(end.status === "failed", call);
    assert.equal(end.error.reason, "workflow_input_invalid", call);
    assert.match(end.error.message, /^t.js:3:\d+: /, call);
    assert.match(end.error.message, message);
    assert.deepEqual([calls, notes], [[], []]);
  }
});

Deno.test("a failed call is a real Error with a code", async () => {
  const body = `try { await agent("bad", { key: "k" }) } catch (e) { return [e instanceof Error, e.code, String(e)] }`;
  assert.deepEqual(await result(body, { answer }), [true, "workflow_agent_terminal", "Error: no"]);
  const { reason, message } = await failure(`const p = agent("bad")\nawait agent("ok")\nawait p`, { answer });
  assert.deepEqual([reason, message], ["workflow_agent_terminal", "t.js:2:11: no"]);
});

Deno.test("parallel starts everything at once, keeps order and reports what it drops", async () => {
  const ran = await run(
    `return parallel([() => agent("a"), agent("b"), () => agent("bad"),\n() => { throw "oops" }, () => 5])`,
    { answer, reversed: true },
  );
  assert.equal(ran.startedAtOnce, 3);
  assert.deepEqual(valueOf(ran), ["a", "b", null, null, 5]);
  assert.deepEqual(ran.notes, [
    { kind: "dropped", combinator: "parallel", index: 3, message: "t.js:3:9: oops" },
    { kind: "dropped", combinator: "parallel", index: 2, code: "workflow_agent_terminal", message: "t.js:2:54: no" },
  ]);
});

Deno.test("pipeline has no barrier, passes null on, and drops only on a throw", async () => {
  const ran = await run(
    `return pipeline(["a", "bad", "c"], (p) => agent(p), (p) => p === "a" ? null : agent(p + "2"), (...all) => all)`,
    { answer, reversed: true },
  );
  assert.deepEqual(valueOf(ran), [[null, "a", 0], null, ["c2", "c", 2]]);
  assert.deepEqual(ran.calls.map(promptOf), ["a", "bad", "c", "c2"]);
  assert.deepEqual(ran.notes.map((note) => note.kind === "dropped" && [note.combinator, note.index]), [[
    "pipeline",
    1,
  ]]);
});

Deno.test("a passed cap is thrown on before the other items end", async () => {
  const refuse = (call: HostCall) =>
    promptOf(call) === "over"
      ? { code: "workflow_input_invalid", message: "spent", overLimit: true } as const
      : undefined;
  const body = `await parallel([() => pipeline([1], () => agent("over")), async () => log(await agent("paid"))])`;
  assert.deepEqual((await run(body, { refuse })).notes, []);
  const { reason, overLimit } = await failure(body, { refuse });
  assert.deepEqual([reason, overLimit], ["workflow_input_invalid", true]);
  assert.equal(await result("return (await parallel(Array(4096).fill(() => 1))).length"), 4096);
  assert.match(
    (await failure("await parallel([() => pipeline(Array(4097))])")).message,
    /4097 items; the limit is 4096/,
  );
});

Deno.test("plans, hash, budget and args", async () => {
  const ran = await run(
    `announcePlan({ mode: "m", extra: 1, phases: [{ id: 1, title: "A", agents: [{ title: "x", focus: "f" }] }] })
    announcePhasePlan({ title: "B", goal: "g", agents: [] })
    const before = budget.remaining()
    await agent("p"); await agent("p")
    let frozen; try { args.list[0].a = 2 } catch (e) { frozen = e.name }
    return [hash({ b: 1, a: [2] }), before, budget.spent(), budget.remaining(), budget, frozen]`,
    { args: { list: [{ a: 1 }] }, budgetTotal: 150 },
  );
  const budget = { total: 150, maxAgentCalls: 1000, maxParallelism: 16, agentConcurrency: 16 };
  assert.deepEqual(valueOf(ran), [hashJson({ a: [2], b: 1 }), 150, 200, 0, budget, "TypeError"]);
  assert.deepEqual(ran.notes, [
    { kind: "plan", mode: "m", phases: [{ id: "1", title: "A", agents: [{ title: "x", focus: "f" }] }] },
    { kind: "phasePlan", plan: { title: "B", goal: "g", agents: [] } },
  ]);
  assert.deepEqual(await result("return [typeof args, String(budget.remaining())]"), ["undefined", "Infinity"]);
  assert.equal(await result(""), null);
});

Deno.test("a portable script may change its args", async () => {
  const args = { files: ["b", "a"] };
  const body = "args.limit ??= 3; args.files.sort(); return args";
  assert.deepEqual(await result(body, { args }), { files: ["a", "b"], limit: 3 });
  assert.deepEqual(args, { files: ["b", "a"] });
});

Deno.test("any JSON value crosses in both directions unchanged", async () => {
  const create = await loadSandboxes();
  const hard = fc.constantFrom("\0", "\ud800", "\u2028😀", '"\\', JSON.parse('{"__proto__":{"a":1}}'));
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.jsonValue({ stringUnit: "binary" }), hard), async (drawn) => {
      const value = JSON.parse(JSON.stringify(drawn));
      const options = { create, args: value, answer: () => ok(value) };
      assert.deepEqual(await result("return [args, await agent('p')]", options), [value, value]);
    }),
    { seed: 1, numRuns: 100 },
  );
});

Deno.test("log formats anything and never throws", async () => {
  const { notes } = await run(`
    const loop = { n: 1 }; loop.self = loop
    const { proxy, revoke } = Proxy.revocable({}, {}); revoke()
    const shared = {}
    log("a", 1, null, undefined, 2n, Symbol("s"), function f() {}, new TypeError("t"))
    console.warn(loop, [shared, shared, NaN], new Map([["k", new Set([1n])]]), Object.create(null))
    console.error(proxy, { get x() { throw 1 } })
    log("x".repeat(65540))`);
  assert.deepEqual(notes.map((note) => note.kind === "log" && note.message), [
    "a 1 null undefined 2 Symbol(s) [Function f] TypeError: t",
    '{"n":1,"self":"[Circular]"} [{},{},"NaN"] [["k",["1"]]] {}',
    "[unprintable] [unprintable]",
    `${"x".repeat(65536)}… (4 more characters)`,
  ]);
});

Deno.test("timers are host calls, and an interval is a chain of them", async () => {
  const ran = await run(`
    const seen = []
    clearTimeout(setTimeout(() => seen.push("cleared"), 1e12))
    setTimeout((a, b) => seen.push(a + b), "soon", "x", "y")
    await new Promise((resolve) => {
      const timer = setInterval(() => { if (seen.push("tick") === 3) resolve(clearInterval(timer)) }, "20")
    })
    return seen`);
  assert.deepEqual(valueOf(ran), ["xy", "tick", "tick"]);
  assert.deepEqual(ran.calls.map((call) => call.kind === "timer" && call.delayMs), [2 ** 31 - 1, 0, 20, 20]);
});
