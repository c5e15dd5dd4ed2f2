// Runs what the skills, the guide and the setup page show: every command, script and tool call.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PUBLIC_COMMANDS } from "../../../src/cli/table/mod.ts";
import { startHost } from "../../relay/codex-host.ts";
import { commitFiles, writeFiles } from "../../support/scratch.ts";
import { ACCEPT, REPOSITORY, ultracode, type World } from "../../support/world.ts";
import { openConversation } from "../conversation.ts";
import { allowTools, createPluginWorld } from "./support.ts";

const skills = readdirSync(join(REPOSITORY, "skills"), { recursive: true, encoding: "utf8" });
const PAGES = [
  "ULTRACODE_INSTALL.md",
  "docs/codex-setup.md",
  ...skills.filter((name) => name.endsWith(".md")).map((name) => `skills/${name}`),
]
  .map((path) => ({ path, text: readFileSync(join(REPOSITORY, path), "utf8") }));

const BLOCKS = PAGES.flatMap(({ path, text }) =>
  [...text.matchAll(/^```(\w*) ?(\w*)\n(.*?)^```$/gms)].map(([, language, tool, body]) => ({
    path,
    language,
    tool,
    body,
  }))
);
const blocksOf = (language: string) => BLOCKS.filter((block) => block.language === language);

/** A project with an ended job of each kind, a run with a worktree and one under way, and the variables by which the pages name them. */
async function createProject() {
  const world = await createPluginWorld();
  commitFiles(world.project, { "Makefile": "build test:\n\t@echo $@\n" });
  const { jobId, runId } = (await world.cli("run", ACCEPT, "--name", "batch", "--args", '{"prompts":["Hi"]}')).json;
  const { job } = (await world.cli("process", "start", "--json", "--", "make", "test")).json;
  const edit = ultracode(`return agent("[[run:touch edited]]", { isolation: "worktree" })`);
  const edits = await world.run("--script", edit, "--agent-file-write", "enabled");
  const live = (await world.cli("run", ACCEPT, "--script", ultracode(`return agent("[[hang]]").catch(() => 0)`))).json;
  await Promise.all([world.cli("wait", jobId), world.cli("process", "status", job.id, "--wait")]);
  const ids: Record<string, string> = { JOB: jobId, RUN: runId, PROCESS: job.id, EDITS: edits.runId, LIVE: live.jobId };
  return Object.assign(world, { ids });
}

async function assertAllJobsSucceed(world: World & { ids: Record<string, string> }) {
  for (const { jobId } of (await world.cli("jobs")).json.jobs) {
    if (jobId === world.ids.LIVE) continue;
    const { json: status } = await world.cli("wait", jobId);
    assert.deepEqual([status.status, status.partial], ["completed", false], JSON.stringify(status));
  }
  for (const { id } of (await world.cli("process", "status", "--all", "--json")).json.jobs) {
    assert.equal((await world.cli("process", "status", id, "--wait", "--json")).json.job.exitCode, 0);
  }
}

Deno.test("every block is of a kind that is run or is no code, and every flag that is named exists", () => {
  assert.deepEqual([...new Set(BLOCKS.map(({ language }) => language))].sort(), ["js", "json", "sh", "text", "toml"]);
  const flags = PUBLIC_COMMANDS.flatMap((command) => Object.keys(command.flags));
  const known = [...flags, "help", "llm-guide", "add-dir", "search", "profile"];
  for (const { path, text } of PAGES) {
    for (const [, flag] of text.matchAll(/[ `]--([a-z][a-z-]*)/g)) {
      assert.ok(known.includes(flag), `${path}: --${flag}`);
    }
  }
});

Deno.test("every script passes strict validation and runs, and every command succeeds", async () => {
  await using world = await createProject();
  for (const { path, body } of blocksOf("js")) {
    const file = `${/name: "(.+?)"/.exec(body)![1]}.js`;
    writeFiles(world.project, { [file]: body });
    const grants = body.includes('needs: ["worktree"]') ? ["--agent-file-write", "enabled"] : [];
    const checked = await world.cli("run", ACCEPT, file, ...grants, "--validate", "--strict");
    assert.equal(checked.code, 0, `${path}: ${checked.stdout}`);
    const run = await world.run(file, ...grants);
    const [end] = run.named("workflow.completed");
    assert.deepEqual([end?.partial, end?.agentCount > 1], [false, true], `${path}: ${run.stdout}`);
  }
  for (const line of blocksOf("sh").flatMap(({ body }) => body.trim().split("\n"))) {
    await promisify(execFile)("sh", ["-c", line], { cwd: world.project, env: { ...world.env, ...world.ids } });
    // A later line may resume the same run.
    if (line.includes("--resume-from-run-id")) await assertAllJobsSucceed(world);
  }
  await assertAllJobsSucceed(world);
  assert.ok(existsSync(join(world.project, "edited")));
  assert.equal((await world.cli("--llm-guide")).stdout, PAGES[0].text);
});

Deno.test("every tool call succeeds", async () => {
  await using world = await createProject();
  world.env.CODEX_PROCESS_JOBS_DISABLE_NOTIFY = "1";
  await world.cli("plugin", "--install");
  allowTools(world);
  await using host = await startHost(world);
  const thread = await openConversation(world, host);
  for (const { tool, body } of blocksOf("json")) {
    await thread.call(tool, JSON.parse(body.replace(/\$([A-Z]+)/g, (_, name) => world.ids[name])));
  }
  assert.ok(existsSync(join(world.project, "edited")));
  await assertAllJobsSucceed(world);
});
