// A script that counts on a grant gets it, or says so before anything is spent.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { wordsCallingFor } from "../../src/script/claude-tools.ts";
import { commitFiles, writeFiles, writeShellScript } from "../support/scratch.ts";
import { atTerminal, lacksTerminal } from "../support/terminal.ts";
import { ACCEPT, CLI, createWorld, portable } from "../support/world.ts";

const SEARCHING = portable(`log("WebFetch"); // WebSearch\nreturn agent("Use WebSearch. [[say:found]]")`);
const declaring = (needs) => `export const meta = { name: "test",\nneeds: ${JSON.stringify(needs)} }\nreturn 1`;
const noticesOf = (run) => run.named("workflow.notice").map(({ message }) => message);

Deno.test("a prompt calls for a power unless it forbids it", () => {
  const asks = [
    "Use WebSearch and WebFetch.",
    "Search the web for it",
    "Do not guess: run a web search",
    "Never invent a source, use WebFetch",
    "Research online what changed",
  ];
  const doesNot = [
    "Do NOT use WebSearch or WebFetch.",
    "Work without web search",
    "WebSearch is not available",
    "Search the web app for dead routes",
    "Review src/websearch/index.ts",
    "Check the websocket",
    "Read the docs, and WebSearch if needed",
  ];
  assert.deepEqual([...asks, ...doesNot].filter((text) => wordsCallingFor("search", text)), asks);
  const edits = ["Then git commit -m x", "Commit your changes.", "Use the Edit tool", "Update notes/todo.md"];
  assert.deepEqual(
    [...edits, "Read the last git commit and say why", "Never git add ."].filter((text) =>
      wordsCallingFor("write", text)
    ),
    edits,
  );
});

Deno.test("needs come from worktrees, types, prompts, children and meta, each with its place and flag", async () => {
  await using world = await createWorld();
  commitFiles(world.project, {
    ".claude/agents/fixer.md": "---\ntools: Read, Edit\n---\nFix.",
    ".claude/agents/apart.md": "---\nisolation: worktree\n---\nFix.",
    ".claude/agents/scout.md": "---\ntools: [Read, WebFetch]\n---\nLook.",
    "child.js": SEARCHING,
  });
  const [WORKTREE, WRITE] = ["enabled", "workspace"].map((value) => `unmet --agent-file-write ${value}`);
  const SEARCH = "unmet --agent-web-search enabled";
  const cases = [
    [portable(`agent("a", { isolation: "worktree" })`), `2:14 ${WORKTREE}`],
    [portable(`agent("a", { isolation: args?.apart ? "worktree" : undefined })`), `2:14 ${WORKTREE}`],
    [portable(`agent("a", { agentType: "fixer" })`), `2:14 ${WRITE}`],
    [portable(`agent("a", { agentType: "fixer", isolation: "worktree" })`), `2:14 ${WORKTREE}`],
    [portable(`agent("a", { agentType: "apart" })`), `2:14 ${WORKTREE}`],
    [portable(`for (const one of [{ t: "scout" }])\nagent("a", { agentType: one.t })`), `3:14 ${SEARCH}`],
    [portable(`agent("a", { agentType: "scout", isolation: "worktree", disallowedTools: ["WebFetch"] })`)],
    [portable(`agent("a", { agentType: "fixer", readOnly: true })`)],
    [portable(`agent("Never use " + "WebSearch")`)],
    [portable(`agent("Commit your changes")`), "2:8 possible --agent-file-write workspace"],
    [portable(`agent("Then git push")`), "2:13 possible --agent-network enabled"],
    [
      portable(`agent("a", { agentType: "fixer", ...args?.apart && { isolation: "worktree" } })`),
      `2:14 ${WORKTREE}`,
      `2:14 ${WRITE}`,
    ],
    [SEARCHING, `3:19 ${SEARCH}`],
    [portable(`workflow({ scriptPath: "child.js" })`), `3:19 ${SEARCH}`],
    [
      declaring(["network:a.example", "mcp:docs"]),
      "2:9 unmet --agent-network a.example",
      "2:29 unmet --agent-mcp docs",
    ],
  ];
  for (const [script, ...expected] of cases) {
    for (const check of ["--validate", "--dry-run"]) {
      const { needs, obstacles } = (await world.cli("run", ACCEPT, check, "--script", script)).json;
      assert.deepEqual(
        needs.map(({ at, status, flag }) => `${/\d+:\d+$/.exec(at)} ${status} ${flag}`),
        expected,
        script,
      );
      assert.equal(obstacles.length, expected.filter((need) => need.includes("unmet")).length);
    }
  }
  assert.match((await world.run("--script", declaring(["root"]))).stderr, /2:9: meta.needs\[0\] must be "worktree"/);
});

Deno.test("an unmet need is refused with a command that works; the settings can grant it, and a project cannot", async () => {
  await using world = await createWorld();
  const granting = { workflow: { agentWebSearch: "enabled" } };
  writeFiles(world.project, { ".ultracode-for-codex/settings.json": JSON.stringify(granting) });
  const refused = await world.run("--script", SEARCHING, "--args", `{"a":"it's $HOME"}`, "--budget", "5k");
  assert.deepEqual([refused.code, world.model.requests, existsSync(world.stateRoot)], [1, [], false]);
  assert.match(refused.stderr, /<inline>:3:19: a prompt says "WebSearch", which needs --agent-web-search enabled/);

  writeShellScript(join(world.root, "bin/ultracode-for-codex"), `exec node ${CLI} "$@"`);
  const command = refused.json.failure.error.split("To grant it:")[1];
  const { stdout } = await promisify(execFile)("sh", ["-c", command], { cwd: world.project, env: world.env });
  assert.equal(JSON.parse(stdout), "found");
  world.writeSettings(granting);
  assert.deepEqual(noticesOf(await world.run("--script", SEARCHING)), []);
});

Deno.test("a need that the user declines is told at the launch, in status, wait and the report, and a resume keeps to it", async () => {
  await using world = await createWorld();
  const script = portable(`return agent("Search the web. [[say:a]]", { retries: 2, ...args })`);
  const launch = await world.cli("run", ACCEPT, "--script", script, "--agent-web-search", "disabled");
  const without = /This run goes without --agent-web-search enabled, though a prompt says .*Search the web.*:2:15\)/;
  assert.match(launch.stderr, without);
  assert.match(launch.json.notices[0], without);
  const { notices } = (await world.cli("wait", launch.json.jobId)).json;
  assert.deepEqual(notices, [launch.json.notices[0], "agent() has no option retries, and ignores it."]);
  assert.match(
    (await world.cli("status", "--plain")).stdout,
    /Notice: This run goes without.*\n.*Notice: agent\(\) has/,
  );
  assert.match(readFileSync((await world.cli("report", launch.json.runId)).json.reportPath, "utf8"), without);

  const resume = ["--resume-from-run-id", launch.json.runId];
  assert.match(noticesOf(await world.run(...resume))[0], without);
  commitFiles(world.project, {});
  const edited = await world.run(...resume, "--script", `${script}; agent("b", { isolation: "worktree" })`);
  assert.match(edited.stderr, /granted:\n[^\n]*gets a worktree[^\n]*\nTo run it without/);
  assert.equal(world.model.requests.length, 1);
});

Deno.test("a need that only shows while the script runs is told once, or fails the child that has it", async () => {
  await using world = await createWorld();
  writeFiles(world.project, { "child.js": SEARCHING });
  const script = portable(`await parallel([1, 2].map((n) => agent(args.ask + n))); return workflow(args.child)`);
  const args = JSON.stringify({ ask: "Search the web for ", child: { scriptPath: "child.js" } });
  const run = await world.run("--script", script, "--args", args);
  assert.match(noticesOf(run).join("\n"), /^This run goes without --agent-web-search enabled, though a prompt[^\n]*$/);
  assert.match(run.json.failure.error, /child\.js:3:19: a prompt says "WebSearch"/);
  assert.equal((await world.run("--resume-from-run-id", run.runId, "--agent-web-search", "disabled")).json, "found");
});

Deno.test({ name: "at a terminal, a launch asks for what it needs", ignore: lacksTerminal }, async () => {
  await using world = await createWorld();
  const answering = (answer) => atTerminal(world, ["--script", SEARCHING], "stop (N)?", answer);
  assert.deepEqual([(await answering("")).code, world.model.requests], [1, []]);
  assert.match((await answering("w")).screen, /goes without --agent-web-search.*"found"/s);
  const granted = await answering("y");
  assert.match(granted.screen, /a prompt says "WebSearch".*"found"/s);
  assert.doesNotMatch(granted.screen, /goes without/);
});
