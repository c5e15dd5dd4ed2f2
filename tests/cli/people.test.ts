import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { parse } from "yaml";
import { lineHash } from "../../src/view/review/line-hash.ts";
import { lenses, REFUSED, reviewWorld, verdict } from "../builtins/reviewer.ts";
import { commitFiles, git, writeFiles, writeShellScript } from "../support/scratch.ts";
import { ACCEPT, CLI, createWorld, portable, REPOSITORY, ultracode } from "../support/world.ts";
import { openTerminal, terminalTest } from "../views/tools.ts";

const ACTIONS_EXAMPLE = join(REPOSITORY, "examples/review-pull-request.yml");

Deno.test("a run that completes in part exits with 3, attached or waited for, unless that is allowed", async () => {
  await using world = await createWorld();
  const script = portable(`return parallel([() => agent("[[say:a]]"), () => agent("[[flagged]]")])`);
  const attached = await world.run("--script", script);
  assert.deepEqual([attached.code, attached.json], [3, ["a", null]]);
  assert.equal((await world.run("--script", script, "--allow-partial")).code, 0);
  const { jobId } = (await world.cli("run", ACCEPT, "--script", script)).json;
  const waited = await world.cli("wait", jobId, "--result");
  assert.deepEqual([waited.code, waited.json], [3, ["a", null]]);
  for (const command of ["wait", "watch"]) {
    const codes = [await world.cli(command, jobId), await world.cli(command, jobId, "--allow-partial")];
    assert.deepEqual(codes.map(({ code }) => code), [3, 0], command);
  }
});

Deno.test("review fails on a serious finding, before it does on being incomplete, and ignores a saved namesake", async () => {
  await using world = await reviewWorld();
  commitFiles(world.project, { ".codex/workflows/code-review.js": ultracode(`return "saved"`) });
  writeFiles(world.project, { "a.js": "ok\nBUG_one\n" });
  const review = (...flags) => world.cli("review", "--level", "high", ...flags);
  const found = await review("check the locks");
  assert.equal(found.code, 4);
  assert.match(
    found.stdout,
    /^P1 a\.js:2: BUG_one\n {3}How it fails: It fails\.\n[^]*\n1 finding \(1 P1\); 1 file reviewed in full\.\n$/,
  );
  assert.match(world.takeAsked()[0].prompt, /check the locks/);
  assert.equal((await review("--fail-on", "P0", "--format", "markdown")).code, 0);

  world.answers = { scope: () => lenses(2), find: (prompt) => prompt.includes("Lens 0") ? REFUSED : undefined };
  assert.deepEqual([(await review()).code, (await review("--fail-on", "none", "--allow-partial")).code], [4, 0]);
  world.answers.verify = () => verdict("CONFIRMED", "P2");
  assert.deepEqual([(await review("--fail-on", "P2")).code, (await world.cli("resume")).code], [4, 4]);
  const incomplete = await review("--format", "json");
  assert.deepEqual([incomplete.code, incomplete.json.findings.length], [3, 1]);
  assert.match(
    incomplete.stderr,
    /the review is incomplete[^]*To finish it: ultracode-for-codex resume run_\S+ --format json/,
  );
  world.answers.find = undefined;
  const resumed = await world.cli("resume", "--fail-on", "p2");
  assert.equal(resumed.code, 4);
  assert.doesNotMatch(resumed.stdout, /Incomplete/);
});

Deno.test("a review with nothing to read says why, and passes only if nothing was written by hand", async () => {
  await using world = await createWorld();
  const notRepository = await world.cli("review");
  commitFiles(world.project, { "a.js": "a" });
  const clean = await world.cli("review");
  assert.deepEqual([notRepository.code, clean.code, clean.stdout], [1, 1, ""]);
  assert.match(clean.stderr, /no changes.*--base main/);
  const emptyRange = await world.cli("review", "--base", "main");
  assert.deepEqual([emptyRange.code, emptyRange.stdout], [0, "Nothing to review.\n"]);
  assert.equal((await world.cli("review", "--base", "nowhere")).code, 1);

  writeFiles(world.project, { "package-lock.json": "{}", "logo.png": new Uint8Array([0, 1]), "a.min.js": "x" });
  const benign = await world.cli("review", "--base", "main");
  assert.equal(benign.code, 0);
  assert.match(benign.stdout, /Skipped: package-lock\.json \(lockfile\)/);
  const toFile = `node ${CLI} review --base main > review.txt`;
  await promisify(execFile)("sh", ["-c", toFile], { cwd: world.project, env: world.env });
  assert.equal(readFileSync(join(world.project, "review.txt"), "utf8"), benign.stdout);
  rmSync(join(world.project, "review.txt"));
  const { runs: [sarif] } = (await world.cli("review", "--format", "sarif")).json;
  assert.deepEqual([sarif.results, sarif.invocations[0].executionSuccessful], [[], true]);
  writeFiles(world.project, { ".env": "TOKEN=made-up" });
  const secret = await world.cli("review", "--base", "main");
  assert.deepEqual([secret.code, secret.stdout, world.model.requests.length], [1, "", 0]);
  assert.match(secret.stderr, /"\.env" \(secret\)/);
});

Deno.test("the example for GitHub Actions gates a branch, with SARIF whose alerts keep their identity", async () => {
  await using world = await reviewWorld();
  commitFiles(world.project, { README: "A project.\n" });
  const BASE = git(world.project, "rev-parse", "HEAD").trim();
  writeShellScript(join(world.root, "bin/ultracode-for-codex"), `exec node ${CLI} "$@"`);
  const { run } = parse(readFileSync(ACTIONS_EXAMPLE, "utf8")).jobs.review.steps.find(({ id }) => id === "review");
  const env = { ...world.env, BASE, RUNNER_TEMP: world.root, GITHUB_OUTPUT: join(world.root, "output") };
  const logs = [];
  for (const [lens, above] of [["locks", ""], ["races", "new line\n"]]) {
    commitFiles(world.project, { "a.js": `${above}ok\nBUG_one\n` });
    world.answers = { scope: () => ({ lenses: [{ key: lens, title: lens, focus: "Look." }] }) };
    const { code } = await promisify(execFile)("bash", ["-e", "-c", run], { cwd: world.project, env }).catch((error) =>
      error
    );
    assert.deepEqual([code, readFileSync(env.GITHUB_OUTPUT, "utf8")], [4, "reported=true\n"]);
    rmSync(env.GITHUB_OUTPUT);
    logs.push(JSON.parse(readFileSync(join(world.root, "review.sarif"), "utf8")).runs[0]);
  }
  const [first, second] = logs.map((
    { results: [{ ruleId, partialFingerprints }], tool },
  ) => [ruleId, partialFingerprints, tool]);
  assert.deepEqual(first, second);
  const [{ id, fullDescription, help }] = logs[0].tool.driver.rules;
  assert.ok(id === first[0] && fullDescription.text && help.text);
  assert.deepEqual(logs.map(({ results }) => results[0].locations[0].physicalLocation.region.startLine), [2, 3]);
});

Deno.test("a line's hash ignores spaces and the kind of line end, and tells equal lines apart", () => {
  assert.equal(lineHash("", 1), "c129715d7a2bc9a3:1");
  assert.equal(lineHash(" a\r\nb\r\n \tc\r\n d", 2), lineHash("x\nb\nc\nd", 2));
  const [one, other] = [1, 2].map((line) => lineHash("same\n".repeat(60), line));
  assert.equal(one.replace(/1$/, "2"), other);
});

Deno.test({ name: "actionlint accepts our workflows", ignore: !which.sync("actionlint", { nothrow: true }) }, () => {
  const { status, stdout } = spawnSync("actionlint", [ACTIONS_EXAMPLE, ".github/workflows/ci.yml"], {
    cwd: REPOSITORY,
    encoding: "utf8",
  });
  assert.deepEqual([status, stdout], [0, ""]);
});

Deno.test("task prints its answer as text, and can be detached", async () => {
  await using world = await createWorld({
    script: ({ schema }) => schema ? undefined : { kind: "say", text: "Because\n\x1b[2Jof this." },
  });
  const answered = await world.cli("task", "Why?");
  assert.deepEqual([answered.code, answered.stdout], [0, "Because\n\\u001b[2Jof this.\n"]);
  const [jobId] = /job_\S+/.exec((await world.cli("task", "Why?", "--detach")).stdout);
  assert.equal((await world.cli("wait", jobId, "--result")).json, "Because\n\x1b[2Jof this.");
  assert.match((await world.cli("task")).stderr, /task needs <question>/);
});

Deno.test("a goal that does not converge exits with 3, and resume --arg gives it more rounds", async () => {
  await using world = await createWorld({
    script: ({ schema, body }) =>
      schema
        ? { kind: "say", text: JSON.stringify({ criterion1: { met: true, evidence: "Seen." } }) }
        : body.input.at(-1).role === "user"
        ? { kind: "run", command: "echo >> count" }
        : { kind: "say", text: "Done." },
  });
  commitFiles(world.project, { count: "" });
  const goal = ["goal", "Count to two", "--check", "[ $(wc -l < count) = 2 ]", "--max-rounds", "1"];
  const ungranted = await world.cli(...goal);
  assert.deepEqual([ungranted.code, world.model.requests.length], [1, 0]);
  assert.match(ungranted.stderr, /ultracode-for-codex goal 'Count to two' --check .* --agent-file-write workspace/);
  const short = await world.cli(...goal, "--allow", "write");
  assert.equal(short.code, 3);
  assert.match(short.stdout, /^Not met: This command passes[^]*Did not converge.*--arg maxRounds=6/);
  assert.match(
    (await world.cli("resume", "--arg", "maxRounds=6")).stderr,
    /had --agent-file-write workspace\. Pass that again/,
  );
  const more = await world.cli("resume", "--arg", "maxRounds=6", "--allow", "worktree,write", "--format", "json");
  assert.deepEqual([more.code, more.json.converged, more.json.rounds], [0, true, 2]);
  assert.match((await world.cli("resume")).stderr, /no unfinished run/);
});

Deno.test("--arg, --args-text and --allow", async () => {
  await using world = await createWorld();
  const echo = (...flags) => world.run("--script", portable("return args"), ...flags);
  const fields = ["n=3", "version=1.10", "list=[1,2]", "text=a=b,c", "empty=", "kept=false"].flatMap((
    field,
  ) => ["--arg", field]);
  const first = await echo("--args", '{"kept":true,"other":1}', ...fields);
  const expected = { kept: false, other: 1, n: 3, version: "1.10", list: [1, 2], text: "a=b,c", empty: "" };
  assert.deepEqual(first.json, expected);
  assert.deepEqual((await world.run("--resume-from-run-id", first.runId, "--arg", "n=4")).json, { ...expected, n: 4 });
  assert.equal((await echo("--args-text", '{"not json')).json, '{"not json');
  assert.match((await echo("--args-text", "x", "--arg", "a=1")).stderr, /the args are not an object/);
  assert.match((await echo("--arg", "level")).stderr, /such as level=high/);
  assert.equal((await world.run("--name", "task", "--arg", "prompt=42", "--validate")).code, 0);

  const { grants } = (await echo("--allow", "search,worktree", "--allow", "network")).named("workflow.started")[0];
  assert.deepEqual([grants.agentFileWrite, grants.agentNetwork, grants.agentWebSearch], [
    "enabled",
    "enabled",
    "enabled",
  ]);
  assert.match((await echo("--allow", "network", "--agent-network", "a.example")).stderr, /Drop one/);
  assert.match((await echo("--allow", "all")).stderr, /any of worktree, write, network, search/);
});

terminalTest(
  "at a terminal outside Codex, run needs no guide flag, and resume asks for the earlier grants",
  async () => {
    await using world = await createWorld();
    const terminal = openTerminal(world, 200, 50);
    writeFiles(world.project, {
      "a.js": portable(`return [await agent("[[say:kept]]"), await agent("[[flagged:1]] [[say:late]]")]`),
    });
    const run = ["run", "a.js", "--execution", "attached", "--allow", "network", "--agent-concurrency", "3"];
    terminal.type(run, { before: "CODEX_THREAD_ID=thread" });
    assert.equal(await terminal.exitCode(), 1);
    assert.equal(world.model.requests.length, 0);
    terminal.type(run);
    assert.equal(await terminal.exitCode(), 3);
    assert.doesNotMatch(terminal.history(), /"kind":/);
    for (const [key, code, requests] of [["Enter", 1, 2], ["y", 0, 3]]) {
      terminal.type(["resume"]);
      await terminal.shows(/This run had --agent-network enabled[^]*Grant that again/);
      terminal.press(...new Set([key, "Enter"]));
      assert.deepEqual([await terminal.exitCode(), world.model.requests.length], [code, requests]);
    }
    assert.match(terminal.history(), /"kept",\s+"late"/);
  },
);
