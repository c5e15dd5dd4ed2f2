// Claude agents, against the same Claude Code processes driven bare.
import { join } from "node:path";
import { bundle } from "../npm/bundle.ts";
import { findClaude, launchOf } from "../src/backends/claude/launch.ts";
import { checkClaude } from "../src/backends/claude/readiness.ts";
import { TOOLS } from "../src/backends/claude/tools.ts";
import { Scratch } from "../src/confinement/scratch.ts";
import { addClaude } from "../tests/backends/claude-world.ts";
import { ACCEPT, createWorld, ultracode } from "../tests/support/world.ts";
import { PINNED_CODEX } from "../tools/pinned-codex.ts";
import { execute, medians, ratio, type Row } from "./measure.ts";
import { measured, program } from "./programs.ts";

const AGENTS = 48;
const CONCURRENCY = 16;

const FAN_OUT = ultracode(
  `const ask = (_, i) => () => agent("item " + i, { provider: "claude" });
  return (await parallel(Array.from({ length: ${AGENTS} }, ask))).filter(Boolean).length`,
);

/** See the top of the file. */
export async function* suite(): AsyncIterable<Row> {
  await using world = await createWorld();
  using model = await addClaude(world);
  const bareClient = join(world.root, "claude-bare.mjs");
  await bundle("--output", bareClient, "bench/claude-bare.ts");
  // With a config to pin, the bare processes are spared its rewriting too, which would slow them more than we do.
  const options = { codex: PINNED_CODEX, cwd: world.project, env: world.env };
  await checkClaude(options);
  const installation = findClaude(options);
  const purpose = { cwd: world.project, webSearch: false, model: "sonnet", effort: "medium" };
  const { argv, env } = launchOf(installation, purpose, new Scratch(world.env));
  const place = { project: world.project, env: env as Record<string, string> };
  const bare = program(place, "node", bareClient, String(AGENTS), String(CONCURRENCY), JSON.stringify(TOOLS), ...argv);

  const flags = ["--execution", "attached", "--agent-providers", "claude", "--agent-concurrency", String(CONCURRENCY)];
  const run = program(world, ...measured.command, "run", ACCEPT, "--script", FAN_OUT, ...flags);
  const ours = async (): Promise<void> => {
    const answered = Number(await execute(run));
    if (answered !== AGENTS) throw new Error(`Only ${answered} of ${AGENTS} agents answered.`);
  };
  const times = await medians(5, ours, () => execute(bare));
  yield ratio(`${AGENTS} Claude agents, against the same processes driven bare`, ...times, 1.2);
  yield { name: "A Claude agent's first request", detail: "", value: model.requests[0]!.bytes / 1000, unit: "KB" };
}
