import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { offsetOfLast, readLines } from "../../src/base/lines.ts";
import { LogWriter } from "../../src/jobs/process/log-files.ts";
import { type Cursor, readLog } from "../../src/jobs/process/log-reader.ts";
import { scratch } from "../support/scratch.ts";

const SEEDED = { seed: 20270102, numRuns: 60 };
const LIMIT = 16;

Deno.test("a reader who keeps up gets the whole text, however it is cut into writes and segments", () => {
  const cuts = fc.array(fc.integer({ min: 1, max: LIMIT - 3 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 40, size: "max" }), cuts, (text, lengths) => {
      using directory = scratch();
      const log = new LogWriter(join(directory.path, "stdout.log"), LIMIT);
      const bytes = Buffer.from(text);
      let cursor: Cursor = { offset: 0 };
      let received = "";
      for (let done = 0, turn = 0; done < bytes.length; turn++) {
        log.append(bytes.subarray(done, done += lengths[turn % lengths.length]));
        const read = readLog(log.path, 1000, true, cursor);
        assert.deepEqual([read.startOffset, read.compacted, read.truncated], [cursor.offset, false, false]);
        cursor = { offset: read.nextOffset, generation: read.generation! };
        received += read.text;
      }
      log.close();
      assert.equal(received, text);
    }),
    SEEDED,
  );
});

Deno.test("a log always holds its newest bytes, in at most twice that much disk", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ maxLength: LIMIT * 4, size: "max" })), (writes) => {
      using directory = scratch();
      const log = new LogWriter(join(directory.path, "stdout.log"), LIMIT);
      for (const text of writes) log.append(Buffer.from(text));
      log.close();
      const all = writes.join("");
      const read = readLog(log.path, LIMIT, false);
      assert.equal(read.text.replace(/^\[log truncated.*\n/, ""), all.slice(-LIMIT));
      assert.deepEqual([read.nextOffset, read.truncated], [all.length, all.length > LIMIT]);
      const segments = readdirSync(directory.path).filter((name) => name !== "stdout.log");
      assert.ok(segments.reduce((sum, name) => sum + statSync(join(directory.path, name)).size, 0) <= 2 * LIMIT);
    }),
    SEEDED,
  );
});

Deno.test("a cursor of another log, or past the end, starts the read afresh", () => {
  using directory = scratch();
  const [ours, theirs] = ["stdout.log", "stderr.log"].map((name) => {
    const log = new LogWriter(join(directory.path, name), 100);
    log.append(Buffer.from("éabcdef"));
    log.close();
    return log.path;
  });
  const generation = readLog(theirs, 100, false).generation!;
  for (const cursor of [{ offset: 4, generation }, { offset: 9 }]) {
    const { text, compacted } = readLog(ours, 100, false, cursor);
    assert.deepEqual([text, compacted], ["éabcdef", true]);
  }
  assert.equal(readLog(ours, 7, false).text, "abcdef");
});

Deno.test("the last events of a progress log are found among long, malformed and torn lines", () => {
  const line = fc.oneof(
    fc.tuple(fc.constantFrom("a", "b"), fc.constantFrom(0, 10, 30_000, 65_510, 140_000))
      .map(([event, size]) => JSON.stringify({ event, pad: "\u2028".padEnd(size, "x") })),
    fc.constantFrom("", "not json", "[1]", '{"event":1}'),
  );
  const torn = fc.constantFrom("", '{"event":"a"}', "x".repeat(70_000));
  fc.assert(
    fc.property(fc.array(line), torn, fc.integer({ min: 1, max: 5 }), (lines, rest, count) => {
      using directory = scratch();
      const path = join(directory.path, "progress.jsonl");
      writeFileSync(path, lines.map((text) => `${text}\n`).join("") + rest);
      const from = offsetOfLast(path, count, (text) => text.includes('"a"'));
      const found = [...readLines(path, from)].filter(({ text }) => text.includes('"a"'));
      assert.deepEqual(found.map(({ text }) => text), lines.filter((text) => text.includes('"a"')).slice(-count));
    }),
    SEEDED,
  );
});
