import { closeSync, openSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import type { ToolResult } from "../backends/backend.ts";
import { PRIVATE_FILE } from "../base/files.ts";
import { type Json, parseObject } from "../base/json.ts";
import { readLines } from "../base/lines.ts";
import { pathsIn } from "../base/paths.ts";
import { TEXT } from "../base/stored-file.ts";
import { attemptFiles } from "./layout.ts";
import { isSealed, seal } from "./log.ts";
import type { RunState } from "./state.ts";

const TOOL = v.object({ summary: TEXT, output: TEXT });
const HAPPENING = v.variant("type", [
  /** What the backend needs in order to continue the conversation. */
  v.object({ type: v.literal("item"), item: v.custom<Json>(() => true) }),
  v.object({ type: v.literal("tool"), tool: v.custom<ToolResult>((tool) => v.is(TOOL, tool)) }),
  v.object({ type: v.literal("repair"), answer: TEXT, problem: TEXT }),
  v.object({ type: v.literal("retry"), error: TEXT }),
]);
const LINE = v.intersect([v.object({ at: TEXT }), HAPPENING]);
const LEADING_ID = /^\{"transcriptId":"([^"]+)"/;

/** One thing that happened in an agent's conversation. */
export type Happening = v.InferOutput<typeof HAPPENING>;

/** A happening as it is stored. */
export type TranscriptLine = v.InferOutput<typeof LINE>;

/**
 * The transcripts with these ids, in one pass. One keeps its id through every attempt that continues it. They are not
 * synced, so a power cut can damage a line; they then end before it, which costs repeated steps but never a gap.
 */
export function readTranscripts(
  { directories }: Pick<RunState, "directories">,
  ids: string[],
): Map<string, TranscriptLine[]> {
  const transcripts = new Map(ids.map((id): [string, TranscriptLine[]] => [id, []]));
  const files = directories.flatMap((directory) => pathsIn(attemptFiles(directory).transcripts, /^\d+\.jsonl$/));
  for (const file of ids.length ? files.sort((a, b) => parseInt(basename(a)) - parseInt(basename(b))) : []) {
    for (const { text } of readLines(file)) {
      const id = LEADING_ID.exec(text)?.[1];
      if (id && !transcripts.has(id)) continue;
      const line = parseObject(text);
      // The lines of version 1 have no hash.
      if (!id || !v.is(LINE, line) || ("entryHash" in line && !isSealed(text))) break;
      transcripts.get(id)!.push(line);
    }
  }
  return transcripts;
}

/** Appends what all of one attempt's agents do to one file. */
export class TranscriptWriter {
  #descriptor: number | undefined;

  constructor(private readonly directory: string, private readonly attemptIndex: number) {}

  /** Adds a line. */
  append(transcriptId: string, happening: Happening): void {
    const file = join(attemptFiles(this.directory).transcripts, `${this.attemptIndex}.jsonl`);
    this.#descriptor ??= openSync(file, "ax", PRIVATE_FILE);
    writeFileSync(this.#descriptor, seal({ transcriptId, at: new Date().toISOString(), ...happening }).line);
  }

  /** Closes the file. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }
}
