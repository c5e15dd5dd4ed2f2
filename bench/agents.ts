// Running and replaying agents, against the bare client and against one `codex exec` for each agent.
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { bundle } from "../npm/bundle.ts";
import { ACCEPT, createWorld, REPOSITORY, ultracode, type World } from "../tests/support/world.ts";
import { PINNED_CODEX } from "../tools/pinned-codex.ts";
import { startServer } from "./mcp-server.ts";
import { execute, medians, peakMegabytes, type Program, ratio, type Row, timed } from "./measure.ts";
import { bareNode, cli, COMMANDS, measured, program } from "./programs.ts";

const FAN_OUT = ultracode(
  "const ask = (_, i) => agent(`item ${i}${args.marker}`);\n" +
    "return (await parallel(Array.from({ length: args.count }, ask))).filter(Boolean).length",
);

function attached(world: World, ...flags: string[]): Program {
  return program(world, ...measured.command, "run", ACCEPT, "--execution", "attached", ...flags);
}

function fanOut(world: World, count: number, marker = ""): Program {
  return attached(world, "--script", FAN_OUT, "--args", JSON.stringify({ count, marker }), "--max-agents", "2000");
}

async function expectAll(run: Program, count: number): Promise<void> {
  const answered = Number(await execute(run));
  if (answered !== count) throw new Error(`Only ${answered} of ${count} agents answered.`);
}

async function resumeOfNewest(world: World): Promise<Program> {
  return attached(world, "--resume-from-run-id", JSON.parse(await cli(world, "runs")).runs[0].runId);
}

async function oneProcessEach(world: World, count: number): Promise<void> {
  const queue = Array(count).keys();
  await Promise.all(Array.from({ length: 16 }, async () => {
    for (const index of queue) {
      await execute(program(world, PINNED_CODEX, "exec", "--skip-git-repo-check", `item ${index}`));
    }
  }));
}

const THROUGH_LIBRARY = `const { run } = await import(${
  JSON.stringify(pathToFileURL(join(REPOSITORY, "npm/dist/mod.js")))
});
const { outcome } = await run({ selector: { script: ${JSON.stringify(FAN_OUT)} }, args: { count: 200, marker: "" } });
console.log((await outcome).result);`;

/** The same 200 agents by the two other ways in. */
async function* otherInterfaces(world: World, bare: () => Promise<unknown>): AsyncIterable<Row> {
  await using server = await startServer(world, "mcp");
  const throughMcp = async (): Promise<void> => {
    const { jobId: id } = JSON.parse(
      await server.call("workflow_run", { script: FAN_OUT, args: { count: 200, marker: "" } }),
    );
    await server.call("job_status", { id, wait: true });
    if (JSON.parse(await server.call("job_result", { id })).result !== 200) throw new Error("Not all agents answered.");
  };
  const throughLibrary = (): Promise<void> =>
    expectAll(program(world, "node", "--input-type=module", "-e", THROUGH_LIBRARY), 200);
  const isNpm = measured.command === COMMANDS.npm;
  const [floor, mcp, library] = await medians(3, bare, throughMcp, isNpm ? throughLibrary : () => {});
  yield ratio("The same through MCP", mcp, floor, 1.1);
  if (isNpm) yield ratio("The same through the library", library, floor, 1.1);
}

async function* growth(world: World): AsyncIterable<Row> {
  const replayOf = async (count: number): Promise<Program> => {
    await expectAll(fanOut(world, count, " [[big:15000]]"), count);
    return resumeOfNewest(world);
  };
  const [small, large] = [await replayOf(70), await replayOf(700)];
  const times = await medians(3, () => expectAll(large, 700), () => expectAll(small, 70));
  yield ratio("Replay of a 10 MB journal, against a 1 MB one", ...times, 10);
  const [smallPeak, largePeak] = [await peakMegabytes(small, 5), await peakMegabytes(large, 5)];
  const detail = `${largePeak.toFixed(0)} MB against ${smallPeak.toFixed(0)} MB`;
  yield { name: "Memory of those two replays", detail, value: largePeak / smallPeak, target: 10, unit: "x" };
}

/** See the top of the file. */
export async function* suite(): AsyncIterable<Row> {
  await using world = await createWorld();
  // Reading the trust store is much of what Codex spends on an agent, so all contestants get this machine's own.
  world.env.SSL_CERT_DIR = process.env.SSL_CERT_DIR ?? "/etc/ssl/certs";
  const bareClient = join(world.root, "bare-client.mjs");
  await bundle("--output", bareClient, "bench/bare-client.ts");
  const bare = (count: number): Promise<string> =>
    execute(program(world, "node", bareClient, PINNED_CODEX, String(count), "16", world.stateRoot));
  const ours = (count: number): Promise<void> => expectAll(fanOut(world, count), count);
  const contest = (count: number, rounds: number): Promise<readonly [number, number]> =>
    medians(rounds, () => ours(count), () => bare(count));

  yield ratio(
    "`--version`, against `node -e 0`",
    ...await medians(31, () => cli(world, "--version"), () => bareNode(world)),
    1.5,
  );
  await ours(1);
  const value = world.model.requests[0]!.bytes / 1000;
  yield { name: "An agent's first request", detail: "", value, target: 18, unit: "KB" };

  yield ratio("20 agents, against a bare client that hides one path", ...await contest(20, 5));
  const [many, manyBare] = await contest(200, 5);
  yield ratio("200 agents, against a bare client that hides one path", many, manyBare, 1.1);
  yield* otherInterfaces(world, () => bare(200));
  yield ratio("2,000 agents, against ten times that client's 200", await timed(() => ours(2000)), manyBare * 10, 1.1);
  yield ratio("200 agents, against one `codex exec` each", many, await timed(() => oneProcessEach(world, 200)));

  const peak = await peakMegabytes(fanOut(world, 1000), 200);
  yield { name: "Memory of the process tree at 1,000 agents", detail: "", value: peak, target: 350, unit: "MB" };

  const [replay, requests] = [await resumeOfNewest(world), world.model.requests.length];
  const [replayed] = await medians(9, () => expectAll(replay, 1000));
  if (world.model.requests.length !== requests) throw new Error("A replay asked the model.");
  yield ratio("Replay of 1,000 agents, against the bare client's 200", replayed, manyBare, 0.06);
  yield* growth(world);
}
