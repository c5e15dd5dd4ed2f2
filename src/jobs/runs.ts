import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { isSandboxed } from "../base/codex-sandbox.ts";
import { type FailureReason, messageOf } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { projectRoot } from "../git/project.ts";
import type { EndState } from "../journal/entries.ts";
import { runFiles } from "../journal/layout.ts";
import { isRunning, listRunDirectories, successionOf } from "../journal/locate.ts";
import { readStart } from "../journal/reader.ts";
import { recommendation } from "../run/guidance.ts";
import type { ProgressEvent } from "../view/events.ts";
import { lastEvent, progressSize, readLines } from "./workflow/progress-log.ts";
import { resumedAs } from "./workflow/status.ts";

/** Where one stored attempt stands. */
export interface RunSummary {
  runId: string;
  workflowName: string;
  cwd: string;
  startedAt: string;
  /** This attempt and those that it resumed. */
  attemptCount: number;
  status: EndState | "running";
  partial: boolean;
  reason: FailureReason | null;
  error: string | null;
  /** The newest attempt that resumed this one. The next two fields are then null. */
  resumedAs: string | null;
  /** Only for a run that stopped before it completed. */
  resumeCommand: string | null;
  /** Only for a run that completed. */
  recommendation: string | null;
  resultPath: string | null;
  runDirectory: string;
}

/** What `runs` prints. */
export interface RunList {
  kind: "ultracode.workflow.runs";
  version: 1;
  cwd: string;
  count: number;
  /** The newest attempt of each line of attempts, newest first. */
  runs: RunSummary[];
  invalidRuns: { runId: string; path: string; error: string }[];
}

/** Whether a process still runs an attempt. Codex's sandbox hides processes, so there the run's claim is believed. */
export function seemsRunning(directory: string): boolean {
  return isSandboxed() ? existsSync(runFiles(directory).owner) : isRunning(directory);
}

function resumeCommandIn(notes: string): string | null {
  const [first] = readLines(notes, 0, progressSize(notes));
  return first?.event?.event === "workflow.started" ? first.event.resumeCommand : null;
}

function statusAfter(last: ProgressEvent | undefined, isLive: boolean): RunSummary["status"] {
  if (last?.event === "workflow.completed") return "completed";
  if (last?.event === "workflow.failed") return last.reason === "workflow_aborted" ? "cancelled" : "failed";
  return isLive ? "running" : "interrupted";
}

/** Reads only the first entry of an attempt's journal, and the two ends of its notes. */
export function summarizeRun(directory: string, start = readStart(directory)): RunSummary {
  const { runId, workflowName, runtime: { cwd }, recordedAt: startedAt, attemptIndex } = start;
  const { notes, result } = runFiles(directory);
  const isLive = seemsRunning(directory);
  const last = lastEvent(notes, ({ event }) => event !== "workflow.notice");
  const status = statusAfter(last, isLive);
  const completion = last?.event === "workflow.completed" ? last : undefined;
  const failure = last?.event === "workflow.failed" ? last : undefined;
  const successor = resumedAs(directory);
  const command = successor || status === "running" ? null : resumeCommandIn(notes);
  return {
    runId,
    workflowName,
    cwd,
    startedAt,
    attemptCount: attemptIndex + 1,
    status,
    partial: (completion ?? failure)?.partial ?? false,
    reason: failure?.reason ?? null,
    error: failure?.error ?? null,
    resumedAs: successor,
    resumeCommand: completion ? null : command,
    recommendation: completion && command ? recommendation(completion, runId, command) : null,
    resultPath: completion ? result : null,
    runDirectory: directory,
  };
}

/** The runs, attached or not, of the project that holds `directory`, or `all` runs. */
export function listRuns(directory: string, all = false): RunList {
  const cwd = resolve(directory);
  const project = projectRoot(cwd);
  const answers = new Map([[cwd, true]]);
  // Git is asked once for each directory, and only of those that could be in the project.
  const isOurs = (start: string): boolean =>
    answers.get(start) ?? answers.set(start, isWithin(start, project) && projectRoot(start) === project).get(start)!;
  const runs: RunSummary[] = [];
  const invalidRuns: RunList["invalidRuns"] = [];
  for (const path of listRunDirectories()) {
    try {
      if (successionOf(path).holder) continue;
      const start = readStart(path);
      if (all || isOurs(start.runtime.cwd)) runs.push(summarizeRun(path, start));
    } catch (error) {
      invalidRuns.push({ runId: basename(path), path, error: messageOf(error) });
    }
  }
  runs.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  return { kind: "ultracode.workflow.runs", version: 1, cwd, count: runs.length, runs, invalidRuns };
}
