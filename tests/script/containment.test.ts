import assert from "node:assert/strict";
import { WorkflowError } from "../../src/base/errors.ts";
import { MAX_VALUE_BYTES } from "../../src/script/host.ts";
import { loadSandboxes } from "../../src/script/sandbox.ts";
import { failure, load, ok, result, run } from "./harness.ts";

const INPUT = { args: undefined, budgetTotal: null, agentConcurrency: null };
const QUIET = { call: () => undefined, clearTimer() {}, note() {}, spent: () => 0 };
const failing = () => ({ error: { code: "workflow_agent_failed", message: "no" } }) as const;

Deno.test("no function that a script can reach compiles code, and no object is the global one", async () => {
  const body = `
    const roots = [agent, parallel, console, budget, args, URL, Intl, TextDecoder, setTimeout, arguments, agent("p"),
      await agent("p"), await agent("").catch((e) => e), new URL("a:b"), Object, Reflect, Date, Math, Error, Promise,
      function* () {}, async () => {}, async function* () {}, [].values(), new Intl.Collator()]
    const seen = new Set(roots), compilers = new Set()
    for (const value of seen) {
      if (Object(value) !== value) continue
      if (Object.hasOwn(value, "parseInt") && Object.hasOwn(value, "Array")) return "reached the global object"
      seen.add(Object.getPrototypeOf(value))
      for (const key of Reflect.ownKeys(value)) {
        const property = Object.getOwnPropertyDescriptor(value, key)
        seen.add(property.value).add(property.get).add(property.set)
      }
      if (typeof value === "function" && /^(eval|\\w*Function)$/.test(value.name)) compilers.add(value)
    }
    const outcomes = [...compilers].map((compile) => { try { compile("return 1") } catch (e) { return e.code } })
    return [seen.size > 300, outcomes, typeof this, (function () { return typeof this })()]`;
  const refused = Array(4).fill("workflow_script_nondeterministic");
  assert.deepEqual(await result(body, { args: {}, answer: () => ok({}) }), [true, refused, "undefined", "undefined"]);
});

Deno.test("bans that the loader cannot see fail at run time", async () => {
  for (
    const body of [
      "const D = Date; D.now()",
      "const D = Date; D()",
      "new Date(...[])",
      "new (new Date(0).constructor)()",
      "new (class extends Date {})()",
      "Reflect.construct(Date, [])",
      "Math['ran' + 'dom']()",
      "agent.constructor('return process')()",
      "new Intl.DateTimeFormat().format()",
    ]
  ) {
    const { reason, message } = await failure(body);
    assert.equal(reason, "workflow_script_nondeterministic", body);
    assert.match(message, /^t.js:2:\d+: .* is not allowed/);
  }
  const leaks = ["performance", "WeakRef", "FinalizationRegistry", "SharedArrayBuffer", "Atomics", "WebAssembly"];
  for (const name of [...leaks, "Error.prepareStackTrace"]) {
    assert.equal(await result(`return typeof ${name}`), "undefined");
  }
  assert.match((await failure("typeof process; process.exit()")).message, /process is not defined/);
});

Deno.test("the globals work after a script has overwritten the built-ins", async () => {
  const ran = await run(
    `const broken = () => { throw "tampered" }
    for (const owner of [Array.prototype, WeakSet.prototype, Map.prototype, JSON, Reflect, Object]) {
      for (const name of ["map", "push", "forEach", "add", "has", "parse", "stringify", "apply", "create"]) owner[name] = broken
    }
    Array.prototype[Symbol.iterator] = Object.getPrototypeOf(broken).call = Promise.all = broken
    Promise = Error = String = undefined
    const results = await parallel([() => agent("a", { label: "l" }), broken])
    log(results[0])
    return results`,
  );
  assert.deepEqual(ran.end, { status: "returned", json: '["a",null]' });
  assert.deepEqual(ran.notes.map((note) => note.kind), ["dropped", "log"]);
  assert.match(
    (await failure(`Object.prototype.toJSON = () => 1; throw new Error("still told")`)).message,
    /still told/,
  );
});

Deno.test("an error names its place in the script as written", async () => {
  for (
    const [body, message, errorName] of [
      [`await agent("é😀"); await 1; throw new Error("boom")`, /^t.js:2:40: boom$/, "Error"],
      [`const r = null\nfunction f() {\n  return r.x\n}\nf()`, /^t.js:4:10: TypeError: .*'x' of null/, "TypeError"],
      [`const r = null\nconst o = {\n  a: log(),\n  b: \`\${r.x}\`,\n}`, /^t.js:5:\d+: TypeError/, "TypeError"],
      [`log(1)\n\nconst { a } = await workflow("w")`, /^t.js:4:\d+: TypeError/, "TypeError"],
      [`log(1)\n\nif (nope) log(2)`, /^t.js:4:1: ReferenceError: nope is not defined/, "ReferenceError"],
      [`function f() {\n  throw { why: 1 }\n}\nawait f()`, /^t.js:3:3: \{"why":1\}$/, undefined],
      [`\nawait Promise.reject(null)`, /^t.js:3:1: null$/, undefined],
      [`function f() { f() }\nf()`, /^t.js:2:\d+: RangeError: Maximum call stack/, "RangeError"],
      [`const a = {}; a.a = a\nreturn a`, /^t.js:3:1: The result cannot be written as JSON: .*circular/, "TypeError"],
      [`return 1n`, /^t.js:2:1: The result cannot be written as JSON/, "TypeError"],
      [`await agent("p")\nawait new Promise(() => {})`, /^t.js:3:1: .*can never settle/, undefined],
    ] as const
  ) {
    const failed = await failure(body);
    assert.match(failed.message, message);
    assert.deepEqual([failed.reason, failed.errorName], ["workflow_failed", errorName]);
  }
  const meta = "export const meta = { name: 'n' }; ";
  assert.match((await failure("throw new Error('x')", { meta })).message, /^t.js:1:46: x/);
});

Deno.test("the loader's probes change nothing that a script computes", async () => {
  const body = `const $probes = 1, out = []
    async function twice(x) { return x * 2 }
    outer: for (let i = 0; i < 3; i++) while (true) { out.push(i); continue outer }
    if (!out) for (;;); else do out.push("do"); while (false)
    for (let i = 0; i < 1; i++) out.push(await twice(await twice(1)))
    const box = { n: 0, get() { return this.n } }
    box.n++
    ;[box.n] = [box.get() + new Map([[1, 1]]).size + typeof box.none?.x]
    for (box.k of [1]) switch (box.k) { case 1: if (delete box.k) out.push(box.n, "k" in box) }
    try { throw(1, 2) } catch (e) { out.push(e) }
    out.push(...await Promise.all([3].map(async function (x, i) { return x + i + this.n }, { n: 1 })))
    return(0, await(async()=>[$probes, out])())`;
  assert.deepEqual(await result(body), [1, [0, 1, 2, "do", 4, "2undefined", false, 2, 4]]);
});

Deno.test("a failure that nobody waits for is not lost", async () => {
  for (
    const body of [
      `agent("p")`,
      `agent("p").then(log)`,
      `Promise.all([agent("p")])`,
      `parallel(1)`,
      `async function main() { await agent("p") }\nmain()`,
      `;[1].forEach(async () => { null.x })`,
      `await new Promise((resolve) => agent("p").then(resolve))`,
    ]
  ) {
    const { reason, message } = await failure(body, { answer: failing });
    assert.equal(reason, "workflow_promise_rejected", body);
    assert.match(message, /^t.js:2:\d+: A promise was rejected/);
  }
  for (
    const body of [
      `const late = agent("a"); await agent("b").catch(() => {}); try { await late } catch {}`,
      `await Promise.allSettled([agent("a")]); await Promise.race([1, agent("b")])`,
      `const f = async () => agent("a"); try { for await (const _ of [f()]); } catch {}`,
    ]
  ) assert.equal(await result(body, { answer: failing }), null);
});

Deno.test("a callback that throws ends the script, whatever catches", async () => {
  for (const start of ["setTimeout(", "setInterval(", "queueMicrotask(", "setTimeout(async "]) {
    const { reason, message } = await failure(
      `try { ${start}() => { throw new Error("late") }); await agent("p") } catch {}`,
    );
    assert.equal(reason, "workflow_timer_callback_failed");
    assert.match(message, /^t.js:2:\d+: A \w+\(\) callback threw: late/);
  }
});

Deno.test("endless computing is stopped", async () => {
  for (
    const body of [
      "while (true) {}",
      "for (;;) try { for (;;); } catch {} finally { continue }",
      "for (;;) new Promise(() => { for (;;); })",
      "await parallel([async () => { for (;;) await 0 }])",
      "const spin = () => Promise.resolve().then(spin); await spin()",
      "/(a+)+$/.test('a'.repeat(64) + 'b')",
    ]
  ) {
    const { message } = await failure(`await agent("p");\n${body}`, { limits: { maxComputeMs: 500 } });
    assert.match(message, /^t.js:3:\d+: The script computed for more than 0.5 s/, body);
  }
  const inBuiltIn = "await agent('p'); [].includes.call({ length: 2 ** 53 - 1 }, 1)";
  assert.match((await failure(inBuiltIn, { limits: { maxComputeMs: 100 } })).message, /^t.js.* computed for more than/);
});

Deno.test("runaway allocation is stopped, even when it is caught", async () => {
  for (
    const body of [
      "const all = []; for (;;) try { all.push({ a: [1] }) } catch {}",
      "let text = 'x'; for (;;) text = [text, text].join()",
      "try { new ArrayBuffer(2 ** 30) } catch {} return 'fine'",
    ]
  ) {
    const { message } = await failure(body, { limits: { maxMemoryBytes: 32 * 2 ** 20 } });
    assert.match(message, /^t.js.*: The script ran out of memory; the limit is 32 MiB/, body);
  }
  const answer = () => ok("x".repeat(40 * 2 ** 20));
  const { message } = await failure("await agent('p')", { answer, limits: { maxMemoryBytes: 32 * 2 ** 20 } });
  assert.match(message, /out of memory/);
});

Deno.test("a value that is too deep or too large is a failure of the script", async () => {
  assert.match((await failure("let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a")).message, /stack/);
  const tooLarge = await failure(`return "x".repeat(${MAX_VALUE_BYTES - 1})`);
  assert.match(tooLarge.message, /^t.js:2:1: The result has 67108865 bytes of JSON; the limit is 64 MiB/);
  const answer = () => ok("é".repeat(MAX_VALUE_BYTES / 2));
  assert.match((await failure("await agent('p')", { answer })).message, /^t.js:2:7: The answer has 67108866 bytes/);
});

Deno.test("sandboxes of one run share no state, and give their memory back", async () => {
  const create = await loadSandboxes({ maxMemoryBytes: 16 * 2 ** 20 });
  const parent = create(load("Array.prototype.mine = 1; return [await workflow('c'), [].theirs]"), INPUT, QUIET);
  assert.equal(parent.start().status, "waiting");
  const hold = "Array.prototype.theirs = new ArrayBuffer(2 ** 20); new URL('a:b');";
  for (let round = 0; round < 30; round++) {
    assert.equal(await result(`${hold} return typeof [].mine`, { create }), "undefined");
    await failure(`${hold} agent("left"); setTimeout(log); function f() { f() } f()`, { create });
  }
  assert.deepEqual(parent.settle(1, ok(2)), { status: "returned", json: "[2,null]" });
});

Deno.test("a limit or a fault of the host fails every sandbox of the run, past any catch", async () => {
  const create = await loadSandboxes();
  const parent = create(load("try { await workflow('c') } catch {}"), INPUT, QUIET);
  parent.start();
  const error = new WorkflowError("workflow_journal_write_failed", "disk full");
  const child = create(load("try { log(1) } catch {}"), INPUT, {
    ...QUIET,
    note() {
      throw error;
    },
  });
  assert.deepEqual(child.start(), { status: "failed", error });
  child.dispose();
  assert.deepEqual(parent.settle(1, ok(null)), { status: "failed", error });
});
