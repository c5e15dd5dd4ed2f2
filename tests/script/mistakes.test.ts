import assert from "node:assert/strict";
import { lintScript } from "../../src/script/lint.ts";
import { failure, load, META, refusal, result, run, valueOf } from "./harness.ts";

const lint = (body: string) => lintScript(load(body));
const mistakesOf = ({ notes }) => notes.flatMap((note) => note.mistake ?? []);
const promptsOf = ({ calls }) => calls.map((call) => call.prompt);

Deno.test("a prompt that a promise was converted into is never sent", async () => {
  for (
    const prompt of [
      "`sum ${x}`",
      "'sum ' + x",
      "[x, x].join()",
      "String(x).trim()",
      "JSON.stringify({ text: `${x}` })",
      "`sum ${JSON.stringify({ x }, null, 2)}`",
      "`sum ${JSON.stringify(x)}`",
    ]
  ) {
    const ran = await run(`const x = agent("hi")\nreturn await agent(${prompt})`);
    assert.deepEqual([promptsOf(ran), ran.end.error.reason], [["hi"], "workflow_input_invalid"], prompt);
    assert.match(ran.end.error.message, /^t.js:3:\d+: The prompt of agent\(\) holds a promise.*Put await/);
  }
  const later = await run("const x = agent('hi'), text = `${x}`; log(text); await x; await agent(text)");
  assert.deepEqual([promptsOf(later), later.end.status], [["hi"], "failed"]);
});

Deno.test("text that only quotes a promise passes, and a converted one leaves in its usual words", async () => {
  const diff = "- [object Promise] {}";
  const ran = await run("const x = agent('hi'); log(`${x}`, JSON.stringify(x)); return [await agent(args), `${x}`]", {
    args: diff,
  });
  assert.deepEqual(valueOf(ran), [diff, "[object Promise]"]);
  assert.deepEqual(ran.notes, [{ kind: "log", message: "[object Promise] {}" }]);
});

Deno.test("a result that JSON empties is unchanged, with one warning for each kind", async () => {
  const ran = await run("return { x: agent('a'), y: [agent('b')], m: new Map([[1, 2]]), deep: { s: new Set([1]) } }");
  assert.deepEqual(valueOf(ran), { x: {}, y: [{}], m: {}, deep: { s: {} } });
  assert.deepEqual(mistakesOf(ran).map((mistake) => mistake.split(",")[0]), [
    't.js:2:1: "x" in the result is a promise',
    't.js:2:1: "m" in the result is a Map',
    't.js:2:1: "s" in the result is a Set',
  ]);
  const fine = await run("return [new Map(), Object.assign(new Set([1]), { toJSON: () => [1] }), await agent('a')]");
  assert.deepEqual([valueOf(fine), fine.notes], [[{}, [1], "a"], []]);
});

Deno.test("a missing await is seen in the text", () => {
  for (
    const use of [
      "return { a: [x] }",
      "agent(`sum ${x}`)",
      "log('sum ' + x)",
      "x.filter(Boolean)",
      "for (const one of x) log(one)",
      "const { a } = x",
      "log(...x)",
      "pipeline(x, String)",
      "log(JSON.stringify({ x }))",
    ]
  ) {
    for (const source of ["parallel([])", "helper()", "Promise.all([]).then(String)"]) {
      const warnings = lint(`async function helper() {}; const x = ${source}\n${use}`);
      assert.match(warnings.join("\n"), /^t.js:3:\d+: x is a promise. Put await before[^\n]*$/, use);
    }
  }
  for (
    const body of [
      "return agent('a')",
      "const x = agent('a'); return { x: await x, y: (await x).length }",
      "const x = agent('a').then(String).finally(log); return parallel([x, agent('b')])",
      "const start = () => { return { x: agent('a') } }; return await start().x",
      "let x = agent('a'); x = await x; return `${x}`",
      "const x = agent('a'); x.title = 'a'; log(x.title)",
      "const agent = (text) => text; return agent('a').length",
      "async function* all() {}; for await (const one of all()) log(one)",
      "const tag = (_, x) => x; return tag`${agent('a')}`",
    ]
  ) assert.deepEqual(lint(body), [], body);
});

Deno.test("a main function whose value is dropped is named by the lint and by the run", async () => {
  const main = "async function main() { return await agent('a') }\n";
  for (const end of ["main()", "await main(args)", "main().catch(log)", ";(async () => { return 1 })()"]) {
    const ran = await run(main + end);
    assert.equal(valueOf(ran), null);
    assert.match(mistakesOf(ran).join(), /^t.js:3:\d: The value of this call is dropped.*Put return/);
    assert.deepEqual(lint(main + end), mistakesOf(ran));
  }
  for (
    const body of [
      `${main}return main()`,
      `${main}main().then(log)`,
      `${main}await main(); await main()`,
      `${main}await main("step")`,
      "async function main() { if (args) return log('none'); await agent('a') }\nmain()",
    ]
  ) assert.deepEqual([lint(body), mistakesOf(await run(body))], [[], []], body);
});

Deno.test("phase() refuses a callback, at load where the text shows one", async () => {
  for (const body of ["await phase('A', async () => {})", "function work() {}; phase('A', work)"]) {
    assert.match(refusal(META + body).message, /^t.js:2:\d+: phase\(\) takes only a title/);
  }
  const { reason, message } = await failure("const step = (work) => phase('A', work); step(() => {})");
  assert.equal(reason, "workflow_input_invalid");
  assert.match(message, /phase\(\) takes only a title/);
  assert.equal(await result("['A', 'B'].forEach(phase); phase('C', { detail: 'c' }); return 1"), 1);
});

Deno.test("a prompt built from a missing field of args is warned of, and no other", async () => {
  for (
    const body of [
      "await agent('hi ' + args.file + '!')",
      "for (const n of [1, 2]) await agent(`${n} ${args.dir} ${args?.file}`)",
      "const { file: name } = args ?? {}; const text = `hi ${name}`; await agent([text, 'more'].join())",
      "const file = args.file; await agent(`${file} ${`in ${args.dir}`}`)",
    ]
  ) {
    const ran = await run(body, { args: { dir: "src" } });
    assert.match(mistakesOf(ran).join("\n"), /^t.js:2:\d+: args.file is missing[^\n]*$/, body);
    assert.deepEqual(mistakesOf(await run(body, { args: { dir: "src", file: "undefined" } })), []);
  }
  for (
    const body of [
      "await agent(`undefined names in ${args.file ?? 'src'}`)",
      "const { file = 'a' } = args; await agent(`undefined names in ${file}`)",
      "await agent('undefined names' + (args.file ? ` in ${args.file}` : ''))",
      "log(`file: ${args.file}`, args.count + 1); await agent('undefined names')",
    ]
  ) assert.deepEqual(mistakesOf(await run(body, { args: {} })), [], body);
  const sum = "const n = args.n\nargs.n + 1\nreturn`${n + args.n + args.list.length}${args.list}`";
  assert.equal(await result(sum, { args: { n: 2, list: [7] } }), "57");
  assert.equal(await result(`return 0${" + args.n".repeat(850)}`, { args: { n: 2 } }), 1700);
});

Deno.test("a schema with no keyword is warned of", () => {
  const lintSchema = (schema) => lint(`await agent('a', { schema: ${schema} })`);
  for (const schema of ["{ name: 'string' }", "{ title: 'string', name: { type: 'string' } }"]) {
    assert.match(lintSchema(schema).join(), /^t.js:2:7: This schema has no JSON Schema keyword.*"name"/);
  }
  for (const schema of ["{}", "true", "{ description: 'any' }", "{ enum: [1], note: 1 }", "{ properties: {} }"]) {
    assert.deepEqual(lintSchema(schema), [], schema);
  }
});

Deno.test("a bare TypeError quotes its line, and names a missing await there", async () => {
  const messageOf = async (body) => (await failure(body)).message.replace(/^t.js:\d+:\d+: /, "");
  assert.equal(
    await messageOf("const a = 'x'\n  return a.toUppercase()\nlog(a)"),
    "TypeError: not a function, in `return a.toUppercase()`",
  );
  assert.match(await messageOf("const all = parallel([])\nall.filter(\nBoolean)"), /all is a promise. Put await/);
  assert.match(await messageOf("for (const x of agent('a'));"), /not iterable, in `for .*agent\('a'\) is a promise/);
  assert.match(await messageOf(`${"log(1);".repeat(500)}[].nope();${"log(1);".repeat(500)}`), /^.{0,150}nope.{0,100}$/);
  assert.equal(await messageOf("throw new TypeError('mine')"), "TypeError: mine");
});
