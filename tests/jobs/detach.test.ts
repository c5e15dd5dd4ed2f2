import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { compileBinary, OFFLINE } from "../../npm/compile.ts";
import { shellCommand } from "../../src/base/text.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { ACCEPT, CLI, createWorld, REPOSITORY, ultracode, type World } from "../support/world.ts";
import { endOf, processDirectory, readJson, UNTIL_GO, untilGone } from "./support/jobs.ts";

async function execute(world: World, ...argv: string[]) {
  return (await promisify(execFile)("env", argv, { cwd: world.project, env: world.env })).stdout;
}

/** A model that answers nothing until it is let go. */
async function gatedWorld() {
  const { promise, resolve } = Promise.withResolvers<undefined>();
  const world = await createWorld({ script: () => promise });
  const release = () => {
    resolve(undefined);
    writeFiles(world.project, { go: "" });
  };
  return Object.assign(world, { release });
}

const SCRIPT = ultracode(
  `await agent("hi"); return agent('[[say:{"n":1}]]', { schema: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] } });`,
);
const RUN = ["run", ACCEPT, "--script", SCRIPT];
const START = ["process", "start", "--json", "--posix-sh", "--", `${UNTIL_GO}; echo done >/dev/stdout`];

async function assertBothFinish(world: World, workflow: { jobId: string; pid: number }, id: string) {
  assert.deepEqual((await world.cli("wait", workflow.jobId, "--result")).json, { n: 1 });
  const job = await endOf(world, id);
  assert.deepEqual([job.status, Deno.readTextFileSync(job.logs.stdout)], ["completed", "done\n"]);
  await Promise.all([workflow.pid, job.workerPid].map(untilGone));
  for (const directory of [`background/${workflow.jobId}`, `processes/${id}`]) {
    assert.equal(Deno.readTextFileSync(join(world.stateRoot, directory, "worker.log")), "");
  }
}

Deno.test("jobs outlive the session that launched them, and the installed files", async () => {
  await using world = await gatedWorld();
  const installed = join(world.root, "installed");
  cpSync(dirname(CLI), installed, { recursive: true });
  const cli = `node ${installed}/cli.js`;
  const line = `${cli} ${shellCommand(RUN)} >run.json && ${cli} ${shellCommand(START)} >start.json; kill -HUP 0`;
  const shell = spawn("/bin/sh", ["-c", line], { cwd: world.project, env: world.env, detached: true, stdio: "ignore" });
  assert.equal((await once(shell, "exit"))[1], "SIGHUP");
  rmSync(installed, { recursive: true });
  world.release();
  await assertBothFinish(
    world,
    readJson(join(world.project, "run.json")),
    readJson(join(world.project, "start.json")).job.id,
  );
});

const PROGRAMS = {
  "Deno, from source": () => [process.execPath, "run", "-A", join(REPOSITORY, "cli.ts")],
  "a single binary": async (world: World) => {
    const binary = join(world.root, "binary");
    await compileBinary(OFFLINE, binary);
    return [binary];
  },
};

for (const [name, build] of Object.entries(PROGRAMS)) {
  Deno.test(`jobs detach, and obey commands, under ${name}`, async () => {
    await using world = await gatedWorld();
    const program = await build(world);
    const cli = async (...args: string[]) => JSON.parse(await execute(world, ...program, ...args));
    const [workflow, { job }, { job: doomed }] = [await cli(...RUN), await cli(...START), await cli(...START)];
    assert.equal((await cli("unpause", workflow.jobId)).status, "not_paused");
    await until("the command runs", () => readJson(join(processDirectory(world, doomed.id), "job.json")).started);
    assert.equal((await cli("process", "cancel", doomed.id, "--json")).job.signal, "SIGTERM");
    world.release();
    await assertBothFinish(world, workflow, job.id);
  });
}
