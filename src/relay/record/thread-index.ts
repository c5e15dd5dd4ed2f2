// For each thread, a directory with one entry for each job that a hook may still have to speak of. An entry is named
// after the job and holds the path of its directory. The records are the truth: the index only says where to look.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { stateRoot } from "../../base/homes.ts";
import { isCodexId, isJobId, type Job, needsRecap, readRelayRecord, type RelayRecord } from "./record.ts";

const indexRoot = (): string => join(stateRoot(), "threads");
const threadDirectory = (threadId: string): string => join(indexRoot(), threadId);

function namesIn(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory) : [];
}

/** The job that an entry points to, unless another process has just dropped the entry. */
function follow(entry: string): Partial<Job> {
  try {
    const directory = readFileSync(entry, "utf8");
    return { directory, record: readRelayRecord(directory) };
  } catch (error) {
    if (hasCode(error, "ENOENT")) return {};
    throw error;
  }
}

/** The file that names a hook's process from before its first claim until it has its whole answer. */
export function pickupFile(threadId: string, pickupId: string): string {
  return join(threadDirectory(threadId), `pickup-${pickupId}`);
}

/** The ids of the thread's pickups that have begun and not finished. */
export function unfinishedPickups(threadId: string): string[] {
  return namesIn(threadDirectory(threadId)).flatMap((name) => /^pickup-([\w-]+)$/.exec(name)?.[1] ?? []);
}

/** The lock under which the thread's Goal is paused and resumed. */
export function goalLock(threadId: string): string {
  return join(threadDirectory(threadId), "goal.lock");
}

/** The file that lists a job under a thread. */
export function indexEntry(threadId: string, id: string): string {
  return join(threadDirectory(threadId), id);
}

function isOpen(record: RelayRecord, threadId: string): boolean {
  const { delivery } = record;
  if (!record.outcome || record.pausedGoal || needsRecap(record)) return true;
  if (delivery.status === "fallback_notified" && delivery.stopNotice) return true;
  if ("pickupId" in delivery && delivery.pickupId) return existsSync(pickupFile(threadId, delivery.pickupId));
  return ["pending", "delivering", "accepted", "failed"].includes(delivery.status);
}

/** Takes a job off its owner's list if it has ended and nothing more will be said of it. */
export function dropIfClosed(record: RelayRecord | undefined): void {
  if (!record?.ownerThreadId || isOpen(record, record.ownerThreadId)) return;
  rmSync(indexEntry(record.ownerThreadId, record.id), { force: true });
}

/** The thread's jobs that are active or not yet announced, oldest first. Drops the entries of all others. */
export function openJobs(threadId: string): Job[] {
  const jobs: Job[] = [];
  for (const id of namesIn(threadDirectory(threadId)).filter(isJobId)) {
    const entry = indexEntry(threadId, id);
    const { directory, record } = follow(entry);
    const isOwned = directory && record?.id === id && record.ownerThreadId === threadId;
    if (isOwned && isOpen(record, threadId)) jobs.push({ directory, record });
    else rmSync(entry, { force: true });
  }
  return jobs.sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));
}

/** Drops the entries of pruned jobs also under threads whose hooks will never run again. */
export function sweepIndex(): void {
  for (const threadId of namesIn(indexRoot()).filter(isCodexId)) openJobs(threadId);
}
