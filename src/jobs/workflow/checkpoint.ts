import { isSandboxed } from "../../base/codex-sandbox.ts";
import { writeAtomically } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { isObject } from "../../base/json.ts";
import { readRecord, type RecordShape } from "../../base/stored-file.ts";
import { isSoundEvent } from "./event-shape.ts";
import { progressSize, readLines } from "./progress-log.ts";
import { applyEvent, noProgress, type ProgressState } from "./progress-state.ts";

/** How much of the log may follow its checkpoint, which bounds what a status reads. */
export const CHECKPOINT_BYTES = 64 * 1024;

const MAX_CHECKPOINT_BYTES = 16 * 1024 * 1024;

/** The fold of the log's first `offset` bytes. It is only a cache: whoever finds it missing or behind makes it anew. */
interface Checkpoint {
  version: 1;
  offset: number;
  state: ProgressState;
  /** Shows damage to the other two. Checked when it is there. */
  digest?: string;
}

const SHAPE: RecordShape<Checkpoint> = {
  version: (version) => version === 1,
  offset: Number.isSafeInteger,
  state: (state) => isObject(state) && Array.isArray(state.runs) && isObject(state.attempt),
};

const digestOf = ({ offset, state }: Checkpoint): string => sha256(JSON.stringify([offset, state]));

function loadCheckpoint(path: string, logSize: number): Checkpoint {
  try {
    const checkpoint = readRecord(path, SHAPE, MAX_CHECKPOINT_BYTES);
    const { offset, digest } = checkpoint;
    if (offset <= logSize && (digest === undefined || digest === digestOf(checkpoint))) return checkpoint;
  } catch { /* The log has all that it held. */ }
  return { version: 1, offset: 0, state: noProgress() };
}

/** What the events of a progress log add up to, and whether it ends in the middle of a line. */
export interface Progress extends ProgressState {
  endsMidLine: boolean;
}

/** Folds a job's events. When `saveAfter` bytes or more had to be read, the next reader is spared them. */
export function readProgress(progressPath: string, saveAfter = CHECKPOINT_BYTES): Progress {
  const path = `${progressPath}.checkpoint`;
  const size = progressSize(progressPath);
  const checkpoint = loadCheckpoint(path, size);
  const { state, offset: savedOffset } = checkpoint;
  for (const { text, event, end } of readLines(progressPath, savedOffset, size)) {
    checkpoint.offset = end;
    if (event && isSoundEvent(event)) applyEvent(state, event);
    else if (text.trim()) state.malformedLineCount++;
  }
  if (checkpoint.offset - savedOffset >= saveAfter && !isSandboxed()) {
    try {
      writeAtomically(path, JSON.stringify({ ...checkpoint, digest: digestOf(checkpoint) }));
    } catch { /* A full or read-only disk must not fail a reader. */ }
  }
  return { ...state, endsMidLine: checkpoint.offset < size };
}
