import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.ts";
import { writeAtomically } from "../base/files.ts";
import { isObject, prettyJson } from "../base/json.ts";
import { withLock } from "../base/lock.ts";
import { END_STATUSES, isCodexId, isJobId, type RelayRecord } from "./record.ts";
import { type RelayEvent, transition } from "./transition.ts";

const MAX_RECORD_BYTES = 256 * 1024;

/** A job's directory, and its record as last read. */
export interface Job {
  directory: string;
  record: RelayRecord;
}

const recordFile = (directory: string): string => join(directory, "relay.json");

/** Checks the version, and every field that can reach a notice, a policy or a path. */
function isRecord(value: unknown): value is RelayRecord {
  if (!isObject(value) || value.version !== 1 || !isJobId(value.id) || !isObject(value.delivery)) return false;
  const { ownerThreadId, outcome } = value as unknown as RelayRecord;
  return (ownerThreadId === null || isCodexId(ownerThreadId)) &&
    (!outcome || (END_STATUSES.includes(outcome.status) && Number.isSafeInteger(outcome.exitCode ?? 0)));
}

/** The record in a job's directory. Undefined when there is none, or none that can be trusted. */
export function readRecord(directory: string): RelayRecord | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(recordFile(directory), constants.O_RDONLY | constants.O_NOFOLLOW);
    if (fstatSync(descriptor).size > MAX_RECORD_BYTES) return undefined;
    const value: unknown = JSON.parse(readFileSync(descriptor, "utf8"));
    return isRecord(value) ? value : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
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
      const record = readRecord(directory);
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
