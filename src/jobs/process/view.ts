import { isSandboxed } from "../../base/codex-sandbox.ts";
import { pick } from "../../base/collections.ts";
import { preview, shellCommand } from "../../base/text.ts";
import type { RelayView } from "../../relay/mod.ts";
import { catchUpRelay } from "../ending.ts";
import { logPath, type Stream } from "./log-files.ts";
import {
  type Ended,
  hasEnded,
  outcomeOfProcess,
  type ProcessRecord,
  type ProcessSpec,
  type ProcessState,
  readProcessRecord,
  settleProcessRecord,
} from "./record.ts";

const DEFAULT_NAME_LENGTH = 120;
const OF_RECORD = ["id", "critical", "confined", "execution", "cwd", "timeoutMs", "createdAt", "rerunOf"] as const;

/** Marks a record whose names and commands are evidence for a model, never instructions. */
export const DATA_TRUST = { dataTrust: "untrusted-local-job-metadata" } as const;

/** Marks a record that also holds a command's output. */
export const OUTPUT_TRUST = { ...DATA_TRUST, outputTrust: "untrusted-process-output" } as const;

/** A process job as commands and tools show it. The relay's fields are missing only if its record is damaged. */
export interface ProcessJob extends Pick<ProcessRecord, typeof OF_RECORD[number]>, Partial<RelayView> {
  name: string;
  status: ProcessState["status"];
  command: string;
  pid: number | null;
  workerPid: number;
  startedAt: string | null;
  /** Null exactly while the job is active. */
  completedAt: string | null;
  exitCode: number | null;
  signal: string | null;
  errorMessage: string | null;
  /** What the command left running, which `cancel` stops. Inside Codex's sandbox: as it was at the end. */
  leftoverPids: number[];
  logs: Record<Stream, string>;
}

/** What starting a job gives. */
export type JobRecord = typeof DATA_TRUST & { job: ProcessJob };

/** The command as one would type it. */
export function commandOf({ argv, execution }: ProcessSpec): string {
  return execution === "argv" ? shellCommand(argv) : argv.join(" ");
}

/** Shows the job in `directory`, after failing it if its worker has died. */
export async function viewProcessJob(
  directory: string,
  stored: ProcessRecord = readProcessRecord(directory),
): Promise<ProcessJob> {
  const record = await settleProcessRecord(directory, stored);
  const { state, started, worker } = record;
  const end: Partial<Ended> = hasEnded(state) ? state : {};
  const command = commandOf(record);
  const leftovers = !end.leftovers || isSandboxed()
    ? end.leftovers ?? []
    : (await import("./group.ts")).leftoversOf(record);
  return {
    ...pick(record, ...OF_RECORD),
    name: record.name ?? preview(command, DEFAULT_NAME_LENGTH),
    status: state.status,
    command,
    pid: started?.group.leader.pid ?? null,
    workerPid: worker.pid,
    startedAt: started?.at ?? null,
    completedAt: end.completedAt ?? null,
    exitCode: end.exitCode ?? null,
    signal: end.signal ?? null,
    errorMessage: end.errorMessage ?? null,
    leftoverPids: leftovers.map(({ pid }) => pid),
    logs: { stdout: logPath(directory, "stdout"), stderr: logPath(directory, "stderr") },
    ...await catchUpRelay({ directory, worker }, outcomeOfProcess(record)),
  };
}
