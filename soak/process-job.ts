import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "./dice.ts";
import { signal } from "./processes.ts";
import type { Scene } from "./scene.ts";

/** Runs one process job, perhaps kills its worker or cancels it, and checks that its saved end is the true one. */
export async function soakProcessJob({ world, env, jobs, tally }: Scene, dice: Dice): Promise<void> {
  const exitCode = dice.pick([0, 0, 3]);
  const line = `echo begun; sleep ${dice.between(0, 14) / 10}; echo ended; exit ${exitCode}`;
  const blow = dice.pick(["none", "kill", "kill", "cancel"]);
  await sleep(dice.between(0, 1500));
  const { id } = (await world.start(["process", "start", "--json", "--posix-sh", "--", line], { env }).done).json.job;
  const owned = { id, needsNotice: true };
  jobs.push(owned);
  tally.did("process jobs");

  await sleep(dice.between(0, 1100));
  const { worker } = JSON.parse(readFileSync(join(world.stateRoot, "processes", id, "job.json"), "utf8"));
  const isKilled = blow === "kill" && signal(world, worker.pid, "SIGKILL");
  if (isKilled) tally.did("kills of a process job's worker");
  if (blow === "cancel") {
    owned.needsNotice = (await world.cli("process", "cancel", id, "--json")).json.cancellation.status !== "cancelled";
    if (!owned.needsNotice) tally.did("cancels of a process job");
  }

  await world.cli("process", "status", id, "--wait", "--poll-interval-ms", "100");
  const { job, stdout } = (await world.cli("process", "result", id, "--peek", "--json")).json;
  const isWhole = job.status === (exitCode ? "failed" : "completed") && job.exitCode === exitCode &&
    stdout === "begun\nended\n";
  const ownsUp = !owned.needsNotice
    ? job.status === "cancelled"
    : isKilled && job.status === "failed" && /worker died/.test(job.errorMessage);
  if (!isWhole && !ownsUp) tally.fault("results lost", `${line} ended as ${JSON.stringify({ job, stdout })}`);
}
