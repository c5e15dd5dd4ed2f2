import { isSandboxed } from "../base/codex-sandbox.ts";
import { removeIfAbandoned } from "../base/lock.ts";
import { pathsIn } from "../base/paths.ts";
import { isAlive, type ProcessIdentity } from "../base/process-identity.ts";
import { removeAbandoned } from "../base/temporary.ts";
import { type JobOutcome, recordOutcome } from "../relay/mod.ts";
import { readRelayRecord } from "../relay/record/record.ts";
import { type RelayView, viewOf } from "../relay/record/view.ts";

/** Removes the half-written files and the locks that a killed worker left. */
function tidy(directory: string): void {
  const leftovers = pathsIn(directory, /\.(tmp|lock)$/);
  if (leftovers.length) removeAbandoned(directory);
  try {
    leftovers.filter((path) => path.endsWith(".lock")).forEach(removeIfAbandoned);
  } catch { /* A full or read-only disk must not fail a reader. */ }
}

/**
 * The relay's fields of a job, as a command shows them. If the job has a saved outcome that the relay has not heard
 * of, it hears now; and if no worker is left to announce it and resume its Goal, a detached notifier does.
 */
export async function catchUpRelay(
  { directory, worker }: { directory: string; worker: ProcessIdentity },
  outcome: JobOutcome | undefined,
  tidies = true,
): Promise<RelayView | undefined> {
  if (tidies && outcome && !isSandboxed()) {
    tidy(directory);
    if (outcome.status === "exited_unknown") await (await import("../confinement/scratch.ts")).sweepScratch();
  }
  const record = readRelayRecord(directory);
  if (record && outcome && (!record.outcome || record.pausedGoal) && !isSandboxed()) {
    await recordOutcome(directory, outcome);
    if (!isAlive(worker)) (await import("./worker.ts")).startDetached("job-notifier", directory);
  }
  return record && viewOf(record);
}
