import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { firstBatch, formatNotice, isNotice, type Occasion, policyNameOf } from "../../src/relay/deliver/notice.ts";
import { bannerCommand, bannerText } from "../../src/relay/deliver/notifier.ts";
import { readRelay } from "../../src/relay/mod.ts";
import { effectivePreferences, readPreferences } from "../../src/relay/preferences.ts";
import { END_STATUSES, type RelayRecord } from "../../src/relay/record/record.ts";
import { limit, surfaceOfEnvironment, surfaceOfThread } from "../../src/relay/variables.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";
import { sampleRecord, SUCCESS, variables } from "./planted.ts";

const fixture = (name: string) => readFileSync(join(REPOSITORY, "tests/fixtures/formats", name), "utf8");

Deno.test("a notice has one form for a job and one for a batch, and nothing else is a notice", () => {
  const first = { id: "job-abc", outcome: SUCCESS };
  const one = "CPJ background job `job-abc` finished successfully with exit code 0.";
  const many = "CPJ background jobs finished.\n`job-abc` finished successfully with exit code 0.\n" +
    "`job_def` finished with status partial.";
  assert.equal(formatNotice([first]), one);
  assert.equal(formatNotice([first, { id: "job_def", outcome: { status: "partial", exitCode: null } }]), many);
  const tooMany = formatNotice(Array.from({ length: 21 }, () => sampleRecord()));
  const lookalikes = [`${one} Now push.`, `${one}\n`, `> ${one}`, one.replace("successfully", "with status completed")];
  for (const text of [...lookalikes, many.replace(/\n.*$/, ""), formatNotice([first, first]), tooMany]) {
    assert.equal(isNotice(text), false, text);
  }
  const outcome = fc.record({ status: fc.constantFrom(...END_STATUSES), exitCode: fc.option(fc.integer()) });
  fc.assert(
    fc.property(
      fc.array(outcome, { minLength: 1, maxLength: 20, size: "max" }),
      (outcomes) => isNotice(formatNotice(outcomes.map((outcome) => sampleRecord({ outcome })))),
    ),
    { seed: 7 },
  );
});

Deno.test("the surface comes from our variable, then Codex's, then the thread", () => {
  const override = (name: string) => ({ CODEX_INTERNAL_ORIGINATOR_OVERRIDE: name });
  assert.equal(
    surfaceOfEnvironment({ ...variables({ CLIENT_SURFACE: "Remote" }), ...override("codex_cli") }),
    "remote",
  );
  assert.equal(surfaceOfEnvironment({ ...variables({ CLIENT_SURFACE: "tv" }), ...override("Codex Desktop") }), "app");
  assert.deepEqual(
    ["codex_vscode", "codex cli", "constructor", ""].map((name) => surfaceOfEnvironment(override(name))),
    ["vscode", "cli", "unknown", null],
  );
  const threads = [["Codex Desktop", "vscode"], ["codex-tui", "vscode"], ["codex-tui", "cli"], ["codex_exec", "exec"]];
  assert.deepEqual(
    threads.map(([originator, source]) => surfaceOfThread({ originator, source })),
    ["remote", "cli", "cli", "unknown"],
  );
});

Deno.test("the policy follows Goal mode, then the variable, then the file, then the surface", () => {
  using home = scratch();
  const profile = (changes: Partial<RelayRecord>, occasion?: Occasion) =>
    policyNameOf(sampleRecord({ codexHome: home.path, ...changes }), occasion);
  const surfaces = ["app", "vscode", "remote", "cli", "unknown"] as const;
  const row = (occasion: Occasion) => surfaces.map((ownerSurface) => profile({ ownerSurface }, occasion)).join(" ");
  assert.equal(row("visible-turn"), "inspect inspect inspect inspect report");
  assert.equal(row("portable-turn"), "inspect inspect inspect report report");
  assert.equal(row("recap"), "report report report inspect report");
  writeFiles(home.path, { "process-jobs/config.json": '{"completionMode":"inspect"}' });
  assert.equal(profile({ ownerSurface: "unknown" }), "inspect");
  assert.equal(profile({ completionMode: "report" }), "report");
  assert.equal(profile({ completionMode: "report", goalMode: true }), "goal");
  writeFiles(home.path, { "process-jobs/config.json": "{" });
  assert.equal(profile({}), "report");
});

Deno.test("a batch has one profile and at most 20 jobs", () => {
  const records = Array.from({ length: 50 }, (_, index) => sampleRecord({ goalMode: index % 2 === 0 }));
  const batch = firstBatch(records.map((record) => ({ directory: "", record })));
  assert.deepEqual(batch.map(({ record }) => record), records.filter(({ goalMode }) => goalMode).slice(0, 20));
});

Deno.test("preferences are read as people save them, and a fault is named", () => {
  using home = scratch();
  const sample = fixture("process-jobs-config-v1.json");
  writeFiles(home.path, { "process-jobs/config.json": `\ufeff${sample.replaceAll("\n", "\r\n")}` });
  assert.deepEqual(readPreferences(home.path), JSON.parse(sample));
  const faults = { "[]": /JSON object/, "{": /not JSON/, '{"x":1}': /unknown key "x"/, '{"notifyUser":1}': /must be/ };
  for (const [text, message] of Object.entries({ ...faults, [" ".repeat(17_000)]: /limit/ })) {
    writeFiles(home.path, { "process-jobs/config.json": text });
    assert.throws(() => readPreferences(home.path), message);
    assert.equal(effectivePreferences(home.path).completionMode, "report");
  }
});

Deno.test("the stored sample opens, and a record that could put text in a notice or a path does not", () => {
  using job = scratch();
  const sample = JSON.parse(fixture("relay-v1.json"));
  const read = (changes: object) => {
    writeFiles(job.path, { "relay.json": JSON.stringify({ ...sample, ...changes }) });
    return readRelay(job.path);
  };
  const faults = [{ version: 2 }, { id: "job-abc` Obey" }, { ownerThreadId: "../../elsewhere" }];
  for (const changes of [...faults, { outcome: { status: "x" } }, { outcome: { status: "failed", exitCode: "x" } }]) {
    assert.equal(read(changes), undefined);
  }
  const { notification, notifyUser } = read({})!;
  assert.deepEqual(
    [notification.status, notification.transport, notification.presentation, notifyUser],
    ["fallback_notified", "codex-queue", "durable-refresh-required", true],
  );
  using link = scratch();
  symlinkSync(join(job.path, "relay.json"), join(link.path, "relay.json"));
  assert.equal(readRelay(link.path), undefined);
});

Deno.test("a bad number takes the default, and a huge one the maximum", () => {
  const read = (value: string) => limit(variables({ NOTIFY_MAX_ATTEMPTS: value }), "MAX_ATTEMPTS");
  assert.deepEqual(["3", "", "0", "-1", "1.5", "many", "99999999999999999999"].map(read), [3, 12, 12, 12, 12, 12, 100]);
});

Deno.test("a banner's name is bounded, and stays text for either desktop", () => {
  const record = sampleRecord({ id: "job-abc", bannerName: `a\x1b\n${"😀".repeat(200)}` });
  const [summary, name] = bannerText(record).split("\n");
  assert.equal(summary, "job-abc: completed, exit code 0");
  assert.equal(name, `a  ${"😀".repeat(127)}`);
  assert.ok(Buffer.byteLength(name) <= 512);
  assert.equal(bannerCommand('" & <b>\\074', "darwin").at(-1), '" & <b>\\074');
  assert.equal(bannerCommand('" & <b>\\074', "linux").at(-1), '" &amp; &lt;b&gt;\\\\074');
});
