import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { condensed } from "../../src/backends/codex/condense.ts";
import { CUT_OFF } from "../../src/backends/prompts.ts";
import { UsageMeter } from "../../src/backends/codex/usage.ts";
import { classifyTurnError } from "../../src/backends/codex/failures.ts";
import { textOf, userMessage } from "../../src/backends/codex/items.ts";
import { finishedWorkIn, tryHeader } from "../../src/backends/codex/transcript.ts";
import { onlyReads } from "../../src/confinement/refusals.ts";
import { looksSecret } from "../../src/confinement/variables.ts";

Deno.test("a transcript cut anywhere, any number of times, keeps every call once, with an output", () => {
  const aTry = fc.record({ responses: fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 4 }), cut: fc.nat(30) });
  fc.assert(
    fc.property(fc.array(aTry, { maxLength: 5 }), (tries) => {
      const transcript = [];
      let lastId = 0;
      for (const { responses, cut } of tries) {
        const inherited = finishedWorkIn(transcript).items;
        const work = responses.flatMap((count) => {
          const ids = Array.from({ length: count }, () => String(++lastId));
          return [
            { type: "reasoning", leadsTo: ids[0] },
            ...ids.map((call_id) => ({ type: "function_call", call_id })),
            ...ids.reverse().map((call_id) => ({ type: "function_call_output", call_id })),
          ];
        });
        const continues = inherited.length > 0;
        transcript.push(
          ...[tryHeader(continues ? "whole" : "nothing"), userMessage(continues ? "go on" : "prompt"), ...work].slice(
            0,
            cut,
          ),
        );

        const { items } = finishedWorkIn(transcript);
        const ids = (list, type) => list.filter((item) => item.type === type).map(({ call_id }) => call_id).sort();
        const called = ids(transcript, "function_call");
        const cutOff = items.filter(({ output }) => output === CUT_OFF);
        assert.equal(cutOff.length, called.length - ids(transcript, "function_call_output").length);
        assert.deepEqual([ids(items, "function_call"), ids(items, "function_call_output")], [called, called]);
        assert.deepEqual(items.slice(0, inherited.length), inherited);
        assert.equal(JSON.stringify(items).split('"prompt"').length - 1, called.length ? 1 : 0);
        items.forEach(({ leadsTo }, index) => leadsTo && assert.equal(items[index + 1].call_id, leadsTo));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a transcript of an unknown version starts afresh", () => {
  const work = [userMessage("prompt"), { type: "x_call", call_id: "1" }, { type: "x_call_output", call_id: "1" }];
  assert.deepEqual(finishedWorkIn([tryHeader("nothing"), ...work]).items, work);
  assert.deepEqual(
    finishedWorkIn([{ ...tryHeader("nothing"), version: 3 }, ...work, tryHeader("whole"), ...work]).items,
    [],
  );
});

Deno.test("the stored sample of a transcript with every kind of mark gives its work and its answer", () => {
  const sample = readFileSync(new URL("../fixtures/formats/codex-transcript-v2.json", import.meta.url), "utf8");
  const { items, answer } = finishedWorkIn(JSON.parse(sample));
  assert.equal(answer, "There is one.");
  assert.deepEqual(items.map(({ role, call_id }) => role ?? call_id), [
    "user",
    "user",
    "two",
    "two",
    "user",
    "assistant",
  ]);
  assert.match(
    textOf(items[1].content),
    /One file so far\.\n\n1\. You called exec_command\({"cmd":"ls"}\)\nResult: a\.txt$/,
  );
  assert.doesNotMatch(JSON.stringify(items), /thought|ctc_2/);
});

Deno.test("an account of any amount of work is bounded, starts with the task and ends with the last step", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 900 }), fc.nat(30_000), (count, size) => {
      const work = Array.from({ length: count }, (_, n) => [
        { type: "function_call", call_id: `${n}`, name: "run", arguments: `step-${n}` },
        { type: "function_call_output", call_id: `${n}`, output: `${"x".repeat(size)} end-${n}` },
      ]);
      const [task, account, ...rest] = condensed([userMessage("task"), ...work.flat()], "s".repeat(size * 3));
      assert.deepEqual([task, rest], [userMessage("task"), []]);
      assert.ok(textOf(account.content).length < 105_000);
      assert.match(textOf(account.content), new RegExp(`step-${count - 1}\\n.*end-${count - 1}$`));
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("the time to retry is read from the provider's words", () => {
  const now = new Date(2030, 0, 2, 15, 30, 20).getTime();
  const retryAt = (message) =>
    classifyTurnError({ message, codexErrorInfo: "usageLimitExceeded", additionalDetails: null }, true, now).retryAt;
  assert.equal(retryAt("Try again at 6:13 PM."), new Date(2030, 0, 2, 18, 13).getTime());
  assert.equal(retryAt("or try again at Jan 3rd, 2030 12:05 AM."), new Date(2030, 0, 3, 0, 5).getTime());
  assert.equal(retryAt("Try again at 3:30 PM."), now + 3000);
  assert.equal(retryAt("Please try again in 1.5s."), now + 1500);
  assert.equal(retryAt("Please try again in 28ms."), now + 28);
  for (const message of ["Try again at 3:29 PM.", "Try again later."]) assert.equal(retryAt(message), undefined);
});

Deno.test("tokens that only the thread's total tells of are counted too", () => {
  const tokens = (n) => ({
    inputTokens: n,
    cachedInputTokens: 0,
    cacheWriteInputTokens: 0,
    outputTokens: n,
    reasoningOutputTokens: 0,
  });
  const meter = new UsageMeter();
  const total = (n) =>
    meter.newUsage({ method: "thread/tokenUsage/updated", params: { tokenUsage: { total: tokens(n) } } });
  assert.deepEqual(meter.newUsage({ method: "rawResponse/completed", params: { usage: tokens(5) } }), tokens(5));
  assert.deepEqual([total(5), total(12), total(12), total(0)], [undefined, tokens(7), undefined, undefined]);
});

Deno.test("a script that only reads is told from one that may write", () => {
  const readers = ["cat a | head -3", "rg 'a > b; rm' src 2>&1", "cd x && git --no-pager diff", "sed -n '1,5p' a-i"];
  const writers = [
    "cat a > b",
    "sed -ni p a",
    'echo "$(touch a)"',
    "cat a; make",
    "git add .",
    "find . -delete",
    "cats",
  ];
  assert.deepEqual([readers.filter(onlyReads), writers.filter(onlyReads)], [readers, []]);
});

Deno.test("a variable looks secret by its name or its value", () => {
  const secret = [["npm_config__authToken", "x"], ["A", "redis://:pw@host"], ["A", "https://ghp_x@host/r"], [
    "A",
    "jdbc:x://host?user=a&password=b",
  ]];
  const plain = [["PATH", "/bin"], ["PWD", "/"], ["GIT_AUTHOR_NAME", "a"], ["A", "ssh://git@host/r"], [
    "A",
    "http://h:80/@x",
  ]];
  assert.deepEqual([...secret, ...plain].filter(([name, value]) => looksSecret(name, value)), secret);
});
