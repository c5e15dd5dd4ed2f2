import assert from "node:assert/strict";
import { writeFiles } from "../support/scratch.ts";
import { claim, lenses, places, planted, REFUSED, reportAll, reviewWorld, verdict } from "./reviewer.ts";

const HIGH = { level: "high" };
const LENIENT = ["--ref-policy", "lenient"];
const TWO_BUGS = { "a.js": "ok\nBUG_a\n", "b.js": "BUG_b\n" };

function effortsOf(asked: { role: string; effort: string | undefined }[]) {
  return [...new Set(asked.map(({ role, effort }) => `${role}:${effort}`))];
}

Deno.test("a review at xhigh merges, verifies, sweeps and gives every field", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "ok\nBUG_real\nBUG_false\nswept\ntwin\n" });
  world.answers = {
    scope: () => lenses(2),
    sweep: () => ({
      candidates: [
        claim("./a.js", 4, "Swept", { evidenceRefs: ["`a.js`", "hunk:a.js:1"] }),
        claim("a.js", 5, "Twin"),
        claim("a.js", 3, "BUG_false"),
      ],
    }),
    verify: (prompt) =>
      prompt.includes('"BUG_false"')
        ? verdict("REFUTED")
        : prompt.includes('"Swept"')
        ? verdict("PLAUSIBLE", "P3")
        : undefined,
    synthesis(prompt) {
      const [real, twin, swept] = reportAll(prompt);
      return {
        decisions: [real, { ...twin, action: "merge", coveredBy: real!.candidateId }, swept],
        summary: "Fix it.",
      };
    },
  };
  const run = await world.review({ prompt: "Mind the locks." });
  const { findings: [real, swept], provenance, synthesis, ...rest } = run.json;
  assert.deepEqual(rest, {
    level: "xhigh",
    summary: "2 findings (1 P1, 1 P3); 1 file reviewed in full. Fix it.",
    degraded: null,
    coverage: { shards: 1, reviewed: ["a.js"], skipped: [] },
    stats: {
      ...{ finders: 3, candidates: 7, verified: 4, refuted: 1, reported: 2, verifierAttempts: 4 },
      ...{ normalizedRefs: 2, repairedCitations: 0, refDrops: 0, unverified: 0 },
      dropped: { duplicate: 4, notMaterial: 0, reportCap: 0, unsupportedEvidence: 0, superseded: 0 },
      capped: { lenses: 0, candidates: 0 },
    },
  });
  const { candidateId, candidateDigest, synthesisDecision: { mergeCandidates, ...decision }, ...fields } = real;
  assert.deepEqual(fields, {
    ...claim("a.js", 2, "BUG_real", { evidenceRefs: ["hunk:unstaged:a.js:1"] }),
    ...verdict("CONFIRMED"),
    lens: { key: "lens-0", title: "Lens 0" },
  });
  assert.match(`${candidateId} ${candidateDigest}`, /^candidate_\w{12} sha256:\w{64}$/);
  assert.deepEqual(decision, { action: "report", reasonCategory: "material", reason: "Real." });
  assert.equal(mergeCandidates.length, 2);
  assert.deepEqual(
    [swept.file, swept.verdict, swept.lens.key, swept.evidenceRefs],
    ["a.js", "PLAUSIBLE", "sweep", ["file:a.js", "hunk:unstaged:a.js:1"]],
  );
  assert.deepEqual([synthesis.mode, synthesis.fallbackReason, synthesis.decisions.length], ["agent", null, 6]);
  assert.match(`${provenance.contextHash} ${provenance.allowedEvidenceIndexDigest}`, /^sha256:\w{64} sha256:\w{64}$/);
  assert.deepEqual([provenance.diffBaseRef, JSON.parse(provenance.truncation.raw)], [null, { truncated: false }]);

  const asked = world.takeAsked();
  assert.deepEqual(effortsOf(asked), ["scope:xhigh", "find:high", "verify:xhigh", "sweep:xhigh", "synthesis:xhigh"]);
  assert.ok(asked.every(({ prompt }) => prompt.includes("Mind the locks.")));
  assert.deepEqual(run.named("workflow.phase.started").map(({ title }) => title), [
    "Scope",
    "Find",
    "Verify",
    "Sweep",
    "Report",
  ]);
});

Deno.test("at high there is no sweep, what each cap cuts is counted, and the most severe stay", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "row\n".repeat(20) });
  const claims = (from: number, count: number) =>
    Array.from(
      { length: count },
      (_, n) => claim("a.js", from + n, `Defect ${from + n}`, { severity: n < 2 ? "P3" : "P2" }),
    );
  world.answers = {
    scope: () => lenses(9),
    find: (prompt) => ({
      candidates: prompt.includes("Lens 0") ? claims(1, 8) : prompt.includes("Lens 1") ? claims(11, 6) : [],
    }),
    verify: (prompt) => verdict("CONFIRMED", prompt.includes("Defect 16") ? "P0" : "P2"),
  };
  const { findings, stats, summary } = (await world.review()).json;
  assert.deepEqual(findings.map(({ line }: { line: number }) => line), [16, 3, 4, 5, 6, 7, 8, 11, 12, 13]);
  assert.deepEqual([stats.finders, stats.capped, stats.dropped.reportCap], [8, { lenses: 1, candidates: 2 }, 2]);
  assert.match(summary, /cap: 1\. .* 2 candidates\. .* 2 findings\./);
  assert.deepEqual(effortsOf(world.takeAsked()), ["scope:medium", "find:high", "verify:high", "synthesis:high"]);
});

Deno.test("a review is clean only when every agent answered and nothing stood", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  world.answers = { verify: () => verdict("REFUTED") };
  const clean = await world.review();
  assert.deepEqual([clean.code, clean.json.findings, clean.json.degraded], [0, [], null]);
  assert.equal(clean.json.summary, "No findings (2 refuted, 0 not material); 2 files reviewed in full.");

  const failures = [
    [{ scope: () => lenses(0) }, "workflow_structured_output_failed"],
    [
      { scope: () => lenses(2), find: (p: string) => p.includes("Lens 1") ? REFUSED : { candidates: [] } },
      "workflow_agent_terminal",
    ],
    [{ verify: (p: string) => p.includes("BUG_a") ? REFUSED : verdict("REFUTED") }, "workflow_agent_terminal"],
    [{ verify: () => verdict("REFUTED"), sweep: () => REFUSED }, "workflow_agent_terminal"],
  ] as const;
  for (const [answers, reason] of failures) {
    world.answers = answers;
    const { code, json: { failure } } = await world.review("sweep" in answers ? {} : HIGH);
    assert.deepEqual([code, failure.reason], [1, reason]);
    assert.match(failure.error, /The review is incomplete/);
  }
});

Deno.test("findings beside a failed finder and verifier are degraded, and a resume runs only those two", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  world.answers = {
    scope: () => lenses(2),
    find: (prompt) => prompt.includes("Lens 1") ? REFUSED : undefined,
    verify: (prompt) => prompt.includes("BUG_b") ? REFUSED : undefined,
  };
  const run = await world.review();
  const { summary, degraded, coverage, stats } = run.json;
  assert.deepEqual(places(run.json), ["BUG_a a.js:2"]);
  assert.match(summary, /^Incomplete review\. 1 finding/);
  assert.deepEqual(
    degraded.entries.map((
      { subject, stage, dropped }: Record<string, Record<string, string>>,
    ) => [subject, stage, dropped!.claim]),
    [["scope_file", "find", null], ["verifier_result", "verify", "BUG_b"]],
  );
  assert.deepEqual([coverage.reviewed, coverage.skipped[1], stats.unverified], [[], {
    path: "b.js",
    reason: "partly_reviewed",
  }, 1]);
  assert.equal(run.named("workflow.completed")[0].partial, true);

  world.takeAsked();
  world.answers = {};
  const { json } = await world.run("--resume-from-run-id", run.runId);
  assert.deepEqual([places(json), json.degraded], [["BUG_a a.js:2", "BUG_b b.js:1"], null]);
  assert.deepEqual(world.takeAsked().map(({ role }) => role), ["find", "verify", "synthesis"]);
});

Deno.test("a false line, ref or file gets a repair", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  world.answers = {
    find: () => ({
      candidates: [
        claim("a.js", 99999, "Line"),
        claim("b.js", 1, "Ref", { evidenceRefs: ["hunk:unstaged:b.js:7"] }),
        claim("nowhere.js", 1, "File"),
      ],
    }),
    repair: (prompt) =>
      prompt.includes("nowhere.js")
        ? { value: { file: "a.js", line: 1 } }
        : { file: prompt.includes("99999") ? "a.js" : "b.js", line: null },
  };
  const { json } = await world.review();
  assert.deepEqual(places(json), ["File a.js:1", "Line a.js:null", "Ref b.js:null"]);
  assert.deepEqual([json.stats.repairedCitations, json.degraded], [3, null]);
  assert.deepEqual(json.findings.flatMap(({ evidenceRefs }: { evidenceRefs: string[] }) => evidenceRefs).sort(), [
    "file:a.js",
    "file:b.js",
    "hunk:unstaged:a.js:1",
  ]);
});

Deno.test("line 99999, unrepaired, fails a strict review resumably and degrades a lenient one", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  const stubborn = {
    find: (prompt: string) => ({ candidates: [claim("a.js", 99999, "Far"), ...planted(prompt).slice(1)] }),
    repair: () => ({ file: "a.js", line: 99999 }),
  };
  world.answers = stubborn;
  const strict = await world.review();
  assert.deepEqual([strict.code, strict.json.failure.reason], [1, "workflow_structured_output_failed"]);
  assert.match(strict.json.failure.error, /"a.js" has no line 99999.*--ref-policy lenient/s);

  const lenient = await world.review(HIGH, ...LENIENT);
  const { degraded, stats, synthesis } = lenient.json;
  assert.match(lenient.events[0].message, /--ref-policy lenient/);
  assert.deepEqual(places(lenient.json), ["BUG_b b.js:1"]);
  assert.deepEqual([degraded.refDrops, stats.refDrops, stats.dropped.unsupportedEvidence], [1, 1, 1]);
  assert.deepEqual([degraded.entries[0].subject, degraded.entries[0].dropped.claim], ["candidate", "Far"]);
  const { droppedSubject, droppedFile, droppedClaim } = synthesis.decisions.at(-1);
  assert.deepEqual([droppedSubject, droppedFile, droppedClaim], ["candidate", "a.js", "Far"]);

  world.answers = { ...stubborn, verify: () => verdict("REFUTED") };
  assert.match((await world.review(HIGH, ...LENIENT)).json.summary, /^Incomplete review\..* not a clean result/);
  world.answers = { ...stubborn, find: () => ({ candidates: [claim("a.js", 99999, "Far")] }) };
  assert.match((await world.review(HIGH, ...LENIENT)).json.failure.error, /The review is incomplete/);

  const stored = lenient.named("workflow.started")[0].scriptPath;
  for (const flags of [["--resume-from-run-id", lenient.runId], ["--script-path", stored]]) {
    assert.match((await world.run(...flags)).json.failure.error, /pass --ref-policy lenient/);
  }
  assert.match((await world.run("--resume-from-run-id", strict.runId, ...LENIENT)).stderr, /pass --ref-policy strict/);

  world.takeAsked();
  world.answers = { repair: () => ({ file: "a.js", line: 2 }) };
  assert.deepEqual(places((await world.run("--resume-from-run-id", strict.runId)).json), [
    "BUG_b b.js:1",
    "Far a.js:2",
  ]);
  assert.deepEqual(world.takeAsked().map(({ role }) => role), ["repair", "verify", "verify", "synthesis"]);
});

Deno.test("a synthesis that fails or loses a finding gives way to the script's", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  const edited = (edit: (rows: ReturnType<typeof reportAll>) => object[]) => (prompt: string) => ({
    decisions: edit(reportAll(prompt)),
    summary: "All is well.",
  });
  const cases = [
    [() => REFUSED, /failed/],
    [edited((rows) => rows.slice(1)), /0 times/],
    [edited((rows) => rows.map((row) => ({ ...row, action: "drop" }))), /a confirmed P1/],
    [
      edited((rows) => rows.map((row, n) => ({ ...row, action: "merge", coveredBy: rows[1 - n]!.candidateId }))),
      /no reported/,
    ],
  ] as const;
  for (const [synthesis, reason] of cases) {
    world.answers = { synthesis };
    const { json } = await world.review();
    assert.deepEqual([json.synthesis.mode, json.summary], [
      "script_fallback",
      "2 findings (2 P1); 2 files reviewed in full.",
    ]);
    assert.match(json.synthesis.fallbackReason, reason);
  }
});

Deno.test("a spent budget fails the review, and a larger one finishes it", async () => {
  await using world = await reviewWorld();
  world.change(TWO_BUGS);
  const { code, json, runId } = await world.review(HIGH, "--budget", "20");
  assert.equal(code, 1);
  assert.match(json.failure.error, /budget is exhausted/);
  assert.deepEqual(world.takeAsked().map(({ role }) => role), ["scope", "find"]);
  assert.equal((await world.run("--resume-from-run-id", runId, "--budget", "1k")).json.findings.length, 2);
  assert.deepEqual(world.takeAsked().map(({ role }) => role), ["verify", "verify", "synthesis"]);
});

Deno.test("an edit in a finding's shard gets it a new verdict, though its own lines are the same", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "BUG_a\n", "guard.js": "none\n" });
  const { runId } = await world.review();
  writeFiles(world.project, { "guard.js": "guard();\n" });
  world.answers = { verify: () => verdict("REFUTED") };
  assert.deepEqual((await world.run("--resume-from-run-id", runId)).json.findings, []);
});

Deno.test("a review whose finder ran the tests is complete, and cannot write even where the run may", async () => {
  await using world = await reviewWorld();
  world.change({ "a.js": "ok\n" });
  const printed: string[] = [];
  const command = "mktemp -d >/dev/null && echo passed; mkdir .pytest_cache; echo x > a.js";
  world.answers = {
    find: (_, { outputs }) => outputs.length ? void printed.push(...outputs) : { kind: "run", command },
  };
  for (const flags of [[], ["--agent-file-write", "workspace"]]) {
    const run = await world.review(HIGH, ...flags);
    assert.match(printed.pop()!, /passed\n.*pytest_cache.*Read-only.*\n.*a\.js: Read-only/);
    assert.equal(run.named("workflow.completed")[0].partial, false);
    assert.doesNotMatch(run.stdout + run.stderr, /--agent-file-write (enabled|workspace) (to|would)/);
  }
});
