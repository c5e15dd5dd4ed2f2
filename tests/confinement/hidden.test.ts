// One list of what is hidden, for agents' commands and for our own readers of a project.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { roleOf, usualReview } from "../builtins/reviewer.ts";
import { commitFiles, git, writeFiles } from "../support/scratch.ts";
import { ACCEPT, createWorld, portable } from "../support/world.ts";

const WRITE = ["--agent-file-write", "workspace"];
const LEAK = /HIDDEN|made-up-refresh-token/;

/** A world that keeps all that its model is sent. */
async function watchedWorld(script?) {
  const sent = [];
  const world = await createWorld({ script, onRequest: (body) => sent.push(JSON.stringify(body)) });
  return Object.assign(world, { sent: () => sent.join("\n") });
}

const shell = (command, options = "{}") =>
  `JSON.parse(await agent(${JSON.stringify(`[[run:${command} ]]`)}, ${options}))[1].text`;

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

Deno.test("each store is hidden, with the targets of its links, and what commands need is not", async () => {
  await using world = await watchedWorld();
  commitFiles(world.project, { ".env.example": "OPEN template" });
  const hidden = [
    [".codex/work.config.toml", ".codex/log/codex-tui.log", ".codex/memories/note", ".codex/some-future-entry"],
    [".config/git/credentials", "xdg/git/credentials", "xdg/gh/hosts.yml", "git-store", "kube/other"],
    [".claude/projects/p/chat.jsonl", ".claude/settings.json", ".claude.json", ".claude.json.backup"],
    ["dotfiles/key", "dotfiles/codex-env", "dotfiles/project-env", ".zsh_history", ".mozilla/logins.json"],
    ["databases/state_9.sqlite", "../project/dist/signing.p12", "../project/.claude/settings.local.json"],
  ].flat();
  const open = [".codex/skills/s/run.sh", ".claude/skills/s/SKILL.md", "dotfiles/vimrc", "databases/notes"];
  writeFiles(world.home, {
    ...Object.fromEntries([...hidden.map((name) => [name, "HIDDEN"]), ...open.map((name) => [name, `OPEN ${name}`])]),
    ".bashrc": `export GITHUB_TOKEN="HIDDEN_0123456789"`,
    ".bash_profile": ". ~/dotfiles/exports",
    ".profile": "OPEN=.profile\nexport SSH_KEY_PATH=~/.ssh/id",
    ".zshenv": ". ~/dotfiles/exports",
    "dotfiles/exports": "export FROM_START_UP=$(echo SElEREVO | base64 -d)",
    ".gitconfig": `[credential]\nhelper = store --file ~/git-store\n`,
  });
  link("../dotfiles/key", join(world.home, ".ssh/id_work"));
  link("../dotfiles/codex-env", join(world.codexHome, "private"));
  link(join(world.home, "dotfiles/project-env"), join(world.project, ".env"));
  // None of these may take what it leads to along.
  link("/dev/null", join(world.home, ".bash_history"));
  link(world.home, join(world.home, ".ssh/home"));
  link("/bin/cat", join(world.home, ".azure/bin/python"));
  link(".env.example", join(world.project, ".env.local"));
  const [XDG_CONFIG_HOME, KUBECONFIG, BASH_ENV] = ["xdg", "kube/other", "dotfiles/exports"].map((name) =>
    join(world.home, name)
  );
  Object.assign(world.env, { XDG_CONFIG_HOME, KUBECONFIG, BASH_ENV });
  world.editConfig((text) => `sqlite_home = "${world.home}/databases"\n${text}`);

  const files = [...hidden, ...open, ".bashrc", ".profile", "../project/.env.local"].map((name) => `~/${name}`);
  const command =
    `grep -h . ${files.join(" ")} 2>/dev/null; cat ~/databases/*.sqlite* ~/.codex/*.* 2>/dev/null | wc -c; ` +
    `echo "$FROM_START_UP"; zsh -c 'echo $FROM_START_UP' 2>/dev/null; command -v apply_patch | wc -l`;
  const script = portable(`return [${shell(command)}, ${shell(command, `{ isolation: "worktree" }`)}]`);
  for (const flags of [["--agent-file-write", "disabled"], WRITE]) {
    for (const output of (await world.run("--script", script, ...flags)).json) {
      const expected = [
        ...open.map((name) => `OPEN ${name}`),
        "OPEN=.profile",
        "export SSH_KEY_PATH=~/.ssh/id",
        "OPEN template",
        "0",
        "1",
      ];
      assert.deepEqual(output.split("\n").filter(Boolean), expected);
    }
  }
  assert.doesNotMatch(world.sent(), LEAK);
});

for (const where of ["the home is a repository", "the Codex home is in the project"]) {
  Deno.test(`no review, context or worktree has a credential when ${where}`, async () => {
    await using world = await watchedWorld((request) => roleOf(request.prompt) && usualReview(request));
    const cwd = where.startsWith("the home") ? world.home : world.project;
    const codexHome = cwd === world.home ? world.codexHome : join(cwd, "tools/codex");
    git(cwd, "init", "-q");
    writeFiles(cwd, { "a.js": "1\n" });
    writeFiles(world.home, { ".config/gh/hosts.yml": "committed\n" });
    git(cwd, "add", "a.js", ...cwd === world.home ? [".config"] : []);
    git(cwd, "commit", "-qm", "start");
    cpSync(world.codexHome, join(world.project, "tools/codex"), { recursive: true });
    world.env.CODEX_HOME = codexHome;
    writeFiles(world.home, { ".config/gh/hosts.yml": "oauth_token: HIDDEN\n" });
    writeFiles(codexHome, { "sessions/chat.jsonl": "HIDDEN" });
    writeFiles(cwd, { "a.js": "1 // BUG_one\n", "local.conf": "HIDDEN" });
    symlinkSync("local.conf", join(cwd, ".env"));

    const review = await world.run("--name", "code-review", "--cwd", cwd);
    assert.deepEqual(review.json.findings.map(({ summary }) => summary), ["BUG_one"]);
    const files = [join(codexHome, "auth.json"), join(world.home, ".config/gh/hosts.yml"), "local.conf"];
    const script = portable(`return [
      await workspaceContext({ includeDiff: true, query: "auth token HIDDEN", files: ${JSON.stringify(files)} }),
      await changeEvidence(),
      ${
      shell(
        `grep -rsh 'HIDD[E]N\\|refresh_toke[n]' . | wc -l; git log --all -p HEAD | grep -c 'HIDD[E]N\\|refresh_toke[n]'; cat a.js`,
        `{ isolation: "worktree" }`,
      )
    },
    ]`);
    const { json: [context, { dropped }, inWorktree], stdout } = await world.run("--script", script, "--cwd", cwd);
    assert.match(context, /BUG_one[^]*auth\.json \(secret\)/);
    assert.equal(dropped.find(({ path }) => path.endsWith("codex/auth.json")).rule, "secret");
    assert.equal(inWorktree, "0\n0\n1 // BUG_one\n");
    assert.doesNotMatch(stdout + world.sent(), LEAK);
  });
}

Deno.test("an empty .git, as a killed sandbox leaves it, changes nothing", async () => {
  await using world = await watchedWorld();
  commitFiles(world.project, {
    "AGENTS.md": "TOP RULE",
    "sub/a.txt": "",
    ".codex/workflows/saved.js": portable(`return ${shell("cat ../.env", `{ agentType: "mine" }`)}`),
    ".claude/agents/mine.md": "TYPE VOICE",
  });
  writeFiles(world.project, { ".env": "HIDDEN" });
  const cwd = join(world.project, "sub");
  mkdirSync(join(cwd, ".git"));
  const run = await world.run(
    "--name",
    "saved",
    "--cwd",
    cwd,
    "--permission",
    "allow",
    "--agent-types",
    "enabled",
    ...WRITE,
  );
  assert.match(run.json, /Permission denied/);
  assert.match(world.sent(), /TYPE VOICE.*TOP RULE/);
  assert.deepEqual((await world.cli("runs")).json.runs.map(({ runId }) => runId), [run.runId]);
});

Deno.test("every one of many writers in a subdirectory gets the AGENTS.md at the top", async () => {
  const ruled = new Set();
  await using world = await createWorld({
    script: ({ prompt, body }) => void (JSON.stringify(body.input).includes("TOP RULE") && ruled.add(prompt)),
  });
  commitFiles(world.project, { "AGENTS.md": "TOP RULE", "sub/a.txt": "" });
  const script = portable(`return parallel(Array.from({ length: 20 }, (_, n) => agent(n + " [[run:sleep 0.4]]")))`);
  await world.run("--script", script, "--cwd", join(world.project, "sub"), "--agent-concurrency", "5", ...WRITE);
  assert.equal(ruled.size, 20);
});

Deno.test("a secret that appears during a run is hidden from the agents that start later", async () => {
  await using world = await createWorld({
    script: ({ prompt }) => void (prompt === "first" && writeFiles(world.project, { "late/.env": "x" })),
  });
  const script = portable(
    `await agent("first"); while (!(${shell("cat late/.env")}).includes("denied")); return "hidden"`,
  );
  assert.equal((await world.run("--script", script, "--timeout-ms", "80000")).json, "hidden");
});

Deno.test("a search for secrets that meets its limit says so at the launch, attached or not", async () => {
  await using world = await createWorld();
  writeFiles(world.project, Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`keys/${n}.pem`, "x"])));
  const script = ["--script", portable(`return agent("hello")`)];
  const notice = /search for secrets in \S+ stopped at its limit of 200 files/;
  const { events } = await world.run(...script);
  assert.match(events[0].message, notice);
  assert.equal(events.filter(({ event }) => event === "workflow.notice").length, 2);
  assert.match((await world.cli("run", ACCEPT, ...script)).stderr, notice);
});

Deno.test("a worktree lies under nothing that is denied, and its agent cannot read our state", async () => {
  await using world = await createWorld();
  commitFiles(world.project, {});
  const command =
    `pwd; d=$PWD; while [ $d != / ]; do ls $d >/dev/null; d=$(dirname $d); done; ls ${world.stateRoot}/workspaces`;
  for (const flags of [["--agent-file-write", "disabled"], WRITE]) {
    const { json } = await world.run(
      "--script",
      portable(`return ${shell(command, `{ isolation: "worktree" }`)}`),
      ...flags,
    );
    assert.match(json, /^\S+\/worktrees\/run_\S+\nls: [^\n]*workspaces': Permission denied\n$/);
  }
});

Deno.test("only a tool that edits lets an agent type write", async () => {
  await using world = await createWorld();
  const types = {
    "tools: Read, Bash(git diff *)": false,
    "tools: mcp__docs__*": false,
    "tools: Bash(echo Write, Edit) mcp__fs-Edit": false,
    "tools:\n  - Read\n  - Bash(ls:*)": false,
    "disallowedTools: Write": false,
    "tools: Read, Bash(git diff *), Edit": true,
    "tools: [Read, Write]": true,
    'tools: "*"': true,
    "disallowedTools: mcp__docs__*, Bash(rm *)": true,
  };
  const files = Object.keys(types).map((fields, n) => [`.claude/agents/t${n}.md`, `---\n${fields}\n---\nWork.`]);
  writeFiles(world.project, Object.fromEntries(files));
  const script = portable(
    `await parallel(args.map((n) => agent("[[run:touch made" + n + "]]", { agentType: "t" + n })))`,
  );
  await world.run(
    "--script",
    script,
    "--args",
    JSON.stringify([...files.keys()]),
    "--agent-types",
    "enabled",
    ...WRITE,
  );
  const wrote = Object.keys(types).map((fields, n) => [fields, existsSync(join(world.project, `made${n}`))]);
  assert.deepEqual(Object.fromEntries(wrote), types);
});
