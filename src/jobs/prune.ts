import { readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { refuseInSandbox } from "../base/codex-sandbox.ts";
import { groupedBy } from "../base/collections.ts";
import { messageOf } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";
import { isAlive } from "../base/process-identity.ts";
import { unlessDamaged } from "../base/stored-file.ts";
import { preview } from "../base/text.ts";
import { sweepScratch } from "../confinement/scratch.ts";
import { attemptFiles, everyAttempt, siblingOf } from "../journal/layout.ts";
import { readStart } from "../journal/reader.ts";
import { lastOfVersion1 } from "../journal/version-1/attempt.ts";
import { removeAttempt, whyRunIsKept } from "../run/worktrees/tidy.ts";
import { loadSettings } from "../settings/load.ts";
import type { Settings } from "../settings/types.ts";
import { jobNamesIn } from "./ids.ts";
import { unseenProcesses } from "./process/group.ts";
import { PROCESS_JOB_ID, processesRoot, readProcessRecord } from "./process/record.ts";
import { commandOf } from "./process/view.ts";
import { programsRoot } from "./program.ts";
import { backgroundRoot, readWorkflowJobIn, WORKFLOW_JOB_ID } from "./workflow/job.ts";

/** Something stored that can be pruned. A `program` is a copy of this program that workers ran from. */
export interface Stored {
  type: "workflow_job" | "process_job" | "run" | "program";
  id: string;
  path: string;
  /** Both are null for a program, and for what cannot be read. */
  name: string | null;
  cwd: string | null;
}

/** What `prune` prints. */
export interface PruneRecord {
  kind: "ultracode.prune";
  version: 1;
  dryRun: boolean;
  cutoff: string;
  removed: Stored[];
  /** What is old enough and stays all the same. */
  kept: (Stored & { reason: string })[];
}

/** When anything in a directory, or the directory itself, last changed. */
function lastChange(directory: string): number {
  const names = unlessMissing(() => readdirSync(directory, { recursive: true }) as string[]) ?? [];
  return Math.max(...["", ...names].map((name) => modifiedAt(join(directory, name)) ?? 0));
}

function modifiedAt(path: string): number | undefined {
  return unlessMissing(() => statSync(path).mtimeMs);
}

/** Takes a directory out of sight in one step, so that no listing meets half of it. */
function discard(directory: string): void {
  const hidden = join(dirname(directory), `.${basename(directory)}`);
  unlessMissing(() => renameSync(directory, hidden));
  rmSync(hidden, { recursive: true, force: true });
}

function directoriesIn(root: string, form: RegExp): string[] {
  return jobNamesIn(root).filter((name) => form.test(name)).map((name) => join(root, name));
}

/** Decides, and unless it is a dry run removes, one stored thing after another. */
class Sweep {
  readonly removed: PruneRecord["removed"] = [];
  readonly kept: PruneRecord["kept"] = [];

  constructor(readonly cutoff: number, readonly dryRun: boolean, private readonly settings: Settings) {}

  #describe(type: Stored["type"], path: string): Pick<Stored, "name" | "cwd"> | undefined {
    if (type === "process_job") {
      const record = readProcessRecord(path);
      return { name: record.name ?? preview(commandOf(record)), cwd: record.cwd };
    }
    if (type === "workflow_job") {
      const { workflowName, cwd } = readWorkflowJobIn(path, this.settings).metadata;
      return { name: workflowName, cwd };
    }
    const start = type === "run" ? readStart(path) : undefined;
    return start && { name: start.workflowName, cwd: start.runtime.cwd };
  }

  /** Says whether the thing goes. What cannot be checked, or cannot be removed, is kept with that as the reason. */
  async consider(
    type: Stored["type"],
    path: string,
    changedAt: number,
    whyKept: () => string | undefined,
    remove: (path: string) => void | Promise<void> = discard,
  ): Promise<boolean> {
    if (changedAt > this.cutoff) return false;
    const { name = null, cwd = null } = unlessDamaged(() => this.#describe(type, path)) ?? {};
    const stored = { type, id: basename(path), path, name, cwd };
    let reason: string | undefined;
    try {
      reason = whyKept();
      if (!reason && !this.dryRun) await remove(path);
    } catch (error) {
      reason = messageOf(error);
    }
    if (reason) this.kept.push({ ...stored, reason });
    else this.removed.push(stored);
    return !reason;
  }
}

function isProcessRunning(directory: string): boolean {
  const record = readProcessRecord(directory);
  return isAlive(record.worker) || unseenProcesses(record).length > 0;
}

/** The attempts of each stored run, oldest first. One that cannot be read is taken for a run's first. */
function everyRun(): string[][] {
  const attempts = everyAttempt().map((path) => {
    const { firstRunId = basename(path), attemptIndex = 0 } = unlessDamaged(() => readStart(path)) ?? {};
    return { path, attemptIndex, first: lastOfVersion1(siblingOf(path, firstRunId)) };
  }).sort((a, b) => a.attemptIndex - b.attemptIndex);
  return [...groupedBy(attempts, ({ first }) => first).values()].map((run) => run.map(({ path }) => path));
}

/** Removes the jobs, of both kinds, and the stored runs in which nothing has changed for `olderThanMs`. */
export async function prune(olderThanMs: number, dryRun = false): Promise<PruneRecord> {
  refuseInSandbox("running jobs cannot be told from dead ones");
  const settings = await loadSettings();
  if (!dryRun) await sweepScratch();
  const sweep = new Sweep(Math.max(0, Date.now() - olderThanMs), dryRun, settings);
  const jobOfRun = new Map<string, string>();
  let isAnyRunning = false;
  const sweepJob = (type: Stored["type"], path: string, isRunning: () => boolean): Promise<boolean> => {
    isAnyRunning ||= unlessDamaged(isRunning) ?? false;
    return sweep.consider(type, path, lastChange(path), () => isRunning() ? "it is running" : undefined);
  };

  for (const path of directoriesIn(processesRoot(), PROCESS_JOB_ID)) {
    await sweepJob("process_job", path, () => isProcessRunning(path));
  }
  for (const path of directoriesIn(backgroundRoot(settings), WORKFLOW_JOB_ID)) {
    if (await sweepJob("workflow_job", path, () => isAlive(readWorkflowJobIn(path, settings).worker))) continue;
    const runId = unlessDamaged(() => readWorkflowJobIn(path, settings).metadata.runId);
    if (runId) jobOfRun.set(runId, basename(path));
  }
  for (const attempts of everyRun()) {
    const changedAt = Math.max(...attempts.map((path) => modifiedAt(attemptFiles(path).journal) ?? lastChange(path)));
    const job = attempts.map((path) => jobOfRun.get(basename(path))).find(Boolean);
    if (changedAt > sweep.cutoff) continue;
    let reason = job ? `${job} is kept` : await whyRunIsKept(attempts).catch(messageOf);
    // Newest first, since each attempt needs all those before it.
    for (const path of attempts.toReversed()) {
      if (!await sweep.consider("run", path, changedAt, () => reason, removeAttempt)) {
        reason ??= `${basename(path)} is kept`;
      }
    }
  }
  // A copy is marked when a worker starts from it, so a worker that has run for long may be using an old one.
  for (const path of isAnyRunning ? [] : directoriesIn(programsRoot(), /^[0-9a-f]+$/)) {
    await sweep.consider("program", path, lastChange(path), () => undefined);
  }
  const { cutoff, removed, kept } = sweep;
  return { kind: "ultracode.prune", version: 1, dryRun, cutoff: new Date(cutoff).toISOString(), removed, kept };
}
