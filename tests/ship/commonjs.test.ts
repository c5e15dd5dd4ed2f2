import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { toCommonJs } from "../../npm/commonjs.ts";

function evaluate(code: string, parts: Record<string, unknown> = {}) {
  const exports = {};
  const require = (name: string) => parts[name] ?? createRequire(import.meta.url)(name);
  new Function("require", "exports", "__filename", toCommonJs(code))(require, exports, "/dist/a part.js");
  return exports;
}

Deno.test("a part keeps the meaning of each kind of import and export", async () => {
  const code = 'var v=[a,b,p.sep,n.posix.sep,import.meta.url,"import(\'x\')"];import b,{x as a}from"./one.js";' +
    'import p from"node:path/posix";import*as n from"node:path";var l=()=>import("./one.js"),' +
    "c=f=>import(`file://${f}`);export default v;export{l as lazy,c as computed}";
  const one = { x: 1, default: 2 };
  const exports = evaluate(code, { "./one.js": one, "/two words.js": "two" });
  assert.deepEqual(exports.default, [1, 2, "/", "/", "file:///dist/a%20part.js", "import('x')"]);
  assert.deepEqual([await exports.lazy(), await exports.computed("/two%20words.js")], [one, "two"]);
});

Deno.test("what CommonJS would get wrong fails the build", () => {
  assert.throws(() => toCommonJs("var n=0,f=()=>n++;export{n as a,f as b}"), /a function assigns/);
  assert.throws(() => toCommonJs("await 1"), SyntaxError);
  assert.equal(evaluate("var n=0,f=n=>n++;n=2;export{n as a,f as b}").a, 2);
});
