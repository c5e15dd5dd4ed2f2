import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, git, scratch, writeFiles } from "../support/scratch.ts";
import { type AgentOptions, createRig, DIRECT_MODEL, failureOf, patch } from "./rig.ts";

/** The names of the shell commands that succeed when an agent runs them. */
async function allowed(rig, commands: Record<string, string>, agent: AgentOptions = {}) {
  const script = Object.entries(commands).map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`);
  return (await rig.shell(`${script.join("; ")}; true`, agent)).split("\n").filter(Boolean);
}

function addWorktree(rig, name = "one") {
  const path = join(rig.stateRoot, "worktrees", name);
  git(rig.project, "worktree", "add", "-q", "--detach", path);
  return path;
}

Deno.test("each capability allows its own row and nothing more, whatever the user's Codex allows", async () => {
  await using rig = await createRig();
  rig.configure('sandbox_mode = "danger-full-access"', "[sandbox_workspace_write]\nnetwork_access = true");
  const config = rig.readConfig();
  const cwd = addWorktree(rig);
  const commands = {
    read: "grep alpha a.txt && git status && git log",
    cwd: "touch made",
    project: `touch ${rig.project}/made`,
    temporary: "mktemp",
    home: "touch ~/made",
    stage: "git add a.txt --chmod=+x",
    commit: "git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m x",
    network: `exec 3<>/dev/tcp/127.0.0.1/${rig.model.port}`,
  };
  const rows: [AgentOptions, string[]][] = [
    [{}, ["read", "temporary"]],
    [{ cwd }, ["read", "temporary"]],
    [{ network: true }, ["read", "temporary", "network"]],
    [{ write: "worktree", cwd }, ["read", "cwd", "temporary"]],
    [{ write: "workspace" }, ["read", "cwd", "project", "temporary"]],
    [{ write: "workspace", network: true }, ["read", "cwd", "project", "temporary", "network"]],
  ];
  for (const [agent, expected] of rows) assert.deepEqual(await allowed(rig, commands, agent), expected);
  await rig.backend.close();
  assert.equal(rig.readConfig(), config);
});

Deno.test("a project or a Codex home in the temporary folder is not writable on that account", async () => {
  using temporary = scratch();
  const project = join(temporary.path, "project");
  commitFiles(project, { "sub/a.txt": "alpha\n" });
  await using rig = await createRig({ env: { TMPDIR: "/var/tmp" }, project });
  const commands = {
    cwd: "touch made",
    project: `touch ${project}/made`,
    git: `touch ${project}/.git/made`,
    codexHome: "touch ~/.codex/hooks.json",
  };
  assert.deepEqual(await allowed(rig, commands, { write: "worktree", cwd: addWorktree(rig) }), ["cwd"]);
  assert.deepEqual(await allowed(rig, commands, { write: "workspace", cwd: join(project, "sub") }), ["cwd"]);
  assert.deepEqual(await allowed(rig, commands, { write: "workspace" }), ["cwd", "project"]);
});

Deno.test("a run in a subdirectory gives a worktree agent its whole worktree, and no way out of it", async () => {
  using repository = scratch();
  commitFiles(repository.path, { "sub/a.txt": "alpha\n" });
  await using rig = await createRig({ project: join(repository.path, "sub") });
  const agent = { write: "worktree", cwd: join(addWorktree(rig), "sub") } as const;
  const commands = { top: "touch ../made", above: "touch ../../made", link: "cd .. && mv sub old && ln -s ~ sub" };
  assert.deepEqual(await allowed(rig, commands, agent), ["top", "link"]);
  assert.match((await failureOf(rig.open(agent))).message, /leaves its worktree/);
});

Deno.test("an allow rule of the user's does not take a command out of the sandbox", async () => {
  await using rig = await createRig();
  writeFiles(rig.codexHome, { "rules/default.rules": 'prefix_rule(pattern=["git"], decision="allow")\n' });
  writeFiles(rig.project, { "b.txt": "" });
  for (const write of ["none", "workspace"] as const) {
    assert.match(await rig.shell("git add b.txt", { write }), /Read-only file system/);
  }
  assert.equal(git(rig.project, "status", "--short"), "?? b.txt\n");
});

Deno.test("credentials, our state and untracked secret files cannot be read", async () => {
  await using rig = await createRig();
  commitFiles(rig.project, { "fixtures/test.key": "x", "sub/a.txt": "x", ".gitignore": ".env\n" });
  writeFiles(rig.project, { ".env": "x", ".env.example": "x", "app/[id]/server.pem": "x" });
  writeFiles(rig.home, { ".ssh/id_rsa": "x", "notes.txt": "x" });
  const worktree = addWorktree(rig);
  writeFiles(worktree, { "app/[id]/server.pem": "x" });
  const files = {
    auth: "~/.codex/auth.json",
    config: "~/.codex/config.toml",
    ssh: "~/.ssh/id_rsa",
    journal: `${rig.stateRoot}/runs/journal`,
    env: `${rig.project}/.env`,
    pem: "$(git rev-parse --show-toplevel)/app/*/server.pem",
    template: `${rig.project}/.env.example`,
    tracked: "$(git rev-parse --show-toplevel)/fixtures/test.key",
    notes: "~/notes.txt",
  };
  const commands = Object.fromEntries(Object.entries(files).map(([name, path]) => [name, `grep . ${path}`]));
  const agents: AgentOptions[] = [
    {},
    { write: "workspace" },
    { cwd: worktree },
    { write: "worktree", cwd: worktree },
  ];
  for (const agent of agents) assert.deepEqual(await allowed(rig, commands, agent), ["template", "tracked", "notes"]);
  assert.equal(readFileSync(join(rig.project, ".env"), "utf8"), "x");
});

Deno.test("a project whose path looks like a glob or holds spaces works", async () => {
  using outer = scratch();
  const project = join(outer.path, "my [old] project*");
  commitFiles(project, { "sub/a.txt": "alpha\n" });
  writeFiles(project, { ".env": "x" });
  await using rig = await createRig({ project });
  const commands = { read: "grep alpha sub/a.txt", write: "touch made", secret: "grep . .env" };
  assert.deepEqual(await allowed(rig, commands), ["read"]);
  assert.deepEqual(await allowed(rig, commands, { write: "workspace" }), ["read", "write"]);
});

for (const userPolicy of ['exclude = ["MINE"]', 'filters = { MINE = "exclude" }']) {
  Deno.test(`secret variables never reach a command, beside the user's ${userPolicy}`, async () => {
    const names = ["GITHUB_TOKEN", "db_password", "AWS_SECRET_ACCESS_KEY", "SMTP_PASS", "OPENAI_API_KEY", "MINE"];
    const env = {
      ...Object.fromEntries(names.map((name) => [name, "HIDDEN"])),
      DATABASE_URL: "postgres://me:HIDDEN@db/app",
      PROVIDER_LOGIN: "HIDDEN",
      GIT_CONFIG_COUNT: "3",
      GIT_CONFIG_KEY_0: "user.name",
      GIT_CONFIG_VALUE_0: "git works",
      GIT_CONFIG_KEY_1: "http.extraHeader",
      GIT_CONFIG_VALUE_1: "Authorization: Basic HIDDEN",
      GIT_CONFIG_KEY_2: "url.https://HIDDEN@example.invalid/.insteadOf",
      GIT_CONFIG_VALUE_2: "https://example.invalid/",
      PLAIN_URL: "https://example.invalid/a@b",
    };
    await using rig = await createRig({ env, account: "custom" });
    rig.editProvider('env_key = "PROVIDER_LOGIN"');
    rig.configure("", `[shell_environment_policy]\n${userPolicy}\nset = { SET_TOKEN = "HIDDEN", SET_PLAIN = "yes" }`);
    writeFiles(rig.home, { ".profile": "export FROM_PROFILE=HIDDEN", ".bash_profile": "export FROM_PROFILE=HIDDEN" });
    const { answer } = await rig.ask(
      "[[js:text((await tools.exec_command({ cmd: 'git config -l; env; cat /proc/*/environ' })).output)]]",
    );
    assert.doesNotMatch(answer, /HIDDEN/);
    for (
      const shown of [
        "PLAIN_URL=https",
        "SET_PLAIN=yes",
        "user.name=git works",
        "ULTRACODE_FOR_CODEX_AGENT=1",
        "\\nPWD=",
      ]
    ) {
      assert.ok(answer.includes(shown), shown);
    }
  });
}

Deno.test("Codex gets the chosen provider's key and no other provider's", async () => {
  await using rig = await createRig({
    account: "custom",
    env: { OPENAI_API_KEY: "a", ANTHROPIC_API_KEY: "b", GROQ_API_KEY: "c" },
  });
  rig.editProvider('env_key = "GROQ_API_KEY"');
  assert.equal((await rig.ask("[[say:ok]]")).answer, "ok");
  const environments = rig.running(/app-server/).map((pid) => readFileSync(`/proc/${pid}/environ`, "utf8"));
  assert.deepEqual(
    environments.map((text) => text.match(/\w+_API_KEY=\w|ULTRACODE_FOR_CODEX_AGENT=1/g).sort()),
    [["GROQ_API_KEY=c", "ULTRACODE_FOR_CODEX_AGENT=1"]],
  );
});

Deno.test("a refused write is told from one that worked and from a quotation", async (t) => {
  const directPatch = { type: "custom_tool_call", call_id: "c", name: "apply_patch" };
  const input = "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch";
  await using rig = await createRig({
    script: ({ prompt, attempt }) =>
      prompt === "direct patch" && attempt === 1 ? { kind: "items", items: [{ ...directPatch, input }] } : undefined,
  });
  writeFiles(rig.project, {
    ".gitignore": "out/\n*.log\n",
    "log": "touch: cannot touch 'f': Read-only file system\npatch rejected: writing is blocked by x\n",
  });
  mkdirSync(join(rig.root, "outside"));
  const workspace = { write: "workspace" } as const;
  const cases: [string, AgentOptions, string, boolean][] = [
    ["[[run:echo x > f]]", {}, "command", true],
    ["[[run:echo x > f]]", { model: DIRECT_MODEL }, "command", true],
    ["[[run:sed -i s/a/b/ a.txt; echo done]]", {}, "command", true],
    ["[[run:sleep 0.3; touch f]]", {}, "command", true],
    ["[[js:text(await tools.exec_command({ cmd: 'mkdir ' + 'd' }))]]", {}, "command", true],
    [`[[js:${patch("new.txt")}]]`, {}, "fileChange", true],
    [`[[js:try { ${patch("new.txt")} } catch {}]]`, {}, "fileChange", true],
    [`[[run:apply_patch <<'EOF'\n${input}\nEOF]]`, {}, "fileChange", true],
    ["direct patch", { model: DIRECT_MODEL }, "fileChange", true],
    [`[[js:${patch(join(rig.root, "outside/new.txt"))}]]`, workspace, "fileChange", false],
    ['[[run:python3 -c \'open("my notes.md", "w")\']]', {}, "command", true],
    ['[[run:node -e \'fs.writeFileSync("a.txt", "")\']]', {}, "command", true],
    ["[[run:git rm -q a.txt]]", {}, "command", true],
    ["[[run:git add -A]]", {}, "command", false],
    ["[[run:mkdir out; touch run.log /tmp/x ~/x; mkdir .pytest_cache]]", {}, "command", false],
    ["[[run:cd /tmp && echo x > f]]", {}, "command", false],
    [`[[js:${patch("notes.log")}]]`, {}, "fileChange", false],
    [
      "[[js:await tools.apply_patch(`*** Begin Patch\\n*** Add File: ${(await tools.exec_command({ cmd: 'echo $TMPDIR' })).output.trim()}/x\\n+x\\n*** End Patch`)]]",
      {},
      "command,fileChange",
      false,
    ],
    ["[[run:cat log]]", {}, "command", false],
    ["[[run:grep -n 'file system' log 2>/dev/null | head -3; cat missing]]", {}, "command", false],
    ["[[run:rg 'apply_patch(' -F . ; cat log]]", {}, "command", false],
    ["[[run:cat ~/.codex/config.toml]]", {}, "command", false],
    ["[[run:echo x > f]]", workspace, "command", false],
    [`[[js:${patch("allowed.txt")}]]`, workspace, "fileChange", false],
  ];
  for (const [prompt, agent, kind, writeRefused] of cases) {
    await t.step(`${prompt.replaceAll("\n", " ")} ${JSON.stringify(agent)}`, async () => {
      const { started, finished } = await rig.ask(prompt, agent);
      assert.deepEqual(
        finished.map((call) => [call.kind, call.writeRefused]),
        kind.split(",").map((one) => [one, writeRefused]),
      );
      assert.deepEqual(started.map(({ id }) => id), finished.map(({ id }) => id));
    });
  }
  assert.deepEqual(["new.txt", "allowed.txt"].map((name) => existsSync(join(rig.project, name))), [false, true]);
});
