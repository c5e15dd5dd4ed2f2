import assert from "node:assert/strict";
import { lintScript } from "../../src/script/lint.ts";
import { load } from "./harness.ts";

const lint = (body: string, fields = "") =>
  lintScript(load(body, `export const meta = { name: "t", description: "d", ${fields} };\n`));

function warns(warnings: string[], ...patterns: RegExp[]) {
  assert.equal(warnings.length, patterns.length, warnings.join("\n"));
  patterns.forEach((pattern, index) => assert.match(warnings[index]!, pattern));
}

Deno.test("undefined names come with the nearest name", () => {
  warns(
    lint("const results = []\nparalel(reslts, reslts)\nfetch()\n{ let inner }\ninner"),
    /^t.js:3:1: paralel is not defined. Did you mean parallel\?/,
    /^t.js:3:9: reslts is not defined. Did you mean results\?/,
    /fetch is not defined. .*have an agent/,
    /inner is not defined. Its declaration is inside another block/,
  );
  warns(
    lint(
      "if (typeof Buffer !== 'undefined') Buffer.from(meta.name); log(new URL(''), undefined, Intl, later); var later",
    ),
  );
});

Deno.test("phase titles are matched with meta.phases both ways", () => {
  const phases = "phases: [{ title: 'Scan' }, { title: 'Round 1' }]";
  warns(
    lint("phase('scan')\nagent('p', { phase: 'Round 1' })", phases),
    /^t.js:1:70: The phase "Scan" is declared, but/,
    /^t.js:2:7: The phase "scan" is not in meta.phases. Did you mean Scan\?/,
  );
  warns(lint("agent('p', { phase: `Round ${args.n}` })", phases), /"Scan" is declared/);
  for (
    const body of [
      "const SCAN = 'Scan'; phase(SCAN); agent('p', { phase: `Round ${args.n}` })",
      "for (const { title } of meta.phases) phase(title)",
      "phase(args.a ? 'Scan' : 'Round 1')",
      "const ask = (o) => agent('p', o); ask({ phase: 'Scan' }); [{ phase: 'Round 1' }].map(ask)",
    ]
  ) warns(lint(body, phases));
  warns(lint("phase('Anything')"));
});

Deno.test("an unknown option is named once", () => {
  warns(
    lint("const o = { shema: {} }\nagent('a', o); agent('b', { ...o, label: 'b' })"),
    /^t.js:2:13: agent\(\) has no option shema, and ignores it. Did you mean schema\?/,
  );
});

Deno.test("only an ultracode script is told of missing keys and schemas", () => {
  const body = "agent('a')\nagent('b', { key: 'b', schema: {} })\nagent('c', args.options)";
  warns(lint(body), /^t.js:2:1: .* no key/, /^t.js:2:1: .* no schema/);
  warns(lint(body, "dialect: 'portable'"));
});

Deno.test("a portable script is told when it only catches", () => {
  const vain = /portable, so a failed agent resolves null/;
  warns(lint("let r; try { r = await agent('p'); log('done') } catch { r = 'none' }"), vain);
  warns(lint("return await agent('p').catch(() => 'none')"), vain);
  for (
    const body of [
      "try { return JSON.parse(await agent('p')) } catch { return null }",
      "try { const r = await agent('p'); return JSON.parse(r) } catch { return null }",
      "let r; try { r = await agent('p') } catch {} if (!r) return",
      "return await agent('p').catch(() => null)",
      "try { await agent('p') } finally { log('end') }",
      "try { await agent('p') } catch { log(budget.spent()) }",
    ]
  ) warns(lint(body));
});

Deno.test("an ultracode script is told when it only tests for null", () => {
  const call = (type: string) => `await agent('p', { key: 'k', schema: { type: '${type}' } })`;
  const vain = /ultracode dialect, so a failed agent throws/;
  warns(lint(`const r = ${call("object")}\nif (!r) return`), /^t.js:3:6: This script is in the ultracode dialect/);
  warns(lint(`return ${call("array")} ?? []`), vain);
  for (
    const body of [
      `const r = ${call("boolean")}; if (!r) return`,
      `const r = ${call("object")}; if (!r.ok) return r?.why`,
      `try { const r = ${call("object")}; if (!r) return } catch {}`,
      `const r = ${call("object")}.catch(() => null); if (!r) return`,
      `await pipeline([1], async () => { const r = ${call("object")}; return r ? r.x : null })`,
    ]
  ) warns(lint(body));
});
