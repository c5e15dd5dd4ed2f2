import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.ts";
import { isObject, isText } from "../base/json.ts";
import { END_STATUSES, isCodexId, isJobId, type RelayRecord } from "./record.ts";

const MAX_RECORD_BYTES = 256 * 1024;

/** A job's directory, and its record as last read. */
export interface Job {
  directory: string;
  record: RelayRecord;
}

/** Where a job's record is kept. */
export const recordFile = (directory: string): string => join(directory, "relay.json");

const areTexts = (...values: unknown[]): boolean => values.every(isText);

function isDelivery(value: unknown): boolean {
  if (!isObject(value) || !areTexts(value.status)) return false;
  const { status, sent, notifier, since } = value;
  if (status === "delivering" && !(isObject(notifier) && areTexts(since))) return false;
  if (sent === undefined) return status !== "accepted" && status !== "delivered";
  return isObject(sent) && areTexts(sent.transport, sent.notice, sent.at);
}

/** Checks the version, and every field that can reach a notice, a policy or a path. */
function isRecord(value: unknown): value is RelayRecord {
  if (!isObject(value) || value.version !== 1 || !isJobId(value.id) || !isDelivery(value.delivery)) return false;
  const { ownerThreadId, outcome, createdAt, cwd, codexHome } = value as unknown as RelayRecord;
  return areTexts(createdAt, cwd, codexHome) && (ownerThreadId === null || isCodexId(ownerThreadId)) &&
    (!outcome || (END_STATUSES.includes(outcome.status) && Number.isSafeInteger(outcome.exitCode ?? 0)));
}

/** The record in a job's directory. Undefined when there is none, or none that can be trusted. */
export function readRecord(directory: string): RelayRecord | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(recordFile(directory), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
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
