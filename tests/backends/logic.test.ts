import assert from "node:assert/strict";
import fc from "fast-check";
import { classifyExit, classifyFailure } from "../../src/backends/claude/failures.ts";
import { ClaudeModels } from "../../src/backends/claude/models.ts";
import { finishedWorkIn, header } from "../../src/backends/claude/transcript.ts";
import { UsageMeter } from "../../src/backends/claude/usage.ts";
import { hostRefusedTo } from "../../src/confinement/refusals.ts";
import { requestFault } from "../../tools/scripted-claude/request.ts";

const said = (id: string, block) => ({ type: "said", id, model: "m", content: [block] });
const wrote = (id: string, text: string, reason?: string) => [
  said(id, { type: "text", text }),
  ...reason ? [{ type: "stopped", reason }] : [],
];
const called = (id: string, call: string, name = "shell", input = {}) =>
  said(id, { type: "tool_use", id: call, name, input });
const result = (id: string) => ({ type: "result", id, text: `result ${id}`, isError: false });
const [task, nudge, message] = ["task", "nudge", "message"].map((type) => ({ type, text: type }));

Deno.test("only a whole answer counts as one", () => {
  const cases = [
    [wrote("a", "whole", "end_turn"), "whole"],
    [wrote("a", "half"), undefined],
    [wrote("a", "half", "max_tokens"), undefined],
    [wrote("a", "half", "refusal"), undefined],
    [wrote("a", " ", "end_turn"), undefined],
    [[...wrote("a", "half"), nudge, { type: "stopped", reason: "end_turn" }], undefined],
    [[...wrote("a", "1", "max_tokens"), nudge, ...wrote("b", "2"), nudge, ...wrote("c", "3", "end_turn")], "123"],
    [[...wrote("a", "half"), message, ...wrote("b", "again", "end_turn")], "again"],
    [[...wrote("a", "half", "refusal"), nudge, ...wrote("b", "no", "end_turn")], "no"],
    [[...wrote("a", "first", "end_turn"), message, called("b", "1"), result("1")], undefined],
    [[called("a", "1", "StructuredOutput", { n: 1 })], '{"n":1}'],
  ];
  for (const [items, answer] of cases) {
    assert.equal(finishedWorkIn([header(), task, ...items]).answer, answer, JSON.stringify(items));
  }
});

Deno.test("wherever a transcript is cut, the API takes what is left, and no result is lost", () => {
  const response = fc.record({ calls: fc.nat(3), isEager: fc.boolean(), restarts: fc.boolean() });
  fc.assert(
    fc.property(fc.array(response, { maxLength: 6 }), fc.nat(), (responses, cut) => {
      const all = responses.flatMap(({ calls, isEager, restarts }, at) => {
        const ids = Array.from({ length: calls }, (_, n) => `${at}.${n}`);
        const work = isEager
          ? ids.flatMap((id) => [called(`${at}`, id), result(id)])
          : [...ids.map((id) => called(`${at}`, id)), ...ids.map(result)];
        const thought = said(`${at}`, { type: "thinking", thinking: "", signature: "s" });
        return restarts ? [thought, ...work.slice(0, -1), header(), message] : [thought, ...work];
      });
      const items = all.slice(0, cut % (all.length + 1));
      const { messages } = finishedWorkIn([header(), task, ...items]);
      assert.equal(requestFault({ messages }), undefined);
      assert.ok(messages.every(({ role, content }) => role === "user" || content.at(-1).type !== "thinking"));
      assert.equal(
        JSON.stringify(messages).match(/"result \d/g)?.length ?? 0,
        items.filter(({ type }) => type === "result").length,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a transcript of another backend or a later version is not carried on", () => {
  const work = [task, ...wrote("a", "whole", "end_turn")];
  for (const first of [{ ...header(), version: 2 }, { type: "try", version: 2, inherits: "nothing" }, null]) {
    assert.deepEqual(finishedWorkIn([first, ...work]), { messages: [], answer: undefined });
  }
});

Deno.test("Claude Code's failures are classified", () => {
  const kindOf = (names: string[], status: number | null, message = "") =>
    classifyFailure({ names, status, message }, true).kind;
  assert.equal(kindOf(["authentication_failed", "no_credential"], null), "fatal");
  assert.equal(kindOf(["billing_error"], 400), "fatal");
  assert.equal(kindOf(["unknown"], 400, "You have reached your specified API usage limits."), "fatal");
  assert.equal(kindOf(["invalid_request", "prompt_too_long"], 400), "terminal");
  assert.equal(kindOf(["unknown"], 400, "500 is too many"), "unexplained");
  assert.deepEqual(
    [classifyExit(1, "", false), classifyExit(137, "", false), classifyExit(1, "", true)].map(({ kind }) => kind),
    ["unexplained", "transient", "transient"],
  );
});

Deno.test("a model is a listed name, or an id of a listed family", () => {
  const listed = [{ value: "opus[1m]", resolvedModel: "claude-opus-5-6[1m]", supportedEffortLevels: ["low", "high"] }, {
    value: "haiku",
  }];
  const models = new ClaudeModels(listed, "own-gateway-model");
  for (const name of ["opus", "claude-opus-5-6", "us.anthropic.claude-haiku-4-5-v1:0", "own-gateway-model"]) {
    assert.equal(models.modelProblem(name), undefined, name);
  }
  for (const name of ["gpt-5.5", "claude-opsu-5-6", ""]) assert.match(models.modelProblem(name), /has no model/);
  assert.deepEqual(["opus", "claude-opus-4-1", "haiku"].map((name) => models.nearestEffort(name, "none")), [
    "low",
    "low",
    undefined,
  ]);
});

Deno.test("input that only the start of a stream tells of is counted, and a response with no counts is unknown", () => {
  const meter = new UsageMeter();
  const respond = (start, usage) => {
    meter.newUsage({ type: "stream_event", event: { type: "message_start", message: { usage: start } } });
    return meter.newUsage({
      type: "stream_event",
      event: { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
    });
  };
  const { inputTokens, outputTokens } = respond({ input_tokens: 5, cache_read_input_tokens: 2, output_tokens: 1 }, {
    output_tokens: 9,
  });
  assert.deepEqual([inputTokens, outputTokens, respond(undefined, undefined)], [7, 9, null]);
});

Deno.test("a 403 names a refused host only if that was not granted", () => {
  const hostOf = (script: string, output: string, network = { hosts: ["a.org", "*.b.org"] }) =>
    hostRefusedTo(script, output, { network });
  assert.equal(hostOf("curl https://C.org/x", "curl: (56) CONNECT tunnel failed, response 403"), "c.org");
  assert.equal(hostOf("npm ci", "see https://docs.org\nnpm error 403 Forbidden - GET https://u:p@r.org/x"), "r.org");
  assert.equal(hostOf("curl https://x.b.org http://localhost:1 https://a.org", "error: 403"), undefined);
  assert.equal(hostOf("curl https://c.org", "timed out"), undefined);
  assert.equal(hostOf("curl https://c.org", "403", "open"), undefined);
});
