import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import which from "which";
import manifest from "../../package.json" with { type: "json" };
import { connectMcp } from "../../tools/mcp-client.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, REPOSITORY, ultracode, type World } from "../support/world.ts";
import { type Environment, execute, succeed } from "./support.ts";

const IS_WINDOWS = process.platform === "win32";
const SCHEMA = `{ type: "object", properties: { n: { const: 7 } }, required: ["n"] }`;

/** Settings that a project may have for its own JavaScript. Each would break a program that took it for its own. */
const PROJECT_FILES = {
  ".env": "ULTRACODE_FOR_CODEX_HOME=./state-from-dotenv\nFROM_DOTENV=1\n",
  "bunfig.toml": 'preload = ["./broken.js"]\n',
  "deno.json": JSON.stringify({ imports: { "acorn": "./broken.js", "node:fs": "./broken.js" }, lock: true }),
  "package.json": JSON.stringify({ type: "module", dependencies: { acorn: "file:./nowhere" } }),
  "broken.js": 'throw new Error("The code of the project ran.");\n',
};

/** The environment of a machine that has Codex and git, and neither Node nor Deno. */
export function withoutRuntimes(world: World): Environment {
  if (IS_WINDOWS) {
    const others = process.env.PATH.split(";").filter((path) => !existsSync(join(path, "node.exe")));
    return { PATH: [join(world.root, "bin"), ...others].join(";") };
  }
  for (const name of ["git", "env"]) symlinkSync(which.sync(name), join(world.root, "bin", name));
  return { PATH: join(world.root, "bin") };
}

/** Puts npm's launcher on PATH in place of the native Codex. The launcher itself needs Node. */
export function useCodexOfNpm(world: World) {
  rmSync(join(world.root, "bin/codex"));
  symlinkSync(join(REPOSITORY, "node_modules/@openai/codex/bin/codex.js"), join(world.root, "bin/codex"));
}

/** Takes `program` through a new user's first hour, in a world that has an empty project and a fresh home. */
export async function smokeTest(t: Deno.TestContext, world: World, program: string[], overrides: Environment = {}) {
  const windows = IS_WINDOWS
    ? { SystemRoot: process.env.SystemRoot, USERPROFILE: world.home, TEMP: world.env.TMPDIR }
    : {};
  const env = { ...world.env, ...windows, ...overrides };
  const attempt = (...args: string[]) => execute([...program, ...args], world.project, env);
  const text = (...args: string[]) => succeed([...program, ...args], world.project, env);
  const json = async (...args: string[]) => JSON.parse(await text(...args));
  const requestsFor = (prompt: string) => world.model.requests.filter((request) => request.prompt.includes(prompt));
  const processJob = (line: string) => json("process", "start", "--json", "--posix-sh", "--", line);
  const shipped = (name: string) => readFileSync(join(REPOSITORY, name), "utf8");

  await t.step("it knows its version and its guide", async () => {
    assert.equal(await text("--version"), `${manifest.name} ${manifest.version}\n`);
    assert.equal(await text("--llm-guide"), shipped("ULTRACODE_INSTALL.md"));
  });

  await t.step("it installs its skills", async () => {
    const { skills, codexSkillsRoot } = await json("skills", "--install");
    assert.ok(skills.some(({ name }) => name === manifest.name));
    for (const { name } of skills) {
      assert.equal(readFileSync(join(codexSkillsRoot, name, "SKILL.md"), "utf8"), shipped(`skills/${name}/SKILL.md`));
    }
  });

  await t.step("it runs a background workflow", async () => {
    const script = ultracode(`return [await agent("[[say:hello]]"), await agent("a number", { schema: ${SCHEMA} })]`);
    const { jobId } = await json("run", ACCEPT, "--script", script);
    assert.deepEqual(await json("wait", jobId, "--result"), ["hello", { n: 7 }]);
    assert.deepEqual(readdirSync(world.project), []);
  });

  writeFiles(world.project, PROJECT_FILES);
  world.writeSettings({ workflow: { agentConcurrency: 1 } });

  await t.step("it cancels a built-in workflow, and resumes it without paying twice", async () => {
    const args = JSON.stringify({ prompts: ["[[say:first]]", "[[hang:1]] [[say:second]]"] });
    const { jobId, runId } = await json("run", ACCEPT, "--name", "batch", "--args", args);
    await until("the second agent hangs", () => requestsFor("say:second").length);
    await until("the first is done", async () => (await json("status", jobId)).completedAgentCount);
    await text("cancel", jobId);
    assert.equal(JSON.parse((await attempt("result", jobId)).stdout).failure.reason, "workflow_aborted");
    const resumed = await json("run", ACCEPT, "--resume-from-run-id", runId);
    assert.deepEqual(await json("wait", resumed.jobId, "--result"), ["first", "second"]);
    assert.equal(requestsFor("say:first").length, 1);
  });

  await t.step(IS_WINDOWS ? "it refuses a process job" : "it runs a process job, and cancels another", async () => {
    if (IS_WINDOWS) return assert.match((await attempt("process", "start", "--", "cmd")).stderr, /macOS or Linux/);
    const { job: { id } } = await processJob('echo "out${FROM_DOTENV}"; echo err >&2; exit 3');
    await attempt("process", "status", id, "--wait");
    const { job, stdout, stderr } = JSON.parse((await attempt("process", "result", id, "--json")).stdout);
    assert.deepEqual([job.status, job.exitCode, stdout, stderr], ["failed", 3, "out\n", "err\n"]);

    const endless = (await processJob("exec /bin/sleep 600")).job.id;
    const status = async () => (await json("process", "status", endless, "--json")).job;
    const pid = await until("the command runs", async () => (await status()).pid);
    await text("process", "cancel", endless);
    assert.equal((await status()).status, "cancelled");
    assert.throws(() => process.kill(pid, 0), { code: "ESRCH" });
  });

  await t.step("it serves MCP", async () => {
    await using client = await connectMcp([...program, "mcp"], world.project, env);
    assert.ok((await client.request("tools/list", {})).tools.some(({ name }) => name === "workflow_run"));
  });

  await t.step("it leaves nothing in the project, and nothing running", async () => {
    assert.deepEqual(readdirSync(world.project).sort(), Object.keys(PROJECT_FILES).sort());
    await until("its workers have ended", () => !world.processes().length);
  });
}
