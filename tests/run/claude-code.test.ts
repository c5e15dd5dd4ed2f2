// What a user of Claude Code already has: types, plugins, workflows and CLAUDE.md.
import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable, REPOSITORY, ultracode } from "../support/world.ts";

/** A world that keeps the whole of each prompt's last request. */
async function watchedWorld() {
  const sent = {};
  const world = await createWorld({ script: ({ prompt, body }) => void (sent[prompt] = JSON.stringify(body)) });
  return Object.assign(world, { sent, marks: (prompt) => sent[prompt].match(/MARK-[\w-]+/g) ?? [] });
}

Deno.test("types and workflows are found in subfolders, in the home, beside the script and in installed plugins", async () => {
  await using world = await watchedWorld();
  const names = ["deep", "mine", "kit:own", "kit:sub:inner", "kit:moved", "tools:helper"];
  const install = (name, more = {}) => ({ installPath: join(world.home, name), scope: "user", ...more });
  writeFiles(world.project, { ".claude/agents/team/a/file.md": "---\nname: deep\n---\nMARK-deep" });
  writeFiles(world.home, {
    ".claude/agents/mine.md": "---\nisolation: none\n---\nMARK-mine",
    ".claude/agents/deep.md": "MARK-hidden",
    ".claude/workflows/batch.js": portable(`return "user"`),
    ".claude/settings.json": JSON.stringify({ enabledPlugins: { "off@market": false } }),
    ".claude/plugins/installed_plugins.json": JSON.stringify({
      version: 2,
      plugins: {
        "tools@market": [install("old", { scope: "project", projectPath: "/elsewhere" }), install("new")],
        "off@market": [install("new")],
      },
    }),
    "old/agents/helper.md": "MARK-old",
    "new/agents/helper.md": "MARK-new in ${CLAUDE_PLUGIN_ROOT}/notes",
    "new/workflows/flow.js": portable(`return "installed"`),
    "clone/.claude-plugin/plugin.json": JSON.stringify({ name: "kit", agents: ["./extra/moved.md"] }),
    "clone/agents/own.md": "MARK-own",
    "clone/agents/sub/inner.md": "MARK-inner",
    "clone/extra/moved.md": "MARK-moved",
    "clone/workflows/sibling.js": portable(`return "sibling"`),
    "clone/workflows/main.js": portable(
      `for (const agentType of ${JSON.stringify(names)}) await agent(agentType, { agentType })
      return [await workflow("kit:sibling"), await workflow("tools:flow"), await workflow("batch")]`,
    ),
  });
  const main = join(world.home, "clone/workflows/main.js");
  assert.equal((await world.run(main)).json.failure.reason, "workflow_permission_denied");
  const run = await world.run(main, "--permission", "allow");
  assert.deepEqual(run.json, ["sibling", "installed", "user"]);
  assert.deepEqual(
    names.flatMap(world.marks),
    "deep mine own inner moved new".split(" ").map((name) => `MARK-${name}`),
  );
  assert.ok(world.sent["tools:helper"].includes(join(world.home, "new/notes")));
  assert.match(run.named("workflow.notice")[0].message, /\.claude\/workflows\/batch\.js hides the built-in batch\.$/);

  const copy = ["--script-path", run.named("workflow.started")[0].scriptPath];
  assert.deepEqual((await world.run("--resume-from-run-id", run.runId, ...copy)).json, run.json);
  assert.equal(world.model.requests.length, names.length);
  assert.match(
    (await world.run("--script", portable(`workflow("off:flow")`))).stderr,
    /will throw: There is no workflow named ..off:flow/,
  );
  const off = await world.run(main, "--nested-workflows", "disabled");
  assert.match(off.stderr, /workflow\(\) needs --nested-workflows enabled/);
});

Deno.test("a type that is missing, empty or broken refuses the launch, or else fails its call", async () => {
  await using world = await createWorld();
  writeFiles(world.home, { ".claude/agents/named.md": "A farther one must not stand in.", ".ssh/notes.md": "secret" });
  writeFiles(world.project, {
    ".claude/agents/blank.md": "\ufeff\r\n",
    ".claude/agents/bare.md": "---\nname: bare\ndescription: Nothing\n---\n",
    ".claude/agents/file.md": "---\nname: named\ntools: [Read\n---\nRead.",
  });
  symlinkSync(join(world.home, ".ssh/notes.md"), join(world.project, ".claude/agents/linked.md"));
  const causes = {
    "blanc": /There is no agent type "blanc"\. Did you mean blank\?/,
    "kit:a": /Install the plugin kit/,
    "blank": /blank\.md cannot be used: it is empty/,
    "bare": /bare\.md cannot be used: it is empty/,
    "named": /file\.md cannot be used/,
    "linked": /it is a link to/,
  };
  for (const [name, cause] of Object.entries(causes)) {
    const literal = await world.run("--script", portable(`await agent("paid"); agent("a", { agentType: "${name}" })`));
    assert.match(literal.stderr, cause);
  }
  const script = portable(`return parallel(args.map((agentType) => () => agent("a", { agentType })))`);
  const run = await world.run("--script", script, "--args", JSON.stringify(Object.keys(causes)));
  assert.deepEqual([run.named("workflow.completed")[0].droppedItemCount, world.model.requests], [6, []]);
});

Deno.test("a type's worktree and tools, and disallowedTools, narrow what the run grants", async () => {
  await using world = await watchedWorld();
  commitFiles(world.project, {
    ".claude/agents/apart.md": "---\nisolation: worktree\nmaxTurns: 3\n---\nWork.",
    ".claude/agents/reader.md": "---\ntools: Read, Bash\n---\nRead.",
    ".claude/agents/asker.md": "---\ntools: WebSearch, mcp__docs__who\n---\nAsk.",
  });
  for (const name of ["docs", "mail"]) {
    const args = JSON.stringify([join(REPOSITORY, "tests/codex/mcp-server.mjs"), name, join(world.root, "mcp.log")]);
    world.editConfig((text) => `${text}\n[mcp_servers.${name}]\ncommand = "node"\nargs = ${args}\n`);
  }
  const list = "[[js:text(ALL_TOOLS.map(({ name }) => name).filter((name) => /^mcp__|web/.test(name)).sort().join())]]";
  const script = portable(`
    await agent("[[run:touch apart]]", { agentType: "apart" })
    await agent("[[run:touch barred]]", { disallowedTools: ["Edit", "Bash"] })
    return parallel([{}, { agentType: "reader" }, { agentType: "asker" }, { disallowedTools: "WebFetch mcp__docs__who mcp__mail" }]
      .map((options) => agent(${JSON.stringify(list)}, options)))`);
  const grants = ["--agent-file-write", "workspace", "--agent-web-search", "enabled", "--agent-mcp", "docs,mail"];
  const run = await world.run("--script", script, ...grants);
  assert.deepEqual(run.json.map((answer) => answer.match(/mcp__\w+|web__run/g)?.join(" ") ?? ""), [
    "mcp__docs__undo mcp__docs__who mcp__mail__undo mcp__mail__who web__run",
    "",
    "mcp__docs__who web__run",
    "mcp__docs__undo",
  ]);
  const [{ path }] = run.named("workflow.completed")[0].preservedWorktrees;
  const made = [join(path, "apart"), join(world.project, "apart"), join(world.project, "barred")];
  assert.deepEqual(made.map(existsSync), [true, false, false]);
  assert.match(run.named("workflow.notice").map(({ message }) => message).join(), /sets maxTurns, which.*names Bash/);
});

Deno.test("CLAUDE.md and its imports reach agents where there is no AGENTS.md, with a word on Claude Code's tools", async () => {
  await using world = await watchedWorld();
  writeFiles(world.home, { "outside.md": "MARK-outside" });
  commitFiles(world.project, {
    "CLAUDE.md": "\ufeffMARK-top See @docs/style.md, not `@docs/code.md`, @../home/outside.md or @.env\r\n",
    ".claude/CLAUDE.md": "MARK-folder",
    "docs/style.md": "MARK-style @deeper.md @../CLAUDE.md",
    "docs/deeper.md": "MARK-deeper",
    "docs/code.md": "MARK-code",
    "app/AGENTS.md": "MARK-agents",
    "app/CLAUDE.md": "MARK-unused",
  });
  writeFiles(world.project, { ".env": "TOKEN=MARK-secret" });
  await world.run("--cwd", "app", "--script", ultracode(`await agent("plain"); await agent("Use the Read tool")`));
  assert.deepEqual(world.marks("plain"), ["MARK-top", "MARK-style", "MARK-deeper", "MARK-folder", "MARK-agents"]);
  assert.deepEqual(Object.values(world.sent).map((body) => /Grep, Glob and Bash use the shell/.test(body)), [
    false,
    true,
  ]);
});

Deno.test("phases may be plain titles, stallMs is one agent's, and parallel(a, b) is told what to write", async () => {
  await using world = await createWorld();
  world.writeSettings({ workflow: { retryDelayMs: 1 } });
  const run = await world.run(
    "--script",
    `export const meta = { name: "t", description: "d", phases: ["One"] }
    phase("One"); return agent("[[hang:1]] [[say:again]]", { stallMs: 1500 })`,
  );
  assert.deepEqual([run.json, run.named("workflow.notice"), world.model.requests.length], ["again", [], 2]);
  const hints = {
    [`agent("a"), agent("b")`]: /Write parallel\(\[first, second\]\)/,
    [`() => 1, () => 2`]: /Write parallel\(\[first, second\]\)/,
    [`[1], (n) => n`]: /write pipeline\(items, run\)/,
  };
  for (const [given, hint] of Object.entries(hints)) {
    const { crash } =
      (await world.cli("run", ACCEPT, "--dry-run", "--script", portable(`await parallel(${given})`))).json;
    assert.match(crash.error, hint);
  }
});
