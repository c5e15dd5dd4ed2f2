import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { hashJson } from "../../src/base/hash.ts";
import type { FileChange } from "../../src/script/globals.ts";
import { type Block, blocksOf, showBlocks } from "../../src/workflows/builtin/code-review/blocks.ts";
import { isSameClaim } from "../../src/workflows/builtin/code-review/candidates.ts";
import { EvidenceIndex } from "../../src/workflows/builtin/code-review/citations.ts";
import { SHARD_CHARACTERS, splitIntoShards } from "../../src/workflows/builtin/code-review/shards.ts";
import { collectEvidence } from "../../src/workspace/evidence/evidence.ts";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";
import { claim, lenses, reportAll, roleOf, verdict } from "./reviewer.ts";

function added(path: string, lineCount: number, row = "x".repeat(99)): FileChange {
  const text = `@@ -0,0 +1,${lineCount} @@\n${`+${row}\n`.repeat(lineCount)}`;
  const hunk = { ref: `hunk:unstaged:${path}:1`, oldStart: 0, oldLines: 0, newStart: 1, newLines: lineCount, text };
  const diff = { kind: "unstaged" as const, ref: `diff:unstaged:${path}`, oldMode: null, newMode: "100644" };
  return { path, ref: `file:${path}`, status: "added", oldPath: null, lineCount, diffs: [{ ...diff, hunks: [hunk] }] };
}

Deno.test("a row's number is its line in the working tree, through commits, the index and edits", async () => {
  using directory = scratch();
  const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(12), fc.nat(3)), { maxLength: 4 });
  const histories = fc.sample(fc.tuple(edits, edits, edits), { seed: 6, numRuns: 150 });
  let serial = 0;
  const fresh = (count: number) => Array.from({ length: count }, () => `row ${serial++}`);
  const rows = histories.map((_, at) => fresh(at % 10 ? 40 : 0));
  const contents = () => Object.fromEntries(rows.map((own, at) => [`f${at}`, own.join("\n") + (at % 2 ? "\n" : "")]));
  commitFiles(directory.path, contents());
  for (const [step, command] of [["commit", "-qam", "next"], ["add", "-A"], ["status"]].entries()) {
    histories.forEach((history, at) => {
      for (const [start, removed, count] of history[step]!) rows[at]!.splice(start, removed, ...fresh(count));
    });
    writeFiles(directory.path, contents());
    git(directory.path, ...command);
  }

  const { files } = await collectEvidence({ cwd: directory.path, diffBaseRef: "HEAD~1", scope: "default" });
  assert.ok(files.filter(({ diffs }) => diffs.length === 3).length > 30);
  for (const file of files) {
    const now = rows[Number(file.path.slice(1))]!;
    const shown = [...showBlocks(blocksOf(file)).matchAll(/^(\d*)\|([+ ])(row \d+)$/gm)];
    for (const [, line, , text] of shown) {
      if (line) assert.equal(now[Number(line) - 1], text);
      // Git rewrites a last line whose line feed comes or goes; a later row then carries its number.
      else if (now.includes(text!)) assert.ok(shown.some((row) => row[1] && row[3] === text));
    }
  }
});

Deno.test("shards hold every block once and in order, and one file's edit moves only the boundaries near it", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 100, maxLength: 200 });
  fc.assert(
    fc.property(sizes, fc.nat(99), fc.nat(3000), (lengths, edited, length) => {
      const files = lengths.map((lines, at) => blocksOf(added(`src/${at + 1000}.ts`, lines)));
      const blocks = files.flat();
      const before = splitIntoShards(blocks);
      assert.ok(before.flat().length === blocks.length && before.flat().every((block, at) => block === blocks[at]));
      for (const shard of before) assert.ok(shard[0]!.index === 0 && showBlocks(shard).length <= SHARD_CHARACTERS);

      const after = splitIntoShards(
        files.with(edited, length ? blocksOf(added(`src/${edited + 1000}.ts`, length)) : []).flat(),
      );
      const isKept = (shard: Block[]) => after.some((other) => other[0] === shard[0] && other.at(-1) === shard.at(-1));
      const redone = before.filter((shard) => !isKept(shard)).flat();
      assert.ok(showBlocks(redone).length < 3 * SHARD_CHARACTERS);
    }),
    { seed: 6, numRuns: 25 },
  );
});

Deno.test("a change of mode, a link and a pure rename are shown", () => {
  const shown = (oldMode: string | null, newMode: string, more = {}) => {
    const file = added("a", 0);
    return showBlocks(blocksOf({ ...file, diffs: [{ ...file.diffs[0]!, oldMode, newMode, hunks: [] }], ...more }));
  };
  assert.match(shown("100644", "100755"), /mode 100644 -> 100755$/);
  assert.match(shown(null, "120000"), /mode 120000$/);
  assert.equal(
    shown("100644", "100644", { status: "renamed", oldPath: "b\nc" }),
    'FILE "a" (renamed, was "b\\nc"; lines now: 0)\nREF "diff:unstaged:a" no line changed',
  );
});

Deno.test("a citation is mended only where it can mean one thing, and its excerpt holds its line", () => {
  const index = new EvidenceIndex([added("a.js", 2000), added("b/a.js", 1)].flatMap(blocksOf));
  const checked = (file: string, line: number | null, ...evidenceRefs: string[]) => {
    const result = index.check({ file, line, evidenceRefs });
    return "problem" in result ? "false" : [result.citation.file, ...result.citation.evidenceRefs].join(" ");
  };
  assert.equal(checked("b/a.js", 1), "b/a.js hunk:unstaged:b/a.js:1");
  assert.equal(checked('"a/a.js"', null, "diff:staged:a.js"), "a.js diff:unstaged:a.js");
  assert.equal(checked("a.js", 2000, "b/a.js"), "a.js hunk:unstaged:a.js:1 file:b/a.js");
  for (const line of [0, -1, 2001]) assert.equal(checked("a.js", line), "false");
  for (const ref of ["hunk:unstaged:a.js:2", "file:c.js", "constructor"]) {
    assert.equal(checked("a.js", 1, ref), "false");
  }

  const excerpt = showBlocks(index.excerpt(index.cite("a.js", 1500)));
  assert.match(excerpt, /not shown here\)\nREF .*^1480\|.*^1520\|/ms);
  assert.ok(excerpt.length < 13_000);
});

Deno.test("claims merge only when they say the same of the same line", () => {
  const same = (summary: string, line = 1) =>
    isSameClaim(claim("a", 1, "The loop reads past the end of items") as never, claim("a", line, summary) as never);
  assert.equal(same("This loop reads past the end of `items`."), true);
  assert.equal(same("The loop reads past the end of items", 2), false);
  assert.equal(same("The loop holds the lock while it sleeps"), false);
});

Deno.test("when the cap on agents runs out, the least severe candidates go unchecked and the review says so", async () => {
  const source = readFileSync(join(REPOSITORY, "generated/code-review.js"), "utf8").replace("export ", "");
  const maxAgentCalls = 124;
  let [calls, line] = [0, 0];
  const dropped: string[] = [];
  const globals = {
    args: {},
    budget: { maxAgentCalls },
    hash: hashJson,
    log() {},
    phase() {},
    parallel: ([item]: (() => Promise<void>)[]) => item!().catch(({ message }) => dropped.push(message)),
    changeEvidence: () => ({ files: [added("a", 1000), added("b", 1000)], dropped: [], reason: null }),
    agent(prompt: string) {
      assert.ok(++calls <= maxAgentCalls);
      const found = (severity: string) => claim("a", ++line, "Wrong", { severity });
      const answers = {
        scope: () => lenses(10),
        find: () => ({ candidates: ["P3", "P3", "P3", "P3", "P2", "P2", "P2", "P2"].map(found) }),
        sweep: () => ({ candidates: [] }),
        repair: () => assert.fail(),
        verify: () => verdict("CONFIRMED"),
        synthesis: () => ({ decisions: reportAll(prompt), summary: "Many." }),
      };
      return Promise.resolve(answers[roleOf(prompt) ?? "find"]());
    },
  };
  const run = new Function(...Object.keys(globals), `return (async () => { ${source} })()`);
  const { stats, degraded, summary } = await run(...Object.values(globals));
  assert.deepEqual([calls, stats.candidates, stats.verified, stats.unverified], [maxAgentCalls, 160, 99, 61]);
  assert.deepEqual([degraded.total, degraded.entries.length, degraded.truncated], [61, 20, true]);
  for (const { label } of degraded.entries) assert.ok((Number(label.split(":")[1]) - 1) % 8 < 4, "only a P3 is left");
  assert.match(summary, /^Incomplete review\..*Left without a verdict: 61 candidates/);
  assert.deepEqual(dropped, ["The cap on agents left 61 candidates unchecked."]);
});
