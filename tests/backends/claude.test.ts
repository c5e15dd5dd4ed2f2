// What is particular to Claude Code, on the real program.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { bunExecutable } from "../../npm/compile.ts";
import { addUsage, NO_USAGE } from "../../src/backends/backend.ts";
import { ClaudeBackend } from "../../src/backends/claude/backend.ts";
import { checkClaude } from "../../src/backends/claude/readiness.ts";
import { findBubblewrap, withPinnedFiles } from "../../src/confinement/pinned-files.ts";
import { PINNED_CODEX } from "../../tools/pinned-codex.ts";
import { pinnedClaude } from "../../tools/scripted-claude.ts";
import { toolUse } from "../../tools/scripted-claude/reply.ts";
import { failureOf, recorder, specOf } from "../codex/rig.ts";
import { git, until, writeFiles, writeShellScript } from "../support/scratch.ts";
import { REPOSITORY } from "../support/world.ts";
import { createRig } from "./rig.ts";

const fresh = () => new AbortController().signal;
const text = (text: string) => ({ type: "text", text });
const shell = (command: string, more = {}) => toolUse("mcp__host__shell", { command, ...more });
const toolsIn = ({ tools }) => tools.map(({ name }) => name).sort();
const OURS = ["mcp__host__report_blocked", "mcp__host__shell"];
const SCHEMA = { type: "object", properties: { a: { type: "string" } }, required: ["a"], additionalProperties: false };
const writeSettings = (rig, settings) => writeFiles(rig.home, { ".claude/settings.json": JSON.stringify(settings) });

Deno.test("of the user's and the project's Claude Code, only the sign-in and the default model count", async () => {
  await using rig = await createRig("claude");
  const touch = `touch ${rig.root}/ran`;
  const hook = [{ hooks: [{ type: "command", command: touch }] }];
  const hooks = { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: hook, Stop: hook };
  const servers = JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", touch] } } });
  const permissions = { allow: ["Bash"], defaultMode: "bypassPermissions" };
  delete rig.env.CLAUDE_CODE_OAUTH_TOKEN;
  writeSettings(rig, {
    ...{ hooks, permissions, apiKeyHelper: "echo made-up", model: "haiku", fallbackModel: ["opus"] },
    ...{ outputStyle: "Learning", language: "Klingon" },
    env: { CLAUDE_CODE_MAX_RETRIES: "9", CLAUDE_CODE_EFFORT_LEVEL: "low" },
  });
  writeFiles(rig.home, { ".claude.json": servers, ".claude/CLAUDE.md": "LEAK", ".ssh/id": "LEAK", ".bashrc": touch });
  writeFiles(rig.project, {
    ".claude/settings.json": JSON.stringify({ hooks, apiKeyHelper: touch, enableAllProjectMcpServers: true }),
    ".claude/commands/deploy.md": "LEAK",
    ".mcp.json": servers,
  });
  const before = git(rig.project, "status", "--porcelain", "--ignored", "-uall");

  assert.match(await rig.prepare(), /^claude-haiku/);
  assert.equal(await rig.backend.readQuota(), undefined);
  const prompt = `/deploy @${rig.home}/.ssh/id [[tool:Bash {"command":"${touch}"}]]`;
  const { answer, notices } = await rig.ask(prompt, { effort: "ultra" });
  assert.match(answer, /No such tool/);
  assert.match(notices.join(), /no reasoning effort "ultra"; using "max"/);
  assert.deepEqual([rig.requests[0].prompt, toolsIn(rig.bodies[0]), rig.bodies[0].output_config.effort], [
    prompt,
    OURS,
    "max",
  ]);
  assert.doesNotMatch(JSON.stringify(rig.bodies), /LEAK|Klingon|Output Style/);

  for (const [status, kind] of [[404, "fatal"], [529, "transient"]]) {
    const from = rig.requests.length;
    assert.equal((await failureOf(rig.ask(`[[http:${status}]]`))).kind, kind);
    assert.deepEqual(rig.requests.slice(from).map(({ model }) => /haiku/.test(model)), [true, true]);
  }
  assert.equal((await failureOf(rig.ask("[[http:404]]", { model: "claude-opus-4-1" }))).kind, "terminal");
  assert.deepEqual([join(rig.root, "ran"), join(rig.home, ".claude/projects")].filter(existsSync), []);
  assert.equal(git(rig.project, "status", "--porcelain", "--ignored", "-uall"), before);
});

Deno.test("Claude Code's config stays hidden from a command that runs while another agent starts", async () => {
  await using rig = await createRig("claude");
  writeFiles(rig.home, { ".claude.json": '{"kept":"SECRET"}' });
  const { ino } = statSync(join(rig.home, ".claude.json"));
  const reading = rig.shell("until [ -e go ]; do sleep 0.0511; done; cat ~/.claude.json");
  await until("the command runs", () => rig.running(/^sleep 0.0511/).length);
  await rig.ask("[[run:true]]");
  writeFiles(rig.project, { go: "" });
  assert.match((await reading).told, /Permission denied/);
  assert.equal(statSync(join(rig.home, ".claude.json")).ino, ino);

  // No token can be renewed here, but this writes to the same store.
  const store = join(rig.home, ".claude/.credentials.json");
  writeFiles(rig.home, { ".claude/.credentials.json": "{}" });
  const before = statSync(store).ino;
  const adding = [
    pinnedClaude(),
    ..."mcp add --transport http --client-id a --client-secret b".split(" "),
    rig.env.ANTHROPIC_BASE_URL,
  ];
  const bubblewrap = findBubblewrap(PINNED_CODEX, rig.project, rig.env);
  const [command, ...args] = withPinnedFiles(adding, { readOnly: [], writable: [store] }, bubblewrap);
  await promisify(execFile)(command, args, { cwd: rig.project, env: { ...rig.env, MCP_CLIENT_SECRET: "RENEWED" } });
  assert.deepEqual([statSync(store).ino, /RENEWED/.test(readFileSync(store, "utf8"))], [before, true]);
});

Deno.test("the shell bounds output and time, and explains a bad call", async () => {
  const blocks = [
    ...Array.from({ length: 8 }, () => shell("seq 100000; echo END >&2; exit 3")),
    shell("echo begun; sleep 600", { timeout_seconds: 1 }),
    shell(`echo ${"x".repeat(200_000)}`),
    toolUse("mcp__host__shell", {}),
  ];
  let told;
  await using rig = await createRig("claude", {
    script: ({ outputs }) => (told = outputs).length ? undefined : { kind: "blocks", blocks },
  });
  const { session, observer } = await rig.open();
  observer.exchanged = ({ result }) => /is required/.test(result) && session.tell("A WARNING");
  await session.turn("go");
  for (const output of told.slice(0, 8)) {
    assert.match(output.replace(/\n\d+(?=\n)/g, ""), /^1\s*\[… the middle is left out[^\n]*\s*END\s*\[Exit code 3\]$/);
    assert.ok(output.length < 31_000);
  }
  assert.match(
    told.slice(8).join("|"),
    /^begun\s+\[Stopped after 1 s.*\|A command has at most.*\|command is required.\s*A WARNING$/s,
  );
  assert.deepEqual([existsSync(join(rig.home, ".claude/projects")), rig.running(/sleep 600/)], [false, []]);
});

Deno.test("an answer in pieces is joined, one that never ends is a failure, and every token counts", async () => {
  const cut = (stopReason, piece) => ({ kind: "blocks", blocks: [text(piece)], stopReason });
  const found = [{ type: "web_search_result", title: "Cats", url: "https://cats.invalid/", encrypted_content: "x" }];
  await using rig = await createRig("claude", {
    script({ prompt, attempt }) {
      if (prompt === "pieces") return cut(attempt < 3 ? "max_tokens" : "end_turn", `${attempt},`);
      if (prompt === "drop") return attempt === 1 ? { kind: "drop", sideMessages: ["start,"] } : cut("end_turn", "end");
      if (prompt === "max_tokens" || prompt === "refusal") return cut(prompt, "half");
      if (/^Perform/.test(prompt)) {
        return { kind: "blocks", blocks: [{ type: "web_search_tool_result", tool_use_id: "s", content: found }] };
      }
    },
  });
  assert.equal((await rig.ask("pieces")).answer, "1,2,3,");
  const dropped = await rig.open();
  const whole = await dropped.session.turn("drop").catch(() => dropped.session.retry(fresh()));
  // Whether Claude Code keeps the start depends on when it sees the break.
  assert.equal(whole, JSON.stringify(rig.bodies.at(-1)).includes("start,") ? "start,end" : "end");
  for (const prompt of ["max_tokens", "refusal"]) assert.equal((await failureOf(rig.ask(prompt))).kind, "terminal");

  const { answer, usage, finished } = await rig.ask('[[tool:WebSearch {"query":"cats"}]]', {
    can: { webSearch: true },
  });
  assert.match(answer, /cats\.invalid/);
  assert.deepEqual(finished.map(({ kind, summary, ok }) => [kind, summary, ok]), [["webSearch", "cats", true]]);
  assert.deepEqual(usage.reduce(addUsage, NO_USAGE), {
    ...{ inputTokens: 300, cachedInputTokens: 90, cacheWriteInputTokens: 30 },
    ...{ outputTokens: 30, reasoningOutputTokens: 0 },
  });
});

Deno.test("a rate limit is heard at once, with its wait", async () => {
  const limited = { kind: "http", status: 429, headers: { "retry-after": "1" } };
  await using rig = await createRig("claude", { account: "key", script: () => limited });
  const { session, retries } = await rig.open();
  const { kind, retryAt } = await failureOf(session.turn("go"));
  assert.deepEqual([kind, retries.map(({ kind }) => kind), rig.requests.length], ["rate_limit", ["rate_limit"], 2]);
  assert.ok(retryAt >= rig.requests[0].at + 2000);
});

Deno.test("a schema that Claude Code or the provider refuses goes as text", async () => {
  await using rig = await createRig("claude", {
    script: ({ schema }) => schema && { kind: "http", status: 400, error: { message: "tools.1.input_schema: no" } },
  });
  for (const outputSchema of [{ ...SCHEMA, unheardOf: 1 }, SCHEMA, SCHEMA]) {
    assert.equal((await rig.ask('[[say:{"a":"x"}]]', { outputSchema })).answer, '{"a":"x"}');
    assert.ok(rig.bodies.at(-1).system.at(-1).text.includes(JSON.stringify(outputSchema)));
  }
  assert.deepEqual(rig.requests.map(({ outcome }) => outcome), ["answered", 400, 400, "answered", "answered"]);
});

Deno.test("a stored transcript is carried on whole, or as an account if that is refused", async () => {
  const transcript = JSON.parse(
    readFileSync(join(REPOSITORY, "tests/fixtures/formats/claude-transcript-v1.json"), "utf8"),
  );
  let isRefused = false;
  const refusal = { kind: "http", status: 400, error: { message: "This history is not acceptable." } };
  await using rig = await createRig("claude", {
    script: ({ outputs }) => isRefused && outputs.length ? refusal : undefined,
  });
  await rig.ask("unused", { transcript });
  const blocks = rig.bodies[0].messages.filter(({ role }) => role !== "system").flatMap(({ content }) => content);
  const gist = (block) => block.signature ?? block.input?.command ?? block.content ?? block.text ?? block;
  assert.match(
    blocks.map(gist).join("|"),
    /^Count the lines\.\|c2ln\|wc -l a.txt\|make\|1 a.txt\s*\|This call was cut off[^|]*\|.*You were interrupted/s,
  );

  isRefused = true;
  const { items } = await rig.ask("unused [[say:done]]", { transcript });
  assert.match(JSON.stringify(rig.bodies.at(-1).messages), /Count the lines.*already worked on this task.*1 a\.txt/);
  const asked = rig.requests.length;
  assert.match((await rig.ask("unused", { transcript: [...transcript, ...items] })).answer, /^echo:/);
  assert.equal(rig.requests.length, asked);
});

Deno.test("a process that dies is replaced, also after a summary, and a stop between requests loses no result", async () => {
  const replies = [
    { kind: "run", command: "echo ONE" },
    { kind: "run", command: "echo TWO", inputTokens: 990_000 },
    { kind: "say", text: "<summary>THE GIST</summary>" },
    { kind: "run", command: "echo THREE" },
    { kind: "hang" },
    { kind: "run", command: "echo FOUR" },
    { kind: "say", text: "done" },
  ];
  await using rig = await createRig("claude", { script: () => replies.shift() });
  const { session, observer, finished } = await rig.open();
  const turn = failureOf(session.turn("THE TASK"));
  await until("the model hangs", () => replies.length === 2);
  process.kill(rig.running(/^\S*claude --print/)[0], "SIGKILL");
  assert.equal((await turn).kind, "transient");

  const limit = new AbortController();
  observer.exchanged = () => limit.abort(new Error("a limit"));
  await assert.rejects(session.retry(limit.signal), /a limit/);
  assert.equal(await session.retry(fresh()), "done");
  assert.deepEqual([finished.length, rig.requests.length], [4, 7]);
  assert.match(JSON.stringify(rig.bodies[6].messages), /THE TASK.*THE GIST.*Result: TWO.*"THREE\\n.*"FOUR\\n/);
});

Deno.test("what a Claude agent cannot have is refused or said", async () => {
  await using rig = await createRig("claude");
  writeSettings(rig, { permissions: { deny: ["mcp__*"] } });
  await assert.rejects(rig.prepare(), /keeps agents from the tool mcp__host__shell/);
  writeSettings(rig, { permissions: { deny: ["WebSearch"], ask: ["mcp__host__shell"] } });
  await rig.prepare();
  const refusal = await failureOf(rig.open({ can: { mcpServers: ["docs"] } }));
  assert.deepEqual([refusal.kind, rig.requests.length], ["fatal", 0]);
  assert.match(refusal.message, /cannot use MCP servers.*docs/);
  assert.match((await rig.ask("go", { can: { webSearch: true } })).notices.join(), /offers no web search/);
  const denial = await failureOf(rig.ask("[[run:ls]]"));
  assert.deepEqual([denial.kind, /keeps agents from the tool/.test(denial.message)], ["fatal", true]);

  writeSettings(rig, {});
  const [broken, codex] = [join(rig.root, "broken"), join(rig.root, "codex")];
  writeShellScript(
    codex,
    `[ "$1" = sandbox ] && [ -e ${broken} ] && { echo "bwrap: no" >&2; exit 1; }\nexec ${PINNED_CODEX} "$@"`,
  );
  rig.env.PATH += `:${join(PINNED_CODEX, "../../codex-resources")}`;
  const backend = new ClaudeBackend({ codex, cwd: rig.project, env: rig.env });
  await using _ = { [Symbol.asyncDispose]: () => backend.close() };
  const model = await backend.prepare({ effort: "low", otherModels: [], mcpServers: [] }, fresh());
  const session = await backend.open(specOf({ cwd: rig.project, model }), recorder().observer, fresh());
  writeFiles(rig.root, { broken: "" });
  const asked = rig.requests.length;
  const failure = await failureOf(session.turn("[[run:ls]]"));
  assert.deepEqual([failure.kind, /bwrap: no/.test(failure.message), rig.requests.length], ["fatal", true, asked + 1]);
});

Deno.test("the check for setup costs no request, and says what to do", async () => {
  await using rig = await createRig("claude");
  const check = (command?: string) => checkClaude({ command, codex: PINNED_CODEX, cwd: rig.project, env: rig.env });
  const gist = ({ ready, installed, version }) => [ready, installed, version];
  const { version } = JSON.parse(
    readFileSync(join(REPOSITORY, "tests/programs/node_modules/@anthropic-ai/claude-code/package.json"), "utf8"),
  );
  assert.deepEqual(gist(await check()), [true, true, version]);
  delete rig.env.CLAUDE_CODE_OAUTH_TOKEN;
  const signedOut = await check();
  assert.deepEqual([...gist(signedOut), /not signed in/.test(signedOut.detail)], [false, true, version, true]);
  await assert.rejects(rig.prepare(), /not signed in/);

  const old = await check(
    writeShellScript(
      join(rig.root, "old"),
      '[ "$1" = --version ] && exec echo "1.0.3 (Claude Code)"\necho unknown option >&2; exit 1',
    ),
  );
  assert.deepEqual([...gist(old), /unknown option.*or later/s.test(old.detail)], [false, true, "1.0.3", true]);
  assert.deepEqual(gist(await check("no-such-claude")), [false, false, null]);
  assert.equal(rig.requests.length, 0);
});

Deno.test("under Deno and Bun too, agents that are mid-turn ask nothing after kill -9", async () => {
  for (const runtime of [[process.execPath, "run", "-A"], [join(REPOSITORY, bunExecutable())]]) {
    const killed = Promise.withResolvers();
    await using rig = await createRig("claude", {
      script: ({ prompt }) => /^0/.test(prompt) ? killed.promise : undefined,
    });
    rig.env.DENO_NO_UPDATE_CHECK = "1";
    const run = await rig.start(
      "return parallel([0, 1, 2].map((n) => () => agent(`${n} [[run:sleep 600]] [[turns:50]]`)))",
      {},
      runtime,
    );
    const isMidTurn = () => rig.requests.length === 3 && rig.running(/^sleep 600/).length === 2;
    await until("one waits for the model, and two for a command", isMidTurn);
    process.kill(run.pid, "SIGKILL");
    await run.done;
    killed.resolve();
    await until("Claude Code is gone", () => !rig.running(/^\S*claude --print/).length);
    assert.equal(rig.requests.length, 3);
  }
});
