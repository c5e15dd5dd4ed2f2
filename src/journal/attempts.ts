// A run's first attempt lists all the later ones, as `attempts/<n>/<runId>`. Making that directory is the lock between
// rival resumes.
import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { isSandboxed } from "../base/codex-sandbox.ts";
import { claimDirectory, makePrivateDirectory } from "../base/files.ts";
import { pathsIn } from "../base/paths.ts";
import { isAlive, type ProcessIdentity } from "../base/process-identity.ts";
import { readRecord, TEXT, unlessDamaged } from "../base/stored-file.ts";
import { attemptFiles, RUN_ID, siblingOf } from "./layout.ts";
import { readStart } from "./reader.ts";
import { lastOfVersion1 } from "./version-1/attempt.ts";

const OWNER = v.object({ pid: v.number(), startedAt: TEXT });

/** The attempts of a run. */
export interface Lineage {
  /** The directory that lists the others. */
  first: string;
  /** Those that still exist, from `first` on, oldest first. */
  attempts: string[];
  newest: string;
  /** How many places in the list are taken. A deleted attempt keeps its own, or two rivals could both get it. */
  claimCount: number;
}

/** The run that an attempt belongs to. */
export function lineageOf(directory: string, firstRunId = readStart(directory).firstRunId): Lineage {
  const first = lastOfVersion1(siblingOf(directory, firstRunId));
  const list = attemptFiles(first).attempts;
  const claims = existsSync(list) ? pathsIn(list, /^\d+$/).sort((a, b) => +basename(a) - +basename(b)) : [];
  const later = claims.flatMap((claim) => pathsIn(claim, RUN_ID)).map((file) => siblingOf(first, file));
  const attempts = [first, ...later].filter((attempt) => existsSync(attempt));
  return { first, attempts, newest: attempts.at(-1) ?? directory, claimCount: +basename(claims.at(-1) ?? "0") };
}

/** Makes an attempt the run's newest, and returns the list that it is in. Undefined if another got in first. */
export function claimNextAttempt({ first, claimCount }: Lineage, runId: string): string | undefined {
  const list = attemptFiles(first).attempts;
  makePrivateDirectory(list);
  const claim = join(list, String(claimCount + 1));
  return claimDirectory(claim, runId) ? claim : undefined;
}

/** The process that last ran an attempt, unless it let go. The file is not synced, so it may hold anything. */
export function ownerOfAttempt(directory: string): ProcessIdentity | undefined {
  return unlessDamaged(() => readRecord(attemptFiles(directory).owner, OWNER));
}

/** Says that this process no longer runs an attempt, which frees its run for a resume. */
export function releaseAttempt(directory: string): void {
  rmSync(attemptFiles(directory).owner, { force: true });
}

/** Whether a process still runs an attempt. Codex's sandbox hides processes, so there the attempt's word is taken. */
export function isRunning(directory: string): boolean {
  const owner = ownerOfAttempt(directory);
  return owner !== undefined && (isSandboxed() || isAlive(owner));
}
