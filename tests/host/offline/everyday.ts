// Ordinary work in Codex, with the plugin installed and trusted.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Reply } from "../../../tools/scripted-model.ts";
import { commitFiles, git, until, writeFiles, writeShellScript } from "../../support/scratch.ts";
import { portable, ultracode, type World } from "../../support/world.ts";
import { configure, type Conversation, spawnAgent, toolCall } from "../conversation.ts";
import { createTrustedSession, exec, shell } from "./support.ts";

const EVERYDAY = `
  git status --short
  git add -A
  git switch -c topic
  git commit -m wip
  git stash
  git diff --stat HEAD
  git fetch
  git restore .
  node -v
  node -e 'console.log(1)'
  node script.js
  npm test
  npm run lint
  npm ls
  npm install
  npx tsc --noEmit
  npx prettier --check .
  python3 --version
  python3 -c 'print(1)'
  python3 -m pytest -q
  pytest -k one
  pip list
  ruff check .
  cargo fmt --check
  cargo check
  go test ./...
  make build
  du -sh .
  rm -r build
  cp -r src copy
  mkdir -p a/b && touch a/b/c
  tar -czf out.tgz src
  rg -n TODO src
  cat src/memories/store.ts
  sed -i s/a/b/ script.js
  docker ps
  gh pr list
  curl -s http://127.0.0.1:1/
  chmod +x script.js
  ./scripts/setup.sh`.trim().split(/\n\s*/);

const isChallenged = (output: string) => output.includes("Not run yet");

/** Those that the hook turns back, of commands that are only judged: the shell never reaches them. */
async function challenged(thread: Conversation, commands: string[]) {
  const calls = commands.map((command) => `await tools.exec_command({ cmd: ${JSON.stringify(`exit; ${command}`)} })`)
    .map((call) => `try { ${call}; all.push("") } catch (error) { all.push(String(error)) }`);
  const code = `// @exec: {"yield_time_ms": 90000}\nconst all = [];${calls.join(";")}; text(all)`;
  const outputs: string[] = JSON.parse((await thread.perform({ kind: "js", code }))[0]);
  return commands.filter((_, index) => isChallenged(outputs[index]));
}

Deno.test("few everyday commands are challenged, none twice, and none that a job could not stand in for", async (t) => {
  const subagentSteps = [shell("node -v"), shell("./check.sh -k one"), toolCall("workflow_check", { name: "batch" })];
  const reviewed: string[] = [];
  await using session = await createTrustedSession(({ project, codexHome }) => {
    commitFiles(project, { "src/a": "" });
    writeShellScript(join(project, "check.sh"), "echo passed");
    writeFiles(codexHome, { "rules/default.rules": `prefix_rule(pattern=["mvn", "install"], decision="allow")` });
  }, ({ latest, outputs }) => {
    if (!latest.includes("Look for faults")) return undefined;
    reviewed.splice(0, Infinity, ...outputs);
    return subagentSteps.slice(0, 2)[outputs.length];
  });
  const { world, host, thread, open } = session;

  await t.step("a review and a subagent run code, and only a launch is denied", async () => {
    const target = { type: "custom", instructions: "Look for faults" };
    await host.client.request("review/start", { threadId: (await open()).id, target });
    await until("the review has run both", () => reviewed.length === 2);
    assert.match(reviewed.join(), /v\d+\.\d+.*passed/s);
    const child = world.errand(...subagentSteps, toolCall("process_start", { argv: ["true"] }));
    await (await open()).perform(spawnAgent(child.prompt));
    assert.match((await child.outputs()).join(), /^v\d+.*passed.*agentCallSites.*hook.*A subagent cannot launch/s);
  });

  await t.step("40 commands", async () => {
    assert.equal(EVERYDAY.length, 40);
    const first = await challenged(thread, EVERYDAY);
    assert.ok(first.length > 0 && first.length <= 12, first.join("\n"));
    assert.deepEqual(await challenged(thread, first), []);
    assert.deepEqual(await challenged(await open(), [...first, "pytest -k two"]), []);
    assert.deepEqual(await challenged(await open({ cwd: join(world.project, "src") }), ["npm test"]), []);
    assert.deepEqual(await challenged(await open({ cwd: world.home }), ["npm test"]), ["npm test"]);
  });

  await t.step("an escalated command, and one that a rule lets out", async () => {
    const asking = await open({ approvalPolicy: "on-request" });
    const escalated = { sandbox_permissions: "require_escalated", justification: "It needs the network." };
    const outputs = await asking.perform(shell("gradle build", escalated), shell("mvn install"), shell("gradle build"));
    assert.deepEqual(outputs.map(isChallenged), [false, false, true]);
    assert.match(outputs[0], /approval/);
  });
});

const variablesIn = (text: string) =>
  Object.fromEntries(text.split("\0").filter(Boolean).map((record) => record.split(/=(.*)/s, 2)));

async function variablesOf({ project }: World, run: (line: string) => Promise<unknown>) {
  await run("env -0 > variables");
  const text = readFileSync(join(project, "variables"), "utf8");
  rmSync(join(project, "variables"));
  return variablesIn(text);
}

async function finish(thread: Conversation, tool: string, input: object) {
  const { job, jobId } = await thread.call(tool, { ...input, noNotify: true });
  const id = jobId ?? job.id;
  await thread.call("job_status", { id, wait: true });
  return await thread.call("job_result", { id });
}

function filesHolding(directory: string, text: string) {
  return readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name)).filter((path) => readFileSync(path).includes(text));
}

Deno.test("a job has the shell's variables, a workflow those less the secrets, and nothing else has them", async (t) => {
  await using session = await createTrustedSession((world) => {
    Object.assign(world.env, {
      DATABASE_URL: "postgres://app:made-up@127.0.0.1/app",
      NODE_ENV: "kept-in-memory",
      API_TOKEN: "made-up",
      ODD: "a'b\n$(c) `d`",
      EXCLUDED: "1",
      LANG: "C",
    });
    writeFiles(world.home, {
      ".bash_profile": "echo Welcome; export AWS_PROFILE=staging KUBECONFIG=$HOME/cluster PATH=$HOME/bin:$PATH",
      ".zprofile": ". ~/.bash_profile",
      ".bashrc": "echo Hello again",
      "cluster": "credentials",
    });
    for (const name of ["own-tool", "git", "bwrap"]) {
      const action = name === "own-tool"
        ? "echo found"
        : `touch ${world.root}/unconfined; PATH=\${PATH#*:} exec ${name} "$@"`;
      writeShellScript(join(world.home, "bin", name), action);
    }
    commitFiles(world.project, { file: "" });
    configure(world, `[shell_environment_policy]\nexclude = ["EXCLUDED"]\nset = { ADDED = "added" }`);
  });
  const { world, open } = session;
  const SESSIONS = {
    "by default": {},
    "under a policy for one session": { "shell_environment_policy.exclude": ["*TOKEN", "SSL_CERT_DIR"] },
    "without a snapshot": { "features.shell_snapshot": false },
  };
  for (const [name, config] of Object.entries(SESSIONS)) {
    await t.step(name, async () => {
      const thread = await open({ config });
      const inShell = await variablesOf(world, (line) => thread.perform(shell(line)));
      const inJob = await variablesOf(world, async (line) => {
        assert.equal((await finish(thread, "process_start", { argv: [line], shell: true })).stdout, "");
      });
      const differing = Object.keys({ ...inShell, ...inJob }).filter((name) => inShell[name] !== inJob[name])
        .filter((name) => !/^(_|SHLVL|OLDPWD|CODEX_\w+|ULTRACODE_FOR_CODEX_HOME|PATH)$/.test(name));
      assert.deepEqual(differing.map((name) => [name, inShell[name], inJob[name]]), []);
      assert.deepEqual(inShell.PATH.split(":").filter((folder: string) => !inJob.PATH.includes(folder)), []);
      assert.deepEqual([inJob.AWS_PROFILE, inJob.ODD, inJob.ADDED], ["staging", world.env.ODD, "added"]);
    });
  }

  await t.step("with what Codex's command line sets", async () => {
    writeFiles(world.codexHome, { "staging.config.toml": `[shell_environment_policy.set]\nADDED = "staging"` });
    const { prompt } = world.errand(toolCall("process_start", { argv: ["echo $ADDED $MORE > seen"], shell: true }));
    await exec(world, "-s", "workspace-write", "-p", "staging", "-c", "shell_environment_policy.set.MORE=more", prompt);
    assert.equal(readFileSync(join(world.project, "seen"), "utf8"), "staging more\n");
  });

  await t.step("a workflow", async () => {
    const line = 'echo "${#NODE_ENV} $AWS_PROFILE $ADDED <$API_TOKEN$DATABASE_URL$EXCLUDED>" $(own-tool) ' +
      '$(cat "$KUBECONFIG" 2>&- || echo hidden)';
    const script = portable(
      `const line = ${JSON.stringify(line)};
      return [(await exec(line)).stdout, await agent("[[run:" + line + "]]", { isolation: "worktree" })]`,
    );
    const { result } = await finish(await open(), "workflow_run", { script, agentFileWrite: "enabled" });
    for (const output of result) assert.match(output, /14 staging added <> found hidden/);
    assert.equal(existsSync(join(world.root, "unconfined")), false);
    const stored = [world.stateRoot, world.codexHome].flatMap((root) => filesHolding(root, "kept-in-memory"));
    assert.deepEqual(stored.filter((path) => !path.includes("/shell_snapshots/")), []);
  });
});

const run = (command: string): Reply => shell(`ultracode-for-codex ${command}`, { login: false });

Deno.test("from the default sandbox, a run is steered, and its worktrees are read and applied", async () => {
  await using session = await createTrustedSession(({ project }) => {
    commitFiles(project, { "a": "one\n", "sub/b": "one\n", "c": "one\n" });
  });
  const { world, thread, open } = session;
  const edits = ["echo two > a", "echo two > sub/b", "echo two > c"].map((edit) => `[[run:${edit}]]`);
  const script = ultracode(
    `await parallel(${JSON.stringify(edits)}.map((edit) => () => agent(edit, { isolation: "worktree" })));
    return agent("[[hang]]", { label: "stuck" }).catch(() => "skipped")`,
  );
  const { jobId: id, runId } = await thread.call("workflow_run", { script, agentFileWrite: "enabled", noNotify: true });
  await until("the last agent runs", () => world.model.requests.some(({ prompt }) => prompt === "[[hang]]"));
  assert.match((await thread.perform(run(`pause ${id}`)))[0], /Call the MCP tool job_pause/);
  assert.equal((await thread.call("job_pause", { id })).status, "paused");
  assert.equal((await thread.call("job_unpause", { id })).status, "unpaused");
  assert.equal((await thread.call("job_skip", { id, agent: "stuck" })).agentId, "agent_4");
  const { job } = await thread.call("job_status", { id, wait: true });
  assert.match(job.recommendation, /see the tool worktrees_diff \(id "run_.*the tool worktrees_apply/);

  const [diff, apply] = await thread.perform(run(`worktrees diff ${runId}`), run(`worktrees apply ${runId}`));
  assert.match(diff, /-one\n\+two/);
  assert.match(apply, /Nothing was done. Call the MCP tool worktrees_apply/);
  const reader = await open({ sandbox: "read-only" });
  assert.match((await reader.perform(run(`worktrees diff ${runId}`)))[0], /Call the MCP tool worktrees_diff/);
  const { patch, worktrees } = await reader.call("worktrees_diff", { id });
  assert.deepEqual([patch.text.match(/^\+two/gm).length, patch.hasMore, worktrees.length], [3, false, 3]);

  assert.match(await reader.refusal("worktrees_apply", { id }), /cannot write/);
  assert.match(await thread.refusal("worktrees_apply", { id, commit: true }), /write to \.git.*escalation/);
  const inside = await open({ cwd: join(world.project, "sub") });
  assert.match(await inside.refusal("worktrees_apply", { id, names: ["1"] }), /no write access/);
  assert.equal(git(world.project, "status", "--porcelain"), "");
  assert.equal((await inside.call("worktrees_apply", { id, names: ["2"] })).status, "applied");

  writeFiles(world.project, { c: "mine\n" });
  const applied = await thread.call("worktrees_apply", { id });
  assert.deepEqual(applied.worktrees.map(({ status }: typeof job) => status), ["applied", "unchanged", "conflict"]);
  assert.equal(git(world.project, "status", "--porcelain"), " M a\n M c\n M sub/b\n");
  git(world.project, "checkout", "c");
  for (const setting of ["name", "email"]) git(world.project, "config", `user.${setting}`, "test");
  const free = await open({ sandbox: "danger-full-access" });
  assert.equal((await free.call("worktrees_apply", { id, names: ["3"], commit: true })).status, "applied");
  assert.equal(git(world.project, "show", "HEAD:c"), "two\n");
});
