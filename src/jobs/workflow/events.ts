// A launch's events. A job keeps them in its progress log; those of an attached run are made from its journal.
import { appendFileSync } from "node:fs";
import process from "node:process";
import * as v from "valibot";
import { isSandboxed } from "../../base/codex-sandbox.ts";
import { messageOf } from "../../base/errors.ts";
import { PRIVATE_FILE, writeAtomically } from "../../base/files.ts";
import { parseObject } from "../../base/json.ts";
import { offsetOfLast, readLines, sizeOf } from "../../base/lines.ts";
import { readRecord, TEXT, unlessDamaged } from "../../base/stored-file.ts";
import { RunReader } from "../../journal/reader.ts";
import type { ProgressEvent } from "../../view/events.ts";
import { Narrator } from "../../view/narrator.ts";
import type { Launch } from "./job.ts";
import { retryOf } from "./position.ts";

/** How much of a progress log may follow its checkpoint, which bounds what a status reads. */
const CHECKPOINT_BYTES = 64 * 1024;

const COUNT = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const CHECKPOINT = v.object({ version: v.literal(2), offset: COUNT, events: COUNT, malformed: COUNT });
const EVENT = v.object({ event: TEXT });

/** An event, its line, and the offset of the next. */
export interface LoggedEvent {
  event: ProgressEvent;
  text: string;
  end: number;
}

/** The events of a launch, which may still be growing. */
export interface EventLog {
  /** The offset from which there are just the last `count` events that `isWanted` accepts. */
  offsetOfLast(count: number, isWanted: (event: ProgressEvent) => boolean): number;
  /** Those from an offset on. A later call must not go back. */
  read(from: number): Iterable<LoggedEvent>;
}

function parseEvent(text: string): ProgressEvent | undefined {
  const event = parseObject(text);
  return v.is(EVENT, event) ? event as ProgressEvent : undefined;
}

function progressLog(path: string): EventLog {
  return {
    offsetOfLast: (count, isWanted) =>
      offsetOfLast(path, count, (text) => [parseEvent(text) ?? []].flat().some(isWanted)),
    *read(from): Generator<LoggedEvent> {
      for (const { text, end } of readLines(path, from)) {
        const event = parseEvent(text);
        if (event) yield { event, text, end };
      }
    },
  };
}

/** Its offsets count events. */
function narratedLog(first: string): EventLog {
  const [reader, { hear }] = [new RunReader(first), new Narrator()];
  let [current, end] = [first, 0];
  return {
    offsetOfLast(count, isWanted): number {
      const offsets = [];
      for (const { event, end } of narratedLog(first).read(0)) if (isWanted(event)) offsets.push(end - 1);
      return offsets.at(-count) ?? 0;
    },
    *read(from): Generator<LoggedEvent> {
      for (let directory: string | undefined = current; directory;) {
        for (const fact of reader.read(current = directory)) {
          for (const event of hear(fact, reader.run)) {
            if (end++ >= from) yield { event, text: JSON.stringify(event), end };
          }
        }
        directory = reader.run.attempt.end && retryOf(directory, reader.run.attempt.start);
      }
    },
  };
}

/** The events of every attempt of a launch. */
export function eventLogOf({ job, directory }: Launch): EventLog {
  return job ? progressLog(job.progressPath) : narratedLog(directory);
}

/** How many lines of a progress log are events, and how many are not. After `saveAfter` bytes, the next reader is spared them. */
export function countEvents(
  path: string,
  saveAfter = CHECKPOINT_BYTES,
): { events: number; malformed: number; isTorn: boolean } {
  const size = sizeOf(path);
  const saved = unlessDamaged(() => readRecord(`${path}.checkpoint`, CHECKPOINT));
  const counts = saved && saved.offset <= size ? saved : { version: 2, offset: 0, events: 0, malformed: 0 };
  const from = counts.offset;
  for (const { text, end } of readLines(path, from, size)) {
    counts.offset = end;
    if (text.trim()) counts[parseEvent(text) ? "events" : "malformed"]++;
  }
  try {
    if (counts.offset - from >= saveAfter && !isSandboxed()) {
      writeAtomically(`${path}.checkpoint`, JSON.stringify(counts));
    }
  } catch { /* A full or read-only disk must not fail a reader. */ }
  return { ...counts, isTorn: counts.offset < size };
}

/** Appends events to a job's progress log, and keeps its checkpoint close behind. */
export function progressWriter(path: string): (event: ProgressEvent) => void {
  let sinceCheckpoint = 0;
  return (event) => {
    const line = `${JSON.stringify(event)}\n`;
    try {
      appendFileSync(path, line, { mode: PRIVATE_FILE });
      if ((sinceCheckpoint += line.length) < CHECKPOINT_BYTES) return;
      sinceCheckpoint = 0;
      countEvents(path, 0);
    } catch (error) {
      // The journal holds the paid work, so a run goes on without its progress log.
      process.stderr.write(`An event was not logged: ${messageOf(error)}\n`);
    }
  };
}
