import { closeSync, linkSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolResult } from "../backends/backend.ts";
import { PRIVATE_FILE, unlessMissing } from "../base/files.ts";
import type { Json } from "../base/json.ts";
import { readLines } from "../base/lines.ts";
import { runFiles } from "./layout.ts";

/** One thing that happened in an agent's conversation. */
export type TranscriptStep =
  /** What the backend needs in order to continue it. */
  | { type: "item"; item: Json }
  | { type: "tool"; tool: ToolResult }
  | { type: "repair"; answer: string; problem: string }
  | { type: "retry"; error: string };

/** A step as it is stored. One transcript keeps its id through every attempt that continues it. */
export type TranscriptLine = { transcriptId: string; at: string } & TranscriptStep;

const LEADING_ID = /^\{"transcriptId":"([^"]+)"/;

/** The fields of a step that must be text. Undefined when it is no step. */
function textsOf(step: TranscriptStep): unknown[] | undefined {
  if (step.type === "item") return step.item === undefined ? undefined : [];
  if (step.type === "tool") return [step.tool?.summary, step.tool?.output];
  if (step.type === "repair") return [step.answer, step.problem];
  if (step.type === "retry") return [step.error];
}

function parseStep(line: string): TranscriptLine | undefined {
  try {
    const step = JSON.parse(line) as TranscriptLine;
    return textsOf(step)?.concat([step.at]).every((text) => typeof text === "string") ? step : undefined;
  } catch {
    return undefined;
  }
}

function attemptFiles(directory: string): string[] {
  const names = unlessMissing(() => readdirSync(runFiles(directory).transcripts)) ?? [];
  return names.filter((name) => /^\d+\.jsonl$/.test(name)).sort((a, b) => parseInt(a) - parseInt(b));
}

/**
 * The transcripts with these ids, in one pass. Transcripts are not synced, so a power cut can damage a line; the
 * transcripts then end before it, which costs repeated steps but never a gap.
 */
export function readTranscripts(directory: string, ids: Iterable<string>): Map<string, TranscriptLine[]> {
  const transcripts = new Map([...ids].map((id): [string, TranscriptLine[]] => [id, []]));
  if (transcripts.size === 0) return transcripts;
  for (const name of attemptFiles(directory)) {
    for (const line of readLines(join(runFiles(directory).transcripts, name))) {
      const id = LEADING_ID.exec(line)?.[1];
      if (id && !transcripts.has(id)) continue;
      const step = id && parseStep(line);
      if (!step) break;
      transcripts.get(id)!.push(step);
    }
  }
  return transcripts;
}

/** Appends the steps of all of one attempt's agents to one file. */
export class TranscriptWriter {
  #descriptor: number | undefined;

  constructor(private readonly directory: string, private readonly attemptIndex: number) {}

  /** Links the files of earlier attempts into this one. */
  inherit(source: string): void {
    const [from, to] = [runFiles(source).transcripts, runFiles(this.directory).transcripts];
    for (const name of attemptFiles(source)) linkSync(join(from, name), join(to, name));
  }

  /** Adds a step. */
  append(transcriptId: string, step: TranscriptStep): void {
    const file = join(runFiles(this.directory).transcripts, `${this.attemptIndex}.jsonl`);
    this.#descriptor ??= openSync(file, "ax", PRIVATE_FILE);
    writeFileSync(this.#descriptor, `${JSON.stringify({ transcriptId, at: new Date().toISOString(), ...step })}\n`);
  }

  /** Closes the file. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }
}
