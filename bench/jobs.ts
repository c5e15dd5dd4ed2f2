// Background workflows and process jobs: how soon they answer, and that nothing grows with a log or with old jobs.
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../tests/support/scratch.ts";
import { ACCEPT, CLI, createWorld, ultracode, type World } from "../tests/support/world.ts";
import type { JobRecord } from "../src/jobs/process/view.ts";
import type { LaunchRecord } from "../src/jobs/workflow/job.ts";
import { execute, median, medians, ratio, type Row, timed } from "./measure.ts";
import { bareNode, cli, COMMANDS, measured, program } from "./programs.ts";

const MEGABYTE = 1024 * 1024;
const FLOOD = "head -c 300000000 /dev/zero";

async function launch(world: World, body: string): Promise<LaunchRecord> {
  return JSON.parse(await cli(world, "run", ACCEPT, "--script", ultracode(body)));
}

async function start(world: World, ...argv: string[]): Promise<JobRecord["job"]> {
  return JSON.parse(await cli(world, "process", "start", "--json", "--", ...argv)).job;
}

function idle(world: World): Promise<boolean> {
  return until("every worker is gone", () => world.processes().length === 0);
}

function statusField(pid: number, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "latin1"))![1]);
}

/** A command's peak resident megabytes, by its own account: it ends too soon to be sampled. */
async function ownPeak(world: World, ...args: string[]): Promise<number> {
  const probe = join(world.root, "peak.cjs");
  writeFileSync(
    probe,
    'process.on("exit", () => console.log(/VmHWM:\\s+(\\d+)/.exec(require("fs").readFileSync("/proc/self/status"))[1]));',
  );
  return Number((await execute(program(world, "node", "-r", probe, CLI, ...args))).trim().split("\n").at(-1)) / 1024;
}

function memoryRatio(name: string, large: number, small: number, target: number): Row {
  return {
    name,
    detail: `${large.toFixed(0)} MB against ${small.toFixed(0)} MB`,
    value: large / small,
    target,
    unit: "x",
  };
}

async function* waiting(world: World): AsyncIterable<Row> {
  const waits: number[] = [];
  const cancels: number[] = [];
  for (let round = 0; round < 7; round++) {
    const job = await launch(world, "await new Promise((resolve) => setTimeout(resolve, 400));");
    let writtenAt = Infinity;
    const watcher = watch(dirname(job.resultPath), (_, name) => {
      if (name === "result.json") writtenAt = Math.min(writtenAt, performance.now());
    });
    await cli(world, "wait", job.jobId);
    waits.push(performance.now() - writtenAt);
    watcher.close();

    const asked = world.model.requests.length;
    const { jobId } = await launch(world, 'await agent("[[hang]]");');
    await until("the agent runs", () => world.model.requests.length > asked);
    cancels.push(await timed(() => cli(world, "cancel", jobId, "--wait")));
  }
  yield { name: "`wait` exits, after the result", detail: "median of 7", value: median(waits), target: 50, unit: "ms" };
  yield {
    name: "`cancel --wait`, with an agent running",
    detail: "median of 7",
    value: median(cancels),
    target: 400,
    unit: "ms",
  };
}

async function* longLog(world: World): AsyncIterable<Row> {
  const forever = 'log("end"); await new Promise((resolve) => setTimeout(resolve, 1e9));';
  const tiny = await launch(world, forever);
  const long = await launch(world, `for (let i = 0; i < 80000; i++) log("x".repeat(200)); ${forever}`);
  await until("the log is whole", async () => (await cli(world, "logs", long.jobId, "--tail", "1")).includes('"end"'));
  const size = `${(statSync(long.progressPath).size / MEGABYTE).toFixed(0)} MB`;
  for (const args of [["status"], ["logs", "--tail", "40"]]) {
    const name = `\`${args.join(" ")}\` on a ${size} log against a tiny one`;
    const times = await medians(9, () => cli(world, ...args, long.jobId), () => cli(world, ...args, tiny.jobId));
    yield ratio(`${name}: time`, ...times, 2);
    if (measured.command !== COMMANDS.npm) continue;
    yield memoryRatio(
      `${name}: memory`,
      await ownPeak(world, ...args, long.jobId),
      await ownPeak(world, ...args, tiny.jobId),
      2,
    );
  }
}

async function* manyJobs(world: World): AsyncIterable<Row> {
  const job = await launch(world, 'await agent("hello");');
  await idle(world);
  for (let count = 1; count < 1000; count++) {
    const jobId = `job_${randomUUID()}`;
    const metadataPath = job.metadataPath.replace(job.jobId, jobId);
    cpSync(dirname(job.metadataPath), dirname(metadataPath), { recursive: true });
    writeFileSync(metadataPath, readFileSync(metadataPath, "utf8").replaceAll(job.jobId, jobId));
  }
  const { count } = JSON.parse(await cli(world, "jobs"));
  yield ratio(
    `\`jobs\` over ${count} jobs against \`node -e 0\``,
    ...await medians(9, () => cli(world, "jobs"), () => bareNode(world)),
    10,
  );
}

async function* starting(world: World): AsyncIterable<Row> {
  const starts: number[] = [];
  const floors: number[] = [];
  for (let round = 0; round < 21; round++) {
    floors.push(await timed(() => bareNode(world)));
    starts.push(await timed(() => start(world, "true")));
    await idle(world);
  }
  yield ratio("`process start` against `node -e 0`", median(starts), median(floors), 3);

  const { workerPid } = await start(world, "sleep", "600");
  const cpuMs = (): number =>
    readdirSync(`/proc/${workerPid}/task`)
      .reduce((sum, task) => sum + parseInt(readFileSync(`/proc/${workerPid}/task/${task}/schedstat`, "latin1")), 0) /
    1e6;
  // The JavaScript engine tidies its heap once, some seconds after a process goes quiet.
  await sleep(12_000);
  const before = cpuMs();
  await sleep(3000);
  yield { name: "CPU of a waiting worker", detail: "over 3 s", value: cpuMs() - before, target: 1, unit: "ms" };
}

async function* flooding(world: World): AsyncIterable<Row> {
  const file = join(world.project, "output");
  const captured: number[] = [];
  const redirected: number[] = [];
  for (let round = 0; round < 7; round++) {
    captured.push(
      await timed(async () => {
        const { id } = await start(world, "sh", "-c", FLOOD);
        await cli(world, "process", "status", id, "--wait");
      }),
    );
    redirected.push(await timed(() => execute(program(world, "sh", "-c", `${FLOOD} >output`))));
    rmSync(file);
    await idle(world);
    rmSync(join(world.stateRoot, "processes"), { recursive: true });
  }
  yield ratio("300 MB of output, from `start` to its end, against `>file`", median(captured), median(redirected), 2);

  const quiet = await start(world, "sleep", "600");
  const loud = await start(world, "sh", "-c", `${FLOOD}; echo done >&2; sleep 600`);
  await until("the output is written", () => statSync(loud.logs.stderr, { throwIfNoEntry: false })?.size);
  const [loudPeak, quietPeak] = [loud, quiet].map(({ workerPid }) => statusField(workerPid, "VmHWM") / 1024);
  yield memoryRatio("Peak memory of its worker against a quiet one", loudPeak!, quietPeak!, 1.5);
  const disk = parseInt(await execute(program(world, "du", "-sk", dirname(loud.logs.stdout)))) / 1024;
  yield { name: "Its logs on disk", detail: "two segments of 16 MiB at most", value: disk, target: 32, unit: "MB" };
}

/** Linux only. */
export async function* suite(): AsyncIterable<Row> {
  for (const measure of [waiting, longLog, manyJobs, starting, flooding]) {
    await using world = await createWorld();
    yield* measure(world);
  }
}
