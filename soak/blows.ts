import { setTimeout as sleep } from "node:timers/promises";
import type { Attempt } from "./attempts.ts";
import type { Dice } from "./dice.ts";
import { appServerOf, signal } from "./processes.ts";
import type { Scene } from "./scene.ts";

/** Waits for a moment soon after the start, or after one of the workflow's requests, or for the attempt's end. */
async function moment({ provider }: Scene, workflow: string, attempt: Attempt, dice: Dice): Promise<void> {
  let requestsToGo = dice.pick([0, 1, 1, 2, 2, 3, 4, 6]);
  const delayMs = dice.between(0, requestsToGo ? dice.pick([10, 60, 250]) : 1200);
  let onRequest = (): void => {};
  const reached = new Promise<void>((resolve) => {
    if (!requestsToGo) resolve();
    provider.on(workflow, onRequest = () => void (--requestsToGo || resolve()));
  });
  await Promise.race([reached.then(() => sleep(delayMs)), attempt.end]);
  provider.off(workflow, onRequest);
}

/** Deals an attempt one blow, and says whether it may have stopped it. A worker that has ended is still announcing. */
export async function strike(scene: Scene, workflow: string, attempt: Attempt, dice: Dice): Promise<boolean> {
  const { world, tally } = scene;
  const blow = dice.pick(["kill", "kill", "kill both", "kill the app-server", "cancel", "suspend"]);
  await moment(scene, workflow, attempt, dice);
  if (blow === "cancel") {
    const isCancelled = await attempt.cancel();
    if (isCancelled) tally.did("cancels of a workflow");
    return isCancelled;
  }
  if (blow === "suspend") {
    const pids = [attempt.pid, ...dice.oneIn(2) ? [appServerOf(world, attempt.pid)] : []];
    if (pids.filter((pid) => signal(world, pid, "SIGSTOP")).length) tally.did("suspensions");
    await sleep(dice.between(100, 1500));
    for (const pid of pids) signal(world, pid, "SIGCONT");
    return false;
  }
  const appServer = blow === "kill" ? undefined : appServerOf(world, attempt.pid);
  const isKilled = blow !== "kill the app-server" && signal(world, attempt.pid, "SIGKILL");
  if (isKilled) tally.did(`kills of a workflow's ${attempt.name}`);
  if (signal(world, appServer, "SIGKILL")) tally.did("kills of an app-server");
  // With no Codex to check its model against, a run that has not begun fails.
  return isKilled || appServer !== undefined;
}
