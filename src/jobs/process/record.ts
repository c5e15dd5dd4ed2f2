import { basename, join } from "node:path";
import * as v from "valibot";
import { workerAlive } from "../../base/codex-sandbox.ts";
import { writeAtomically } from "../../base/files.ts";
import { stateRoot } from "../../base/homes.ts";
import { prettyJson } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { IDENTITY, readRecord, TEXT, TEXT_OR_NULL } from "../../base/stored-file.ts";
import type { JobOutcome } from "../../relay/mod.ts";

const ACTIVE_STATUSES = ["queued", "starting", "running", "cancelling"] as const;
const END_STATUSES = ["completed", "failed", "cancelled", "cancel_failed"] as const;

/** The form of a process job's id, which is also the name of its directory. Later ids sort later. */
export const PROCESS_JOB_ID = /^job-[0-9a-z]+-[0-9a-f]{8}$/;

const GROUP = v.object({
  /** Its pid is the group's id. In a confined job this is `codex sandbox`. */
  leader: IDENTITY,
  /** The command itself, when it is confined. */
  inner: v.nullable(IDENTITY),
  boot: TEXT,
});

const ENDED = v.object({
  status: v.picklist(END_STATUSES),
  completedAt: TEXT,
  exitCode: v.nullable(v.pipe(v.number(), v.safeInteger())),
  signal: TEXT_OR_NULL,
  errorMessage: TEXT_OR_NULL,
  /** Nobody saw the command end, so it may still run. */
  unobserved: v.boolean(),
  /** The processes that it left running. */
  leftovers: v.optional(v.array(IDENTITY)),
});

const SPEC = v.object({
  argv: v.pipe(v.array(TEXT), v.nonEmpty()),
  /** How `argv` is run: as it is, or as one line for a shell. */
  execution: v.picklist(["argv", "bash", "posix-sh"]),
  cwd: TEXT,
  /** Null when the user chose none. */
  name: TEXT_OR_NULL,
  critical: v.boolean(),
  timeoutMs: v.nullable(v.number()),
});

const RECORD = v.object({
  version: v.literal(1),
  id: TEXT,
  ...SPEC.entries,
  createdAt: TEXT,
  rerunOf: TEXT_OR_NULL,
  /** It runs under the sandbox policy of the thread that started it. */
  confined: v.boolean(),
  worker: IDENTITY,
  /** Null until the command has been spawned. */
  started: v.nullable(v.object({ at: TEXT, group: GROUP })),
  state: v.variant("status", [v.object({ status: v.picklist(ACTIVE_STATUSES) }), ENDED]),
});

/** The processes of a job's command. */
export type ProcessGroup = v.InferOutput<typeof GROUP>;

/** How a job ended. */
export type Ended = v.InferOutput<typeof ENDED>;

/** What a job runs. A rerun copies all of it. */
export type ProcessSpec = v.InferOutput<typeof SPEC>;

/** The content of `job.json`. */
export type ProcessRecord = v.InferOutput<typeof RECORD>;

/** Where a job stands. */
export type ProcessState = ProcessRecord["state"];

/** The directory that holds every process job. */
export function processesRoot(): string {
  return join(stateRoot(), "processes");
}

/** Whether the job is over. */
export function hasEnded(state: ProcessState): state is Ended {
  return END_STATUSES.some((status) => status === state.status);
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
  return readRecord(join(directory, "job.json"), v.object({ ...RECORD.entries, id: v.literal(basename(directory)) }));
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
