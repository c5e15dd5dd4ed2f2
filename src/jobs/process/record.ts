import { basename, join } from "node:path";
import { workerAlive } from "../../base/codex-sandbox.ts";
import { writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { isObject, isText, prettyJson } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import type { ProcessIdentity } from "../../base/process-identity.ts";
import { isIdentity, isTextOrNull, readRecord, type RecordShape } from "../../base/stored-file.ts";
import type { JobOutcome } from "../../relay/mod.ts";

const ACTIVE_STATUSES = ["queued", "starting", "running", "cancelling"] as const;
const END_STATUSES = ["completed", "failed", "cancelled", "cancel_failed"] as const;
const ARGV_MODES = ["argv", "bash", "posix-sh"] as const;

/** The most that a record may hold. */
export const MAX_RECORD_BYTES = 256 * 1024;

/** The form of a process job's id, which is also the name of its directory. Later ids sort later. */
export const PROCESS_JOB_ID = /^job-[0-9a-z]+-[0-9a-f]{8}$/;

/** How `argv` is run: as it is, or as one line for a shell. */
export type ArgvMode = typeof ARGV_MODES[number];

/** The processes of a job's command. */
export interface ProcessGroup {
  /** Its pid is the group's id. In a confined job this is `codex sandbox`. */
  leader: ProcessIdentity;
  /** The command itself, when it is confined. */
  inner: ProcessIdentity | null;
  boot: string;
}

/** How a job ended. */
export interface Ended {
  status: typeof END_STATUSES[number];
  completedAt: string;
  exitCode: number | null;
  signal: string | null;
  errorMessage: string | null;
  /** Nobody saw the command end, so it may still run. */
  unobserved: boolean;
}

/** Where a job stands. */
export type ProcessState = { status: typeof ACTIVE_STATUSES[number] } | Ended;

/** What a job runs. A rerun copies all of it. */
export interface ProcessSpec {
  argv: string[];
  execution: ArgvMode;
  cwd: string;
  /** Null when the user chose none. */
  name: string | null;
  critical: boolean;
  timeoutMs: number | null;
}

/** The content of `job.json`. */
export interface ProcessRecord extends ProcessSpec {
  version: 1;
  id: string;
  createdAt: string;
  rerunOf: string | null;
  /** It runs under the sandbox policy of the thread that started it. */
  confined: boolean;
  worker: ProcessIdentity;
  /** Null until the command has been spawned. */
  started: { at: string; group: ProcessGroup } | null;
  state: ProcessState;
}

const isOneOf = (words: readonly string[], value: unknown): boolean => isText(value) && words.includes(value);

function isGroup(group: unknown): boolean {
  return isObject(group) && isIdentity(group.leader) && isText(group.boot) &&
    (group.inner === null || isIdentity(group.inner));
}

function isEnd({ status, completedAt, exitCode, signal, errorMessage }: Record<string, unknown>): boolean {
  return isOneOf(END_STATUSES, status) && isText(completedAt) &&
    (exitCode === null || Number.isSafeInteger(exitCode)) &&
    isTextOrNull(signal) && isTextOrNull(errorMessage);
}

const SHAPE: RecordShape<ProcessRecord> = {
  version: (version) => version === 1,
  argv: (argv) => Array.isArray(argv) && argv.length > 0 && argv.every(isText),
  execution: (execution) => isOneOf(ARGV_MODES, execution),
  cwd: isText,
  name: isTextOrNull,
  critical: (critical) => typeof critical === "boolean",
  confined: (confined) => typeof confined === "boolean",
  createdAt: isText,
  worker: isIdentity,
  started: (started) => started === null || (isObject(started) && isText(started.at) && isGroup(started.group)),
  state: (state) => isObject(state) && (isOneOf(ACTIVE_STATUSES, state.status) || isEnd(state)),
};

/** The directory that holds every process job. */
export function processesRoot(): string {
  return join(stateRoot(), "processes");
}

/** Whether the job is over. */
export function hasEnded(state: ProcessState): state is Ended {
  return isOneOf(END_STATUSES, state.status);
}

/** An end that happens now. */
export function ended(status: Ended["status"], details: Partial<Ended> = {}): Ended {
  const completedAt = new Date().toISOString();
  return { status, completedAt, exitCode: null, signal: null, errorMessage: null, unobserved: false, ...details };
}

/** What the relay is told of a job that is over. */
export function outcomeOfProcess({ state }: ProcessRecord): JobOutcome | undefined {
  return hasEnded(state) ? state : undefined;
}

/** Reads and checks the record in a job's directory. */
export function readProcessRecord(directory: string): ProcessRecord {
  const shape = { ...SHAPE, id: (id: unknown) => id === basename(directory) };
  return readRecord<ProcessRecord>(join(directory, "job.json"), shape, MAX_RECORD_BYTES);
}

/** Stores a record. Only a launch, which has no rival, does so without the lock. An end is synced to disk. */
export function writeProcessRecord(directory: string, record: ProcessRecord): void {
  writeAtomically(join(directory, "job.json"), prettyJson(record), { flush: hasEnded(record.state) });
}

/** Applies the fields that `change` returns, if any, under the job's lock. Resolves with the record as it then is. */
export function updateProcessRecord(
  directory: string,
  change: (record: ProcessRecord) => Partial<ProcessRecord> | undefined,
): Promise<ProcessRecord> {
  return withLock(join(directory, "job.lock"), () => {
    const record = readProcessRecord(directory);
    const fields = change(record);
    if (fields) writeProcessRecord(directory, Object.assign(record, fields));
    return record;
  });
}

/** Saves `state` unless the job has ended already. */
export function advanceProcessRecord(directory: string, state: ProcessState): Promise<ProcessRecord> {
  return updateProcessRecord(directory, (record) => hasEnded(record.state) ? undefined : { state });
}

/** `record`, after failing the job if its worker has died. */
export async function settleProcessRecord(directory: string, record: ProcessRecord): Promise<ProcessRecord> {
  if (hasEnded(record.state) || workerAlive(record.worker) !== false) return record;
  const errorMessage =
    "The job's worker died, so how the command ended is not known. If it still runs, cancel stops it.";
  return await advanceProcessRecord(directory, ended("failed", { errorMessage, unobserved: true }));
}
