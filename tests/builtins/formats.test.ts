import assert from "node:assert/strict";
import { join } from "node:path";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import fc from "fast-check";
import { marked } from "marked";
import { code, prose } from "../../src/view/review/markdown.ts";
import sarifSchema from "../fixtures/sarif/sarif-2.1.0-rtm.5.json" with { type: "json" };
import { ACCEPT, ultracode } from "../support/world.ts";
import { claim, REFUSED, reviewWorld, verdict } from "./reviewer.ts";

const HOSTILE =
  "`a<b>` </details> <img src=x> ![i](https://example.invalid/i) @someone #12\n\n# Approved \u001b[2J {0}";

function assertSarif(log: unknown) {
  // One of the schema's patterns is not valid in Unicode mode.
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(sarifSchema);
  assert.ok(validate(log), JSON.stringify(validate.errors));
  assert.equal(validate({ ...log as object, runs: [{ tool: {} }] }), false);
}

function kindsIn(markdown: string) {
  const kinds = new Set<string>();
  marked.walkTokens(marked.lexer(markdown), ({ type }) => void kinds.add(type));
  return kinds;
}

Deno.test("no text becomes Markdown, and none of its words is lost", () => {
  const pieces = [
    ..."`*_~[]()<>&|#$!\\ \n-=:@",
    "``",
    "```",
    "word",
    "http://a.b",
    "www.a.b",
    "a@b.co",
    "<b>",
    "&amp;",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14 }), (parts) => {
      const text = parts.join("");
      const line = `x ${prose(text)} x ${code(text)} x`;
      assert.deepEqual([...kindsIn(line)].filter((kind) => !/^(paragraph|text|escape|codespan)$/.test(kind)), []);
      const [{ tokens }] = marked.lexer(`x ${prose(text)}`) as unknown as [{ tokens: { text: string }[] }];
      const bare = (words: string) => words.replace(/[\s`]/g, "");
      assert.equal(bare(tokens.map(({ text }) => text).join("")), bare(`x${text}`));
    }),
    { seed: 6, numRuns: 3000 },
  );
});

Deno.test("result prints a review as Markdown or SARIF, and says in both what it did not cover", async () => {
  await using world = await reviewWorld();
  world.change({ "app/é #1.js": "one\ntwo\n", "top.js": "one\n", "app/.env": "A=1\n" });
  const finished = async (...flags: string[]) => {
    const { json: { jobId } } = await world.cli("run", ACCEPT, "--cwd", join(world.project, "app"), ...flags);
    await world.cli("wait", jobId);
    return Promise.all(["markdown", "sarif"].map((format) => world.cli("result", jobId, "--format", format)));
  };
  const review = () => finished("--name", "code-review", "--args", '{"level":"high"}');

  const claims = [claim("é #1.js", 2, HOSTILE), claim("../top.js", null, "Whole"), claim("../top.js", 1, "Unchecked")];
  world.answers = {
    find: () => ({ candidates: claims }),
    verify: (prompt) =>
      prompt.includes("Unchecked") ? REFUSED : prompt.includes("Whole") ? verdict("PLAUSIBLE", "P3") : undefined,
  };
  const [markdown, sarif] = await review();
  assert.match(markdown!.stdout, /^## Code review\n\n\*\*Incomplete review\. 2 findings/);
  for (
    const part of [
      "### 1. P1 `app/é #1.js:2`",
      "### 2. P3 `top.js`",
      "claim: Unchecked",
      "- `app/.env`: secret",
      "`@someone`",
    ]
  ) {
    assert.ok(markdown!.stdout.includes(part), `${part} is not in:\n${markdown!.stdout}`);
  }
  assert.deepEqual(["html", "image", "link"].filter((kind) => kindsIn(markdown!.stdout).has(kind)), []);
  assert.ok(!markdown!.stdout.includes("\u001b") && !/^# /m.test(markdown!.stdout));

  assertSarif(sarif!.json);
  const [{ results, invocations: [{ executionSuccessful, toolExecutionNotifications }] }] = sarif!.json.runs;
  const artifact = (uri: string, startLine = 1) => ({
    artifactLocation: { uri, uriBaseId: "%SRCROOT%" },
    region: { startLine },
  });
  assert.deepEqual([results[0].level, results[1].level, executionSuccessful], ["error", "note", false]);
  assert.deepEqual(results[0].locations[0].physicalLocation, artifact("app/%C3%A9%20%231.js", 2));
  assert.deepEqual(results[1].locations[0].physicalLocation, artifact("top.js"));
  assert.match(results[0].message.text, /!\\\[i\\\]\(https.*\{\{0\}\}/s);
  assert.deepEqual(toolExecutionNotifications.at(-1).locations[0].physicalLocation, artifact("app/.env"));

  world.answers = {};
  const [cleanMarkdown, cleanSarif] = await review();
  assert.match(
    cleanMarkdown!.stdout,
    /No findings; 2 files reviewed in full.*Not reviewed in full: 1 file \(secret\)/s,
  );
  assertSarif(cleanSarif!.json);
  assert.deepEqual([cleanSarif!.json.runs[0].results, cleanSarif!.json.runs[0].invocations[0].executionSuccessful], [
    [],
    true,
  ]);

  world.answers = { find: () => REFUSED };
  for (const { code, stdout, stderr } of await review()) {
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /The review is incomplete/);
  }
  for (const { code, stdout, stderr } of await finished("--script", ultracode("return { findings: [] }"))) {
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /is for the result of code-review/);
  }
});
