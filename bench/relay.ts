// How soon a thread hears that its job has ended, and what the hooks add to every turn.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createHostWorld, startHost } from "../tests/relay/codex-host.ts";
import { plantJob, THREAD } from "../tests/relay/planted.ts";
import { until } from "../tests/support/scratch.ts";
import type { World } from "../tests/support/world.ts";
import { execute, median, medians, ratio, type Row, type Suite } from "./measure.ts";
import { cli, measured } from "./programs.ts";

const WAKE_ROUNDS = 11;
const HOOK_ROUNDS = 31;

function start(world: World, threadId: string, ...command: string[]): Promise<string> {
  const env = { ...world.env, CODEX_THREAD_ID: threadId };
  return cli({ ...world, env }, "process", "start", "--no-notify-user", "--", ...command);
}

async function wakeLatency(hooks: boolean): Promise<Row> {
  await using world = await createHostWorld();
  await using host = await startHost(world, { daemon: true, hooks });
  const thread = await host.openThread();
  await thread.say("Hello.");
  const stamp = join(world.project, "exit-time");
  const times: number[] = [];
  for (let round = 1; round <= WAKE_ROUNDS; round++) {
    // The command's last act is to note the time.
    await start(
      world,
      thread.id,
      "node",
      "-e",
      `setTimeout(() => fs.writeFileSync("exit-time", "" + Date.now()), 500)`,
    );
    const request = await until("the thread wakes", () => world.model.requests[round]);
    times.push(request.at - Number(readFileSync(stamp, "utf8")));
    await sleep(200);
  }
  return {
    name: `From a job's exit to the model request, with the daemon and ${hooks ? "command" : "no"} hooks`,
    detail: `${Math.min(...times)} to ${Math.max(...times)} ms`,
    value: median(times),
    target: 300,
    unit: "ms",
  };
}

async function* hookCosts(world: World, situation: string, events: string[]): AsyncIterable<Row> {
  const call = { tool_name: "Bash", tool_input: { command: "git status | head" }, tool_response: "clean" };
  const input = JSON.stringify({ session_id: THREAD, turn_id: "turn-0001", prompt: "Go on.", ...call });
  const { env } = world;
  for (const event of events) {
    const hook = async (): Promise<void> => {
      const answer = await execute({ argv: [...measured.command, "hook", event], env, input });
      if (answer) throw new Error(`The hook had something to say: ${answer}`);
    };
    const [cost, floor] = await medians(HOOK_ROUNDS, hook, () => execute({ argv: ["node", "-e", "0"], env, input }));
    yield ratio(`A silent \`hook ${event}\` ${situation}, against \`node -e 0\``, cost, floor, 2);
  }
}

/** The relay's and the hooks' speed targets. */
export const suite: Suite = async function* (): AsyncIterable<Row> {
  yield await wakeLatency(false);
  yield await wakeLatency(true);
  await using world = await createHostWorld();
  yield* hookCosts(world, "with no jobs", ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]);
  for (let count = 0; count < 1000; count++) plantJob(world, { delivery: { status: "fallback_notified", at: "" } });
  yield* hookCosts(world, "with 1,000 old jobs", ["PostToolUse"]);
  await start(world, THREAD, "sleep", "600");
  yield* hookCosts(world, "with those and a running one", ["PostToolUse"]);
};
