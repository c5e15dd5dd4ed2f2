// The writing side of records and of the index. A hook with nothing to say never loads it, nor `node:crypto` with it.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "../../base/errors.ts";
import { makePrivateDirectory, writeAtomically } from "../../base/files.ts";
import { prettyJson } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { isKnownDead } from "../../base/process-identity.ts";
import { type Job, readRelayRecord, recordFile, type RelayRecord } from "./record.ts";
import { indexEntry } from "./thread-index.ts";
import { type RelayEvent, transition } from "./transition.ts";

/** Lists a job under a thread. */
export function addToIndex(threadId: string, id: string, directory: string): void {
  const entry = indexEntry(threadId, id);
  makePrivateDirectory(dirname(entry));
  writeAtomically(entry, directory);
}

/** Stores a record. Only a launch, which has no rival, does so without the lock. */
export function writeRecord(directory: string, record: RelayRecord): void {
  writeAtomically(recordFile(directory), prettyJson(record));
}

/** Compare-and-set under the job's lock. Undefined when `change` declines, or the job is gone. */
export async function updateRecord(
  directory: string,
  change: (record: RelayRecord) => RelayRecord | undefined,
): Promise<RelayRecord | undefined> {
  try {
    return await withLock(join(directory, "relay.lock"), () => {
      const record = readRelayRecord(directory);
      const next = record && change(record);
      if (next) writeRecord(directory, next);
      return next;
    });
  } catch (error) {
    if (hasCode(error, "ENOENT") && !existsSync(recordFile(directory))) return undefined;
    throw error;
  }
}

/** Applies an event to a job's record. Undefined when it did not apply. */
export function apply(directory: string, event: RelayEvent): Promise<RelayRecord | undefined> {
  return updateRecord(directory, (record) => transition(record, event, new Date().toISOString()));
}

/** Applies an event to each job singly, and returns those to which it applied. */
export async function applyToAll(jobs: Job[], event: RelayEvent): Promise<Job[]> {
  const changed: Job[] = [];
  for (const { directory } of jobs) {
    const record = await apply(directory, event);
    if (record) changed.push({ directory, record });
  }
  return changed;
}

/** A dead notifier's `codex queue` may outlive it for a moment. */
const GRACE_MS = 5000;
/** Longer than the longest turn timeout. */
const LONGEST_CLAIM_MS = 11 * 60_000;

/** Takes a job back from a notifier that died or hangs. What that notifier began to send counts as accepted. */
export async function releaseIfStale(job: Job): Promise<Job> {
  const { directory, record: { delivery } } = job;
  if (delivery.status !== "delivering") return job;
  const age = Date.now() - Date.parse(delivery.sent?.at ?? delivery.since);
  if (age < GRACE_MS || (age < LONGEST_CLAIM_MS && !isKnownDead(delivery.notifier))) return job;
  return { directory, record: await apply(directory, { type: "notifier_lost", since: delivery.since }) ?? job.record };
}
