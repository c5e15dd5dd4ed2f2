// The hooks' side of the relay: verifying a notice, and claiming ended jobs that no notice has announced.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { unlessMissing, writeAtomically } from "../../base/files.ts";
import { isKnownDead, ownClaimant } from "../../base/process-identity.ts";
import { type Job, needsRecap, type RelayRecord } from "../record/record.ts";
import { applyToAll, releaseIfStale } from "../record/store.ts";
import { openJobs, pickupFile, unfinishedPickups } from "../record/thread-index.ts";
import { awaitsAnswer } from "../record/transition.ts";
import { firstBatch, formatNotice, type PolicyName, policyNameOf } from "./notice.ts";

const LOOKUP_PAUSE_MS = 60_000;

/** Ended jobs that the agent is about to hear of. */
export interface Announcement {
  jobs: RelayRecord[];
  profile: PolicyName;
}

/** The jobs of the notice that `prompt` is, if it was sent to this thread and has not arrived before. */
export async function verifyNotice(
  threadId: string,
  prompt: string,
  turnId?: string,
): Promise<Announcement | undefined> {
  const named = openJobs(threadId).filter(({ record }) => prompt.includes(record.id));
  const jobs = (await applyToAll(named, { type: "notice_arrived", notice: prompt, turnId })).map(({ record }) =>
    record
  );
  if (!jobs[0]) return undefined;
  const isPortable = jobs[0].delivery.sent?.transport === "app-server";
  return { jobs, profile: policyNameOf(jobs[0], isPortable ? "portable-turn" : "visible-turn") };
}

/** Frees the claims of hooks that were killed before they answered, as by a timeout or an interrupt. */
async function undoAbandonedPickups(threadId: string): Promise<void> {
  for (const pickupId of unfinishedPickups(threadId)) {
    const file = pickupFile(threadId, pickupId);
    const hook = unlessMissing(() => readFileSync(file, "utf8"));
    // The file is checked again because the hook may have finished, and then exited, since it was read.
    if (hook === undefined || (hook && !isKnownDead(JSON.parse(hook))) || !existsSync(file)) continue;
    await applyToAll(openJobs(threadId), { type: "pickup_abandoned", pickupId });
    rmSync(file, { force: true });
  }
}

/** Finds out what became of notices that were sent and have not arrived. */
async function settleSent(threadId: string, queueRunsNext: boolean, turnId: string | undefined): Promise<void> {
  const jobs: Job[] = [];
  for (const job of openJobs(threadId)) jobs.push(await releaseIfStale(job));
  const unsettled = jobs.filter(({ record: { delivery } }) =>
    delivery.status === "accepted" &&
    // The user has typed into the very turn that the notice began.
    !(awaitsAnswer(delivery) && turnId && delivery.sent.turnId === turnId) &&
    // A queued notice brings a hidden policy, which a Stop hook cannot give.
    !(queueRunsNext && delivery.sent.transport === "codex-queue") &&
    !(delivery.lookupFailedAt && Date.now() - Date.parse(delivery.lookupFailedAt) < LOOKUP_PAUSE_MS)
  );
  if (unsettled.length) await (await import("./lookup.ts")).reclaimNotices(threadId, unsettled);
}

function isUnannounced({ record }: Job): boolean {
  return needsRecap(record) || (!!record.outcome && ["pending", "failed"].includes(record.delivery.status));
}

/** How a hook picks jobs up. */
export interface PickupOptions {
  turnId?: string;
  /** The hook is Stop, and will give the notice as its reason. */
  atStop: boolean;
  /** False in `codex exec` and in an ephemeral thread. */
  canBeWoken: boolean;
  /** In epoch milliseconds. Past it, Codex may have stopped waiting for the answer, so nothing is claimed. */
  deadline: number;
}

/** Claims one batch of the thread's ended, unannounced jobs. The caller must do nothing but print afterwards. */
export async function pickUp(threadId: string, options: PickupOptions): Promise<Announcement | undefined> {
  const { atStop, canBeWoken, deadline, turnId } = options;
  const profileInHook = (record: RelayRecord): PolicyName =>
    policyNameOf(record, record.delivery.status === "delivered" ? "recap" : canBeWoken ? "visible-turn" : "last-turn");
  await undoAbandonedPickups(threadId);
  await settleSent(threadId, atStop && canBeWoken, turnId);
  for (const { directory, record } of openJobs(threadId).filter(isUnannounced)) {
    if (!record.ownerChecked) await (await import("../thread/owner.ts")).checkOwner(directory);
  }
  const batch = firstBatch(openJobs(threadId).filter(isUnannounced), profileInHook);
  if (!batch.length) return undefined;

  const pickupId = randomUUID();
  writeAtomically(pickupFile(threadId, pickupId), JSON.stringify(ownClaimant()));
  let announcement: Announcement | undefined;
  try {
    const claimed = await applyToAll(batch, { type: "picked_up", pickupId });
    const jobs = claimed.map(({ record }) => record);
    if (atStop) await applyToAll(claimed, { type: "stop_continuation", notice: formatNotice(jobs) });
    if (jobs[0] && Date.now() <= deadline) announcement = { jobs, profile: profileInHook(jobs[0]) };
    return announcement;
  } finally {
    if (!announcement) await applyToAll(batch, { type: "pickup_abandoned", pickupId });
    // This one step makes every claim final.
    rmSync(pickupFile(threadId, pickupId));
  }
}
