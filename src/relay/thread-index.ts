// For each thread, a directory with one entry for each job that a hook may still have to speak of. An entry is named
// after the job and holds the path of its directory. The records are the truth: the index only says where to look.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDirectory, unlessMissing, writeAtomically } from "../base/files.ts";
import { stateRoot } from "../base/homes.ts";
import { isJobId, type RelayRecord } from "./record.ts";
import { type Job, readRecord } from "./store.ts";
import { needsRecap } from "./transition.ts";

const threadDirectory = (threadId: string): string => join(stateRoot(), "threads", threadId);

const namesIn = (threadId: string): string[] => unlessMissing(() => readdirSync(threadDirectory(threadId))) ?? [];

/** The file that names a hook's process from before its first claim until it has its whole answer. */
export function pickupFile(threadId: string, pickupId: string): string {
  return join(threadDirectory(threadId), `pickup-${pickupId}`);
}

/** The ids of the thread's pickups that have begun and not finished. */
export function unfinishedPickups(threadId: string): string[] {
  return namesIn(threadId).flatMap((name) => /^pickup-([\w-]+)$/.exec(name)?.[1] ?? []);
}

/** Lists a job under a thread. */
export function addToIndex(threadId: string, id: string, directory: string): void {
  makePrivateDirectory(threadDirectory(threadId));
  writeAtomically(join(threadDirectory(threadId), id), directory);
}

function isOpen(record: RelayRecord, threadId: string): boolean {
  const { delivery } = record;
  if (!record.outcome || needsRecap(record)) return true;
  if (delivery.status === "fallback_notified" && delivery.stopNotice) return true;
  if ("pickupId" in delivery && delivery.pickupId) return existsSync(pickupFile(threadId, delivery.pickupId));
  return ["pending", "delivering", "accepted", "failed"].includes(delivery.status);
}

/** Takes a job off its owner's list if it has ended and nothing more will be said of it. */
export function dropIfClosed(record: RelayRecord | undefined): void {
  if (!record?.ownerThreadId || isOpen(record, record.ownerThreadId)) return;
  rmSync(join(threadDirectory(record.ownerThreadId), record.id), { force: true });
}

/** The thread's jobs that are active or not yet announced, oldest first. Drops the entries of all others. */
export function openJobs(threadId: string): Job[] {
  const jobs: Job[] = [];
  for (const id of namesIn(threadId).filter(isJobId)) {
    const entry = join(threadDirectory(threadId), id);
    const directory = unlessMissing(() => readFileSync(entry, "utf8"));
    if (directory === undefined) continue;
    const record = readRecord(directory);
    const isOwned = record?.id === id && record.ownerThreadId === threadId;
    if (isOwned && isOpen(record, threadId)) jobs.push({ directory, record });
    else rmSync(entry, { force: true });
  }
  return jobs.sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));
}
