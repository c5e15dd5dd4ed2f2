// The core of the product, for each kind of user. All other tests sign in with ChatGPT and use the pinned Codex.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { OLDEST_CODEX } from "../src/backends/codex/checks.ts";
import { codexInstalledBy, PINNED_CODEX } from "../tools/pinned-codex.ts";
import { HOSTED_FAILURES } from "../tools/scripted-model/hosted-failures.ts";
import { roleOf, usualReview } from "./builtins/reviewer.ts";
import { commitFiles, until, writeFiles, writeShellScript } from "./support/scratch.ts";
import { createWorld, portable } from "./support/world.ts";

const OLDEST = codexInstalledBy(new URL("programs/package.json", import.meta.url));

const USERS: Record<string, WorldOptions & { sees: object }> = {
  "signed in with ChatGPT": { sees: { method: "chatgpt", transport: "websocket" } },
  "whose network has no WebSocket": { transport: "http", sees: { method: "chatgpt", transport: "http" } },
  "with an API key": { account: "key", sees: { method: "apiKey", transport: "websocket" } },
  "with a custom provider": { account: "custom", sees: { method: null, transport: "http" } },
  "who is not root": { isUnprivileged: true, sees: { method: "chatgpt", transport: "websocket" } },
  "with the oldest Codex": { codex: OLDEST, sees: { method: "chatgpt", transport: "websocket" } },
};

const CHANGE = portable(`
  const read = await agent("read", { effort: "high" })
  const shaped = await agent("shaped", { schema: { type: "array", items: { type: "integer", minimum: 3 } } })
  const isolated = await agent("[[run:echo made > made.txt]] [[say:made]]", { isolation: "worktree" })
  return { read, shaped, isolated, edited: await agent("edit"), filtered: await agent("filtered") }`);

for (const [who, { sees, ...options }] of Object.entries(USERS)) {
  Deno.test(`a user ${who} sets up, reviews, edits, and resumes after a fault and a kill`, async () => {
    let isStuck = true;
    const efforts = new Set();
    await using world = await createWorld({
      ...options,
      script(request) {
        const { prompt, outputs, attempt, body } = request;
        if (roleOf(prompt)) return usualReview(request);
        if (prompt === "filtered") return HOSTED_FAILURES.contentFilter;
        if (prompt === "read") efforts.add(body.reasoning.effort);
        const commands = {
          read: ["cat a.js; id -u; cat .env ~/.codex/config.toml; touch b 2>/dev/null"],
          edit: ["echo 1 >> log", "echo 2 >> log", "echo 3 >> log"],
        }[prompt] ?? (prompt.includes("echo ready") ? ["echo ready"] : undefined);
        if (!commands) return;
        if (prompt === "edit" && attempt === 2) return HOSTED_FAILURES.rateLimit;
        if (outputs.length === 2 && isStuck) return { kind: "hang" };
        const command = commands[outputs.length];
        return command ? { kind: "run", command } : { kind: "say", text: outputs.at(-1) };
      },
    });
    world.writeSettings({ workflow: { retryDelayMs: 2 } });
    commitFiles(world.project, { "a.js": "const a = 1;\n" });
    writeFiles(world.project, { "a.js": "const a = 1; // BUG_one\n", ".env": "TOKEN=HIDDEN\n" });

    const setup = await world.cli("setup", "--try");
    assert.deepEqual([setup.code, setup.json.trial?.passed, setup.json.trial?.tokens], [0, true, 220], setup.stdout);
    assert.deepEqual({ method: setup.json.auth.method, transport: world.model.requests[0].transport }, sees);
    assert.equal(setup.json.codex.version.startsWith(`${OLDEST_CODEX}.`), options.codex === OLDEST);

    const review = await world.run("--name", "code-review");
    assert.deepEqual(review.json.findings.map(({ file, summary }) => [file, summary]), [["a.js", "BUG_one"]]);

    const first = world.startRun("--script", CHANGE, "--agent-file-write", "workspace");
    const edits = () => world.model.requests.filter(({ prompt }) => prompt === "edit");
    await until("the editor is stuck", () => edits().length === 4);
    assert.equal(new Set(edits().map(({ cacheKey }) => cacheKey)).size, 1);
    await world.killAll();
    isStuck = false;
    const resumed = await world.run(
      "--resume-from-run-id",
      (await first.done).runId,
      "--agent-file-write",
      "workspace",
    );
    const { read, shaped, isolated, filtered } = resumed.json;
    assert.deepEqual([shaped, isolated, filtered, [...efforts]], [[3, 3], "made", null, ["high"]]);
    assert.match(read, /BUG_one\n\d+\n.*\.env: Permission denied\n.*config.toml: Permission denied/);
    if (options.isUnprivileged) assert.match(read, /BUG_one\n[1-9]/);
    assert.equal(readFileSync(join(world.project, "log"), "utf8"), "1\n2\n3\n");
    const [{ reusedAgentCount, partial, preservedWorktrees: [kept] }] = resumed.named("workflow.completed");
    assert.deepEqual([reusedAgentCount, partial, readFileSync(join(kept.path, "made.txt"), "utf8")], [
      3,
      true,
      "made\n",
    ]);
    assert.ok(world.model.requests.filter(({ prompt }) => prompt === "filtered").length <= 3);
  });
}

Deno.test("setup --try fails when the agent runs no command or is refused, and plain setup spends nothing", async () => {
  let reply;
  await using world = await createWorld({ script: () => reply });
  assert.deepEqual([(await world.cli("setup")).json.trial, world.model.requests], [null, []]);
  for (
    const [next, detail] of [[{ kind: "say", text: "ready" }, /no command of it worked/], [
      HOSTED_FAILURES.notInPlan,
      /upgrade to Plus/,
    ]]
  ) {
    reply = next;
    const { code, json } = await world.cli("setup", "--try");
    assert.deepEqual([code, json.ready, json.trial.passed], [1, false, false]);
    assert.match(json.detail, detail);
  }
});

Deno.test("an older Codex, and one that does not start properly, are refused by name before any spend", async () => {
  await using world = await createWorld();
  const programs = {
    older: [
      `"${PINNED_CODEX}" "$@" | sed -u 's|/0\\.[0-9.]* (|/0.165.3 (|'`,
      /Codex 0\.165\.3 is too old.*0\.166 or later/,
    ],
    silent: ["exec sleep 600", /did not answer initialize within 10 s/],
    other: [`read request; echo '{"id":1,"result":{}}'; exec cat >/dev/null`, /did not answer as a Codex app-server/],
    leaving: ["echo 'error: no such subcommand' >&2", /exited with code 0: error: no such subcommand/],
  };
  await Promise.all(
    Object.entries(programs).map(async ([name, [body, problem]]) => {
      const command = ["--command", writeShellScript(join(world.root, name), body)];
      const [setup, run] = await Promise.all([
        world.cli("setup", ...command),
        world.run("--script", portable(`return [await agent("hello")]`), ...command),
      ]);
      assert.deepEqual([setup.code, run.code], [1, 1], name);
      assert.match(setup.json.detail, problem);
      assert.match(run.json.failure.error, problem);
    }),
  );
  assert.deepEqual([world.model.requests, world.processes()], [[], []]);
});

Deno.test("a Codex that lacks the host of its tools stops the run, and no guess passes for an answer", async () => {
  await using world = await createWorld();
  const copy = join(world.root, "partial");
  cpSync(join(PINNED_CODEX, "../.."), copy, { recursive: true, filter: (path) => !path.endsWith("code-mode-host") });
  const run = await world.run(
    "--script",
    portable(`return [await agent("[[run:ls]]")]`),
    "--command",
    join(copy, "bin/codex"),
  );
  assert.match(run.json.failure?.error, /could use no tool, so install Codex again/);
});
