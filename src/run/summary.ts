// `summary.json` is a cache of an attempt's `Standing`, so that looking at a large run does not fold its journal.
// Whoever finds it missing, damaged or behind makes it anew.
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import { isSandboxed } from "../base/codex-sandbox.ts";
import { unlessMissing, writeAtomically } from "../base/files.ts";
import { sizeOf } from "../base/lines.ts";
import { isRunning } from "../journal/attempts.ts";
import { attemptFiles } from "../journal/layout.ts";
import { isSealed, seal } from "../journal/log.ts";
import { readRun } from "../journal/reader.ts";
import type { RunState } from "../journal/state.ts";
import { Narrator } from "../view/narrator.ts";
import { type Standing, standingOf } from "../view/standing.ts";

const VERSION = 3;
/** Below this many steps and notes, a running attempt keeps no summary: a fold is as quick, and is never behind. */
const LARGE = 200;
const INTERVAL_MS = 100;
/** However large the summary, a run spends no more than one part in this many on it. */
const TIME_SHARE = 50;

interface Summary {
  version: number;
  /** The size of the journal that it adds up. Null while the attempt runs, when it is a moment behind. */
  journalBytes: number | null;
  standing: Standing;
}

let lastFold: (Summary & { directory: string }) | undefined;

function save(directory: string, journalBytes: number | null, standing: Standing): void {
  try {
    writeAtomically(attemptFiles(directory).summary, seal({ version: VERSION, journalBytes, standing }).line);
  } catch { /* A full or read-only disk must fail neither a run nor a reader. */ }
}

function load(directory: string): Summary | undefined {
  const line = unlessMissing(() => readFileSync(attemptFiles(directory).summary, "utf8"))?.trimEnd();
  const summary = line && isSealed(line) ? JSON.parse(line) as Summary : undefined;
  return summary?.version === VERSION ? summary : undefined;
}

/** Where the attempt in `directory` stands. Throws if that takes a journal that is damaged. */
export function readStanding(directory: string): Standing {
  const { journal } = attemptFiles(directory);
  const saved = load(directory);
  if (saved?.journalBytes === sizeOf(journal)) return saved.standing;
  const isLive = isRunning(directory);
  if (isLive && saved) return saved.standing;
  const journalBytes = sizeOf(journal);
  if (lastFold?.directory !== directory || lastFold.journalBytes !== journalBytes) {
    const narrator = new Narrator();
    const run = readRun(directory, narrator.hear);
    lastFold = { version: VERSION, directory, journalBytes, standing: standingOf(run, narrator.last) };
  }
  if (!isLive && !isSandboxed()) save(directory, journalBytes, lastFold.standing);
  return lastFold.standing;
}

/** Keeps the summary of an attempt that this process runs. */
export class SummaryKeeper {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #delayMs = 0;

  constructor(private readonly run: RunState, private readonly narrator: Narrator) {}

  /** Says that the run has changed. */
  touch(): void {
    this.#timer ??= setTimeout(() => this.flush(), this.#delayMs);
  }

  /** Brings the summary up to date now. */
  flush(): void {
    const { run, narrator } = this;
    const startedAt = performance.now();
    this.#stop();
    if (run.everyStep.length + run.everyNote.length >= LARGE) {
      save(run.directories[0]!, null, standingOf(run, narrator.last));
    }
    this.#delayMs = Math.max(INTERVAL_MS, TIME_SHARE * (performance.now() - startedAt));
  }

  /** Writes the last summary, if the journal has all that the state does. */
  close(isJournalWhole: boolean): void {
    const { run, narrator } = this;
    const directory = run.directories[0]!;
    this.#stop();
    if (isJournalWhole) save(directory, sizeOf(attemptFiles(directory).journal), standingOf(run, narrator.last));
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
