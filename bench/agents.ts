// Running and replaying agents, against the bare client and against one `codex exec` for each agent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "../npm/bundle.ts";
import { ACCEPT, CLI, createWorld, REPOSITORY, ultracode, type World } from "../tests/support/world.ts";
import { PINNED_CODEX } from "../tools/pinned-codex.ts";
import { execute, medians, peakMegabytes, type Program, ratio, type Row, timed } from "./measure.ts";

const BINARY = join(REPOSITORY, "dist/ultracode-for-codex");
const INTERFACES: [name: string, argv: string[]][] = [["npm", ["node", CLI]]];
if (existsSync(BINARY)) INTERFACES.push(["binary", [BINARY]]);

const FAN_OUT = ultracode(
  "return (await parallel(Array.from({ length: args.count }, (_, i) => agent(`item ${i}${args.marker}`)))).filter(Boolean).length",
);

/** With the system's whole trust store, as users have it: reading that is half of what Codex spends on an agent. */
function program({ project, env: { SSL_CERT_DIR: _, ...env } }: World, ...argv: string[]): Program {
  return { argv, cwd: project, env };
}

function fanOut(world: World, command: string[], count: number, marker = ""): Program {
  const flags = ["--execution", "attached", "--script", FAN_OUT, "--args", JSON.stringify({ count, marker })];
  return program(world, ...command, "run", ACCEPT, ...flags);
}

async function expectAll(run: Program, count: number): Promise<void> {
  const answered = Number(await execute(run));
  if (answered !== count) throw new Error(`Only ${answered} of ${count} agents answered.`);
}

async function oneProcessEach(world: World, count: number): Promise<void> {
  const queue = Array(count).keys();
  await Promise.all(Array.from({ length: 16 }, async () => {
    for (const index of queue) {
      await execute(program(world, PINNED_CODEX, "exec", "--skip-git-repo-check", `item ${index}`));
    }
  }));
}

/** Runs `first`, and returns how to resume it. */
async function replayOf(world: World, first: Program): Promise<(command: string[]) => Program> {
  const { runId } = await world.start(first.argv.slice(2), { env: first.env }).done;
  return (command) =>
    program(world, ...command, "run", ACCEPT, "--execution", "attached", "--resume-from-run-id", runId);
}

/** See the top of the file. */
export async function* suite(): AsyncIterable<Row> {
  await using world = await createWorld();
  const npm = INTERFACES[0]![1];
  const bareClient = join(world.root, "bare-client.mjs");
  await bundle("--output", bareClient, "bench/bare-client.ts");
  const bare = (count: number, ...deniedPath: string[]): Promise<string> =>
    execute(program(world, "node", bareClient, PINNED_CODEX, String(count), "16", ...deniedPath));

  for (const [name, command] of INTERFACES) {
    const bareNode = (): Promise<string> => execute(program(world, "node", "-e", "0"));
    const [version, floor] = await medians(31, () => execute(program(world, ...command, "--version")), bareNode);
    yield ratio(`\`--version\` (${name}), against \`node -e 0\``, version, floor, 1.5);
  }

  await expectAll(fanOut(world, npm, 1), 1);
  yield {
    name: "An agent's first request",
    detail: "",
    value: world.model.requests[0]!.bytes / 1000,
    target: 18,
    unit: "KB",
  };

  let bare200 = 0;
  for (const [count, rounds, target] of [[200, 5, 1.1], [20, 9, undefined], [1000, 1, 1.1]] as const) {
    const ours = INTERFACES.map(([, command]) => () => expectAll(fanOut(world, command, count), count));
    const [floor, hiding, ...times] = await medians(
      rounds,
      () => bare(count),
      () => bare(count, world.stateRoot),
      ...ours,
    );
    bare200 ||= floor;
    for (const [index, [name]] of INTERFACES.entries()) {
      yield ratio(`${count} agents (${name}), against the bare client`, times[index]!, floor, target);
      yield ratio(`${count} agents (${name}), against a bare client that hides one path`, times[index]!, hiding);
    }
  }
  const byHand = await timed(() => oneProcessEach(world, 200));
  yield ratio(
    "200 agents (npm), against one `codex exec` each",
    await timed(() => expectAll(fanOut(world, npm, 200), 200)),
    byHand,
  );

  for (const [name, command] of INTERFACES) {
    const value = await peakMegabytes(fanOut(world, command, 1000));
    yield { name: `Memory of the process tree at 1,000 agents (${name})`, detail: "", value, target: 350, unit: "MB" };
  }

  const replay = await replayOf(world, fanOut(world, npm, 1000));
  const requests = world.model.requests.length;
  for (const [name, command] of INTERFACES) {
    const [time] = await medians(9, () => expectAll(replay(command), 1000));
    yield ratio(`Replay of 1,000 agents (${name}), against the bare client's 200`, time, bare200, 0.1);
  }
  if (world.model.requests.length !== requests) throw new Error("A replay asked the model.");

  const [small, large] = [
    await replayOf(world, fanOut(world, npm, 100, " [[big:10000]]")),
    await replayOf(world, fanOut(world, npm, 1000, " [[big:10000]]")),
  ];
  const [smallTime, largeTime] = await medians(3, () => expectAll(small(npm), 100), () => expectAll(large(npm), 1000));
  yield ratio("Replay of a 10 MB journal, against a 1 MB one", largeTime, smallTime, 10);
  const [smallPeak, largePeak] = [await peakMegabytes(small(npm), 5), await peakMegabytes(large(npm), 5)];
  const detail = `${largePeak.toFixed(0)} MB against ${smallPeak.toFixed(0)} MB`;
  yield { name: "Memory of those two replays", detail, value: largePeak / smallPeak, target: 10, unit: "x" };
}
