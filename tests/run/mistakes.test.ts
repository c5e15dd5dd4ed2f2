import assert from "node:assert/strict";
import { ACCEPT, createWorld, portable } from "../support/world.ts";

Deno.test("--dry-run fails on a mistake, and shows a warning without failing", async () => {
  await using world = await createWorld();
  const dry = (body, ...flags) => world.cli("run", ACCEPT, "--dry-run", "--script", portable(body), ...flags);
  for (
    const [body, problem] of [
      [`const x = agent("hi"); return { x }`, /"x" in the result is a promise/],
      [`await agent("hi " + args.file)`, /args.file is missing/],
      [`async function main() { return 1 }\nmain()`, /Put return before it/],
      [`await pipeline([1], () => agent("a"), (text) => JSON.parse(text))`, /placeholder text.*a schema/],
    ]
  ) {
    const { code, json } = await dry(body);
    assert.deepEqual([code, json.problems.length, json.logs], [1, 1, []], body);
    assert.match(json.problems[0], problem);
  }
  assert.equal((await dry(`await agent("hi " + args.file)`, "--args", '{"file":"a"}')).code, 0);

  const warned = await dry(`await agent("a", { shema: {} }); await agent("b", { schema: { n: "string" } })`, "--plain");
  assert.equal(warned.code, 0);
  assert.match(warned.stdout, /warning: .*no option shema.*\n.*warning: .*no JSON Schema keyword/);

  assert.match((await dry(`JSON.parse(await agent("a"))`)).json.crash.error, /placeholder text.*a schema/);
  assert.doesNotMatch((await dry(`JSON.parse("(")`)).json.crash.error, /placeholder/);
});

Deno.test("a run shows its warning, and keeps its result", async () => {
  await using world = await createWorld();
  const { code, json, stderr } = await world.run("--script", portable(`return { seen: new Set([1]) }`));
  assert.deepEqual([code, json], [0, { seen: {} }]);
  assert.match(stderr, /Warning: <inline>:2:1: .*seen.* in the result is a Set/);
});
