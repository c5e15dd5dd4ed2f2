import assert from "node:assert/strict";
import fc from "fast-check";
import stringWidth from "string-width";
import { NO_USAGE } from "../../src/backends/backend.ts";
import { begin, fold } from "../../src/journal/fold.ts";
import { RunState } from "../../src/journal/state.ts";
import { noShortfall } from "../../src/journal/terms.ts";
import { clockTime, compactCount, measuredTime } from "../../src/view/format.ts";
import { bar } from "../../src/view/live/census.ts";
import { renderScreen, renderSummary } from "../../src/view/live/render.ts";
import { standingOf } from "../../src/view/standing.ts";

/** A run that is told what happens, and at which second. Its agents are called in the order of their numbers. */
function story({ budget = null, ...started } = {}) {
  const run = new RunState();
  const fact = (second: number, kind: string, fields = {}) =>
    fold(run, { kind: `workflow.${kind}`, ...fields }, second * 1000);
  const start = (second: number) => {
    const ids = { runId: "run_1", launchRunId: "run_1", at: second * 1000 };
    run.steps.clear();
    begin(run, {
      ...ids,
      workflowName: "audit",
      resumeCommand: "",
      phases: [],
      notices: [],
      runtime: { budget },
      ...started,
    });
  };
  start(0);
  const standing = () => JSON.parse(JSON.stringify(standingOf(run, undefined)));
  return {
    standing,
    fact,
    start,
    note: (second: number, kind: string, fields = {}) => fact(second, "note", { note: { kind, ...fields } }),
    agent(second: number, name: string, number: number, phase: string | null, { tokens, text, ...fields } = {}) {
      const key = String(number);
      const [callKey, agentCallKey] = [key, key];
      if (!run.attempt.calls.has(key)) {
        const call = { agentIndex: number - 1, agentId: `agent_${number}`, label: text ?? `job ${number}`, phase };
        fact(second, "agent.started", {
          ...call,
          agentCallKey,
          prompt: text ?? "Look.",
          semanticOpts: { capabilities: {} },
        });
      }
      if (tokens) fact(second, "agent.spent", { agentCallKey, usage: { ...NO_USAGE, ...tokens } });
      if (name === "started") fact(second, "call.dispatched", { callKey });
      if (name === "activity" || name === "retrying") {
        fact(second, `agent.${name}`, { agentCallKey, activity: text, error: text, ...fields });
      }
      if (name === "reused") run.steps.get(key).ending = { result: "Fine." };
      if (name === "completed") fact(second, "agent.completed", { agentCallKey, result: text ?? "Fine." });
      if (name === "failed") {
        fact(second, "agent.failed", {
          agentCallKey,
          reason: "workflow_agent_failed",
          message: text ?? "No.",
          ...fields,
        });
      }
      if (/reused|completed|failed/.test(name)) fact(second, "call.delivered", { callKey });
    },
    screen: (second: number, width = 80, height = 24, hasColor = false) =>
      renderScreen(standing(), { width, height, hasColor }, second * 1000, "Ctrl-C leaves"),
  };
}

Deno.test("the screen shows each agent's state, activity, tokens and time", () => {
  const run = story({
    budget: 10_000,
    phases: [{ title: "Map" }, { title: "Audit" }, { title: "Sum", detail: "Rank" }],
  });
  run.agent(0, "reused", 1, "Map");
  for (const number of [2, 3, 4, 5]) run.agent(1, "started", number, "Audit");
  run.agent(1, "queued", 6, "Audit");
  run.agent(9, "completed", 2, "Audit", { tokens: { inputTokens: 9840, outputTokens: 2500 } });
  run.agent(20, "failed", 3, "Audit", { tokens: { inputTokens: 900 }, message: "Too\nlong." });
  run.agent(30, "activity", 4, "Audit", { activity: "rg token", tokens: { inputTokens: 2000 } });
  run.agent(60, "retrying", 5, "Audit", { delayMs: 0, error: "500" });
  run.agent(60, "retrying", 5, "Audit", { delayMs: 9000, error: "503" });
  run.note(61, "log", { message: "one\r\ntwo" });
  run.note(62, "limited", { until: new Date(315_000).toISOString(), error: "" });
  assert.deepEqual(run.screen(65, 72), [
    "‖ audit  waiting                                  15.2k tokens · 1m 05s",
    "  ━━━━━━╍╍╍──────── 2/6 agents  1 failed · 2 running · 1 queued · 1 re…",
    "  ━━━━───────────── 25% of budget  2.5k of 10.0k output tokens",
    "  At a usage limit: trying again in 4m 10s",
    "",
    "✓ Map        1/1  1 reused",
    "  ✓ 1 job 1  reused Fine.",
    "⠋ Audit      1/5  1 failed · 2 running · 1 queued         15.2k  1m 04s",
    "  ✓ 2 job 2  Fine.                                        12.3k      8s",
    "  ✗ 3 job 3  Too long.                                      900     19s",
    "  ⠋ 4 job 4  rg token                                      2.0k  1m 04s",
    "  ↻ 5 job 5  retry 2 in 4s: 503                                  1m 04s",
    "  · 6 job 6  queued",
    "○ Sum        Rank",
    "",
    "│ one",
    "│ two",
    "",
    "Ctrl-C leaves · run_1",
  ]);
  run.note(70, "lifted");
  run.note(70, "paused");
  assert.match(run.screen(70).join("\n"), /^‖ audit {2}paused[^]*\n {2}Paused: [^]*retry 2 after: 503/);
  assert.doesNotMatch(run.screen(70).join("\n"), /usage limit/);
});

Deno.test("of 1,000 agents, running and failed ones are shown and the rest are counted", () => {
  const run = story();
  for (let number = 1; number <= 1000; number++) run.agent(0, "queued", number, "Scan");
  for (let number = 1; number <= 600; number++) run.agent(1, "started", number, "Scan");
  for (let number = 1; number <= 560; number++) run.agent(2, number % 200 ? "completed" : "failed", number, "Scan");
  const text = run.screen(3).join("\n");
  assert.match(text, /558\/1000 {2}2 failed · 40 running · 400 queued/);
  const rows = [...text.matchAll(/^ {2}(\S) +(\d+) job/gm)].map(([, sign, number]) => `${sign}${number}`);
  assert.deepEqual(rows, ["✗200", "✗400", ...Array.from({ length: 15 }, (_, index) => `⠼${561 + index}`)]);
  assert.match(text, /… 983 more agents/);
});

Deno.test("of many phases, the one at work is shown", () => {
  const run = story({ phases: Array.from({ length: 90 }, (_, index) => ({ title: `Round ${index}` })) });
  run.note(1, "phase", { title: "Round 50" });
  run.agent(1, "started", 1, "Round 50");
  assert.match(run.screen(2, 80, 8).join("\n"), /Round 49.*\n. Round 50.*\n.*job 1[^]*… 86 more phases/);
});

Deno.test("a retry starts the table afresh, and keeps the clock and the cost", () => {
  const run = story();
  run.agent(1, "failed", 1, null, { tokens: { inputTokens: 500 } });
  run.fact(2, "run.failed", { reason: "workflow_agent_failed", retry: { index: 1, limit: 3 } });
  run.start(4);
  run.agent(5, "started", 1, null, { tokens: { inputTokens: 70 } });
  const [title, counts] = run.screen(6);
  assert.match(title, /running · retry 1 of 3 +570 tokens · 6s$/);
  assert.match(counts, /0\/1 agents {2}1 running$/);
});

Deno.test("a run that fell short never looks complete", () => {
  const endings = {
    "! audit  partial result": (run) =>
      run.fact(5, "run.completed", { shortfall: { ...noShortfall(), partial: true } }),
    "■ audit  cancelled": (run) => run.fact(5, "run.failed", { reason: "workflow_aborted" }),
    "✗ audit  failed": (run) => run.fact(5, "run.failed", { reason: "workflow_failed" }),
    "✗ audit  interrupted": () => true,
  };
  for (const [title, end] of Object.entries(endings)) {
    const run = story();
    run.agent(5, "started", 1, "Scan");
    const wasInterrupted = end(run);
    const text = renderSummary(run.standing(), { width: 80, height: 24, hasColor: false }, 99_000, wasInterrupted).join(
      "\n",
    );
    assert.match(text, new RegExp(`^${title} .* 5s$`, "m"));
    assert.match(text, /■ Scan {2}0\/1 {2}1 unfinished/);
    assert.doesNotMatch(text, /✓|running/);
  }
});

Deno.test("any text on any terminal stays inside it, and controls nothing", () => {
  const pieces = [
    "\x1b[2J",
    "\x1b]0;x\x07",
    "\x9b1m",
    "\r",
    "\n",
    "\t",
    "\u202e",
    "\u2028",
    "漢字",
    "👩‍💻",
    "é",
    "word ",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));
  const kind = fc.constantFrom("queued", "started", "activity", "retrying", "completed", "failed");
  const steps = fc.array(fc.tuple(kind, text), { maxLength: 25 });
  const size = fc.tuple(fc.integer({ min: 1, max: 160 }), fc.integer({ min: 1, max: 40 }));
  const property = fc.property(text, steps, size, (name, steps, [width, height]) => {
    const run = story({ workflowName: name, drift: name, budget: 9, phases: [{ title: name, detail: name }] });
    steps.forEach(([kind, text], index) => {
      const phase = index % 3 ? name : text;
      if (kind !== "queued") run.agent(1, "started", index + 1, phase, { text });
      run.agent(1, kind, index + 1, phase, { text, delayMs: 5000 });
      run.note(1, "log", { message: text });
    });
    const lines = run.screen(2, width, height);
    assert.ok(lines.length <= height);
    for (const line of lines) {
      assert.ok(stringWidth(line) < width, line);
      assert.doesNotMatch(line, /[\p{Cc}\u202e\u2028]/u);
    }
    const uncolored = run.screen(2, width, height, true).map((line) => line.replace(/\p{Cc}\[\d+m/gu, "").trimEnd());
    assert.deepEqual(uncolored, lines);
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

Deno.test("a bar is full only when all is done, and hides no part", () => {
  const drawn = (done, failed, whole) =>
    bar([[done, "green"], [failed, "red", "x"]], whole, 10).map(({ text }) => text);
  assert.equal(drawn(999, 0, 1000).join(""), "━━━━━━━━━─");
  assert.equal(drawn(999, 1, 1000).join(""), "━━━━━━━━━x");
  assert.equal(drawn(1, 1, 1000).join(""), "━x────────");
  assert.equal(drawn(0, 0, 0).join(""), "──────────");
  assert.equal(drawn(30, 0, 20).join(""), "━━━━━━━━━━");
});

Deno.test("figures round into the next unit", () => {
  assert.deepEqual(
    [999, 1000, 99_949, 99_950, 999_499, 999_500].map(compactCount).join(),
    "999,1.0k,99.9k,100k,999k,1.0M",
  );
  assert.deepEqual([-5, 59_999, 60_000, 3_725_000].map(clockTime), ["0s", "59s", "1m 00s", "1h 02m"]);
  assert.deepEqual([999, 1000, 59_949, 59_950].map(measuredTime), ["999ms", "1.0s", "59.9s", "1m 00s"]);
});
