import assert from "node:assert/strict";
import { loadScript } from "../../src/script/load.ts";
import { MAX_SCRIPT_BYTES } from "../../src/script/script.ts";
import { load, META, refusal, result } from "./harness.ts";

Deno.test("a script loads however it was saved, with one hash", async () => {
  const meta =
    "// note\n/* more */ export const meta = {\n  name: `n`, extra: [-1, null], 'phases': [{ title: 'A' }]\n}\n";
  const body = "const text = `a\nb`\nreturn [meta.name, meta.extra, text]\n";
  const clean = load(body, meta);
  assert.deepEqual(clean.meta, { name: "n", phases: [{ title: "A" }] });
  for (const save of [(s: string) => s.replaceAll("\n", "\r\n"), (s: string) => s.replaceAll("\n", "\r")]) {
    assert.equal(load(save(body), "\ufeff" + save(meta)).hash, clean.hash);
    assert.deepEqual(await result(save(body), { meta: "\ufeff" + save(meta) }), ["n", [-1, null], "a\nb"]);
  }
  assert.notEqual(load(body + " ", meta).hash, clean.hash);
  assert.equal(await result("return 1 // end", { meta: "#!/usr/bin/env node\n" + META }), 1);
});

Deno.test("meta needs no semicolon, even before a line that opens with a bracket", async () => {
  const meta = "export const meta = { name: 'n' } // note\n";
  assert.equal(await result("[1].forEach(log)\nreturn meta.name", { meta }), "n");
  assert.equal(await result("(() => log(1))()\nreturn meta.name", { meta }), "n");
});

Deno.test("a bad meta is refused at its place", () => {
  for (
    const [source, message] of [
      ["", /^t.js:1:1: A script must start with export const meta/],
      ["\nconst a = 1\nexport const meta = { name: 'n' }", /^t.js:2:1: A script must start/],
      ["export let meta = { name: 'n' }", /must start/],
      ["export const meta = { name: x }", /^t.js:1:29: meta must be a pure literal/],
      ["export const meta = { name: `${1}` }", /:1:29: meta must be a pure/],
      ["export const meta = { ...{ name: 'n' } }", /:1:23: meta must be a pure/],
      ["export const meta = { ['name']: 'n' }", /:1:23: meta must be a pure/],
      ["export const meta = { get name() { return 'n' } }", /meta must be a pure/],
      ["export const meta = { name: 'n' }.name", /meta must be a pure/],
      ["export const meta = []", /meta must be an object/],
      ["export const meta = { name: ' ' }", /:1:29: meta.name must be a string/],
      ["export const meta = { name: 'n', description: 1 }", /:1:47: meta.description must be a string/],
      ["export const meta = { name: 'n', phases: 'A' }", /meta.phases must be an array/],
      ["export const meta = { name: 'n', phases: [{ title: 'A' }, {}] }", /:1:59: meta.phases\[1\].title must be/],
      ["export const meta = { name: 'n', dialect: 'other' }", /meta.dialect must be/],
    ] as const
  ) {
    assert.match(refusal(source).message, message);
    assert.equal(refusal(source).reason, "workflow_meta_invalid");
  }
});

const BANNED = [
  "Date.now()",
  "Date['now']()",
  "Date?.now()",
  "Date()",
  "Date(0)",
  "new Date()",
  "new Date",
  "Math.random()",
  "Math[`random`]",
  "eval('1')",
  "Function('')",
  "import('node:fs')",
  "import.meta",
  "require('fs')",
  "process.env",
  "globalThis.x",
];

Deno.test("each banned construct is refused at its place, with the reason", () => {
  for (const construct of BANNED) {
    const error = refusal(`${META}function f() {\n  return ${construct}\n}`);
    assert.equal(error.reason, "workflow_script_nondeterministic");
    assert.match(error.message, /^t.js:3:10: .+ is not allowed in a workflow script: .+\. \w+/, construct);
  }
  assert.match(refusal(`import fs from "fs"\n${META}`).message, /^t.js:1:1: import is not allowed/);
  assert.match(refusal(`${META}const { random } = Math`).message, /^t.js:2:9: Math.random/);
  assert.match(refusal(`${META}{ const process = 1 }\nlog({ process })`).message, /^t.js:3:7: process/);
});

Deno.test("text, properties and local names are not bans", async () => {
  for (const construct of BANNED) load(`// ${construct}\nlog(${JSON.stringify(construct)})`);
  const body = `
    const o = { process: 1, require: 2, eval: 3, import: 4, Date: { now: () => 5 } }
    const process = (Math) => Math.random()
    function require({ Date }) { return Date.now() }
    class Function { static globalThis = 7 }
    const agent = "mine"
    return [o.process, o.import, require(o), process({ random: () => 6 }), Function.globalThis, agent, +new Date(8)]`;
  assert.deepEqual(await result(body), [1, 4, 5, 6, 7, "mine", 8]);
  assert.deepEqual([...load(body).globals], []);
});

Deno.test("what a script tests with typeof is simply missing", async () => {
  for (const name of ["process", "require", "globalThis", "Function", "eval", "Date.now", "Math.random"]) {
    assert.equal(await result(`return typeof ${name} === "undefined" ? "missing" : ${name}()`), "missing");
  }
  assert.equal(await result(`return typeof Date === "undefined" ? "missing" : Date.now()`), "missing");
  assert.equal(await result(`return typeof Date === "undefined" ? "missing" : +new Date(1)`), 1);
});

Deno.test("syntax errors name their place, and TypeScript is called so", () => {
  for (const body of ["log(1))", "const a = {b: 1 c: 2}", "a ? b", "foo(a b)", "let x = 'a", "x = [1, 2"]) {
    const { reason, message } = refusal(META + body);
    assert.equal(reason, "workflow_input_invalid");
    assert.match(message, /^t.js:2:\d+: Syntax error/);
  }
  assert.match(refusal(`${META}export default 1`).message, /^t.js:2:1: A script exports only meta/);
  for (
    const body of [
      "const n: number = 1",
      "const { a }: Args = args",
      "function f(a: string) {}",
      "function f(a?: string) {}",
      "const f = (a: string) => a",
      "const f = (a?: string) => a",
      "const f = async (a): Promise<void> => {}",
      "function f<T>(a) {}",
      "interface A { b: string }",
      "type A = string",
      "enum A { B }",
      "const a = args as Args",
      "const a = {} satisfies B",
      "const a = args!.b",
      "const a = new Set<string>()",
      "class A { b: string }",
      "const a = await agent<Review>('p')",
    ]
  ) assert.match(refusal(META + body).message, /^t.js:2:\d+: This looks like TypeScript/, body);
});

Deno.test("size and depth are bounded", () => {
  const padded = (bytes: number) => `${META}//`.padEnd(bytes, "x");
  loadScript(padded(MAX_SCRIPT_BYTES), { file: "t.js" });
  assert.match(refusal(padded(MAX_SCRIPT_BYTES) + "x").message, /1048577 bytes; the limit is 1048576/);
  for (const body of ["[".repeat(1e5) + "]".repeat(1e5), "a" + ".b".repeat(1e5)]) {
    assert.equal(refusal(META + body).reason, "workflow_input_invalid");
  }
  const doubling = Array.from({ length: 60 }, (_, i) => `const c${i + 1} = [c${i}, c${i}]`).join("\n");
  assert.equal(load(`const c0 = 1\n${doubling}\nagent("p", { schema: c60 })`).agentSites[0]!.schema, undefined);
});

Deno.test("the dialect follows the text, then meta.dialect, then the option", () => {
  for (
    const body of [
      "agent('p', { label: 'a', key: undefined })",
      "const hash = (x) => x; hash(1)",
      "[{ key: 'a' }].map((lens) => agent(lens.key, { label: lens.key }))",
    ]
  ) assert.equal(load(body).dialect, "portable", body);
  for (
    const body of [
      "agent('p', { key: 'a' })",
      "const key = args.k, o = { key }; agent('p', { ...o })",
      "agent('p', args.k ? { key: args.k } : {})",
      "const o = {}; o.key = 'a'; agent('p', o)",
      "const ask = (p, o = {}) => agent(p, { ...o, label: p }); ask('p', { key: 'a' })",
      ...["hash", "workspaceContext", "changeEvidence", "announcePlan", "announcePhasePlan"].map((name) => `${name}()`),
    ]
  ) assert.equal(load(body).dialect, "ultracode", body);
  assert.equal(load("", "export const meta = { name: 'n' }").dialect, "ultracode");
  const declared = "export const meta = { name: 'n', dialect: 'portable' }; hash(1)";
  assert.equal(loadScript(declared, { file: "t.js" }).dialect, "portable");
  assert.equal(loadScript(declared, { file: "t.js", dialect: "ultracode" }).dialect, "ultracode");
});

Deno.test("args defaults to what the script expects", () => {
  assert.deepEqual(load("log(args.a, args.b.c)").defaultArgs, {});
  assert.deepEqual(load("const { a } = args").defaultArgs, {});
  assert.equal(load("log(args.a, args?.b)").defaultArgs, undefined);
  assert.equal(load("typeof args === 'string' ? args : args.a").defaultArgs, undefined);
  assert.deepEqual(load("hash(args?.a)").defaultArgs, {});
});

Deno.test("call sites carry what can be known without running", () => {
  const script = load(
    `const KINDS = ["a"], NAME = { type: "string", enum: [...KINDS, "b" + "c"] }
const ALL = Object.freeze({ item: { type: "object", properties: { NAME } } })
const GROWN = { required: [] }; GROWN.required.push("x")
const SHARED = { model: "m", effort: "low" }
  agent("p", { ...SHARED, schema: ALL.item, isolation: "worktree", agentType: "Explore", key: args.k })
agent("p", { schema: GROWN, model: args.big ? "x" : "y" })
workflow({ scriptPath: "a.js" }); workflow(args.name)`,
  );
  assert.deepEqual(script.agentSites, [
    {
      ...{ line: 6, column: 3, hasSchema: true, hasKey: true, mayChooseProvider: true },
      schema: { type: "object", properties: { NAME: { type: "string", enum: ["a", "bc"] } } },
      ...{ model: "m", effort: "low", isolation: "worktree" },
    },
    { line: 7, column: 1, hasSchema: true, hasKey: false, mayChooseProvider: false },
  ]);
  assert.deepEqual(script.workflowSites, [{ line: 8, column: 1, target: { scriptPath: "a.js" } }, {
    line: 8,
    column: 35,
  }]);
  assert.deepEqual([...script.globals], ["agent", "workflow", "args"]);
});
