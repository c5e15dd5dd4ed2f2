import { cpSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../src/base/errors.ts";
import { addClaude } from "../tests/backends/claude-world.ts";
import { createHostWorld, startHost, workersOf } from "../tests/relay/codex-host.ts";
import { commitFiles, until } from "../tests/support/scratch.ts";
import { Dice } from "./dice.ts";
import { checkFiles, checkProcesses } from "./leftovers.ts";
import { checkNotices } from "./notices.ts";
import { soakProcessJob } from "./process-job.ts";
import { Provider } from "./provider.ts";
import type { Scene } from "./scene.ts";
import { Tally } from "./tally.ts";
import { soakWorkflow } from "./workflow.ts";

const ROUND_LIMIT_MS = 180_000;

/** How long the relay leaves a dead notifier's claim alone. */
const CLAIM_GRACE_MS = 5000;

type HostWorld = Awaited<ReturnType<typeof createHostWorld>>;

async function play(world: HostWorld, provider: Provider, tally: Tally, dice: Dice): Promise<void> {
  commitFiles(world.project, { "notes.txt": "notes\n" });
  world.writeSettings({ workflow: { retryDelayMs: 20 } });
  const host = await startHost(world, { daemon: !dice.oneIn(4), hooks: true });
  const scene: Scene = { world, provider, tally, env: {}, jobs: [], keptWorktrees: [] };
  try {
    const thread = await host.openThread();
    scene.env.CODEX_THREAD_ID = thread.id;
    // A turn that a notice began may take this message in, and then no turn of its own ever ends.
    const isIdle = async (): Promise<boolean> => (await thread.turns()).at(-1)?.status !== "inProgress";
    const speak = async (): Promise<void> => {
      await host.client.request("turn/start", { threadId: thread.id, input: [{ type: "text", text: "Go on." }] });
      await until("the owner is idle", async () => await sleep(150, true) && isIdle());
    };
    await thread.say("Hello.");
    await Promise.all([
      soakWorkflow(scene, "first", dice.fork("first")),
      dice.oneIn(8) && soakWorkflow(scene, "second", dice.fork("second")),
      ...Array.from({ length: dice.between(0, 2) }, (_, index) => soakProcessJob(scene, dice.fork(`job ${index}`))),
      dice.oneIn(2) && sleep(dice.between(0, 4000)).then(speak),
    ]);

    await checkProcesses(scene, () => workersOf(world));
    const isUnheard = (): boolean => {
      const heard = JSON.stringify(world.context(thread.id));
      return scene.jobs.some(({ id, needsNotice }) => needsNotice && !heard.includes(id));
    };
    // The user comes back, which lets the hooks announce what a killed notifier did not.
    await speak();
    if (isUnheard()) await sleep(CLAIM_GRACE_MS).then(speak);
    await until("the queue is empty", async () => !(await thread.queued()).length && isIdle());
    checkNotices(scene, world.context(thread.id));
  } finally {
    await host.stop();
  }
  await checkProcesses(scene, world.processes);
  // What a killed worker was writing goes when its job is next read.
  await Promise.all([world.cli("jobs"), world.cli("process", "status", "--all")]);
  checkFiles(scene);
}

/** Plays the round that `seed` decides, in a world of its own. A round with faults leaves its state in `keepAt`. */
export async function playRound(seed: number, keepAt: string): Promise<Tally> {
  const [dice, tally] = [new Dice(String(seed)), new Tally()];
  const provider = new Provider(dice.fork("model"), tally);
  await using world = await createHostWorld((request) => provider.reply(request));
  using _claude = await addClaude(world, { script: (request) => provider.replyAsClaude(request) });
  const overdue = sleep(ROUND_LIMIT_MS, undefined, { ref: false }).then(() => Promise.reject("It took too long."));
  await Promise.race([play(world, provider, tally, dice), overdue])
    .catch((error) => tally.fault("rounds unfinished", messageOf(error)));
  await world.killAll();
  if (tally.faults.length) cpSync(world.stateRoot, keepAt, { recursive: true });
  return tally;
}
