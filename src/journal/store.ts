import { rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf, WorkflowError } from "../base/errors.ts";
import { createAtomically, makePrivateDirectory, PRIVATE_FILE, writeAtomically } from "../base/files.ts";
import { type Json, prettyJson } from "../base/json.ts";
import { ownIdentity } from "../base/process-identity.ts";
import type { EntryFields, EntryKind, Success } from "./entries.ts";
import type { HistoryData } from "./history.ts";
import { type RunFiles, runFiles } from "./layout.ts";
import { successionOf } from "./locate.ts";
import { type TranscriptStep, TranscriptWriter } from "./transcripts.ts";
import { INLINE_LENGTH, readValueText, syncPath, ValueWriter } from "./values.ts";
import { JournalWriter } from "./writer.ts";

/** Where an attempt records itself. A failed write aborts `failure` rather than throwing at whoever happened to write. */
export interface RunStore {
  readonly files: RunFiles;
  /** Aborts with `workflow_journal_write_failed`. */
  readonly failure: AbortSignal;
  append<Kind extends EntryKind>(kind: Kind, fields: EntryFields[Kind]): void;
  /** Resolves once everything appended so far is on disk; rejects if that can no longer be. */
  sync(): Promise<void>;
  /** Keeps JSON text for an entry to refer to. */
  hold(json: string): Success;
  /** The JSON text of something held, by this attempt or an earlier one. */
  textOf(held: Success): string;
  record(transcriptId: string, step: TranscriptStep): void;
  writeResult(result: Json): void;
  /** Frees the run for a resume. */
  close(): Promise<void>;
}

/** What a new attempt starts from. */
export interface NewAttempt {
  taskId: string;
  source: string;
  args: Json | undefined;
  start: Omit<EntryFields["workflow.run.started"], "scriptPath" | "sourceHash" | "args" | "argsHash" | "historyHash">;
  resumes?: { directory: string; historyHash: string | undefined; history: HistoryData };
}

function writeFailure(directory: string, cause: unknown): WorkflowError {
  const advice = "Free some disk space, or mend the directory's permissions, and resume";
  return new WorkflowError(
    "workflow_journal_write_failed",
    `Cannot write to ${directory}: ${messageOf(cause)}. ${advice}.`,
  );
}

class DiskStore implements RunStore {
  readonly files: RunFiles;
  readonly #failure = new AbortController();
  readonly failure: AbortSignal = this.#failure.signal;
  readonly #values: ValueWriter;
  readonly #transcripts: TranscriptWriter;
  readonly #journal: JournalWriter;
  #lastWrite: Promise<void> | undefined;

  constructor(private readonly directory: string, { taskId, start }: NewAttempt) {
    this.files = runFiles(directory);
    makePrivateDirectory(this.files.values);
    makePrivateDirectory(this.files.transcripts);
    writeFileSync(this.files.owner, JSON.stringify(ownIdentity()), { mode: PRIVATE_FILE });
    this.#values = new ValueWriter(directory);
    this.#transcripts = new TranscriptWriter(directory, start.attemptIndex);
    const ids = { taskId, runId: basename(directory) };
    this.#journal = new JournalWriter(this.files.journal, ids, () => this.#values.sync());
  }

  async begin({ source, args, start, resumes }: NewAttempt): Promise<void> {
    if (resumes) {
      this.#values.inherit(resumes.directory, resumes.historyHash);
      this.#transcripts.inherit(resumes.directory);
    }
    writeFileSync(this.files.script, source, { mode: PRIVATE_FILE });
    const held = args === undefined ? undefined : this.hold(JSON.stringify(args));
    this.append("workflow.run.started", {
      ...start,
      scriptPath: this.files.script,
      sourceHash: this.#values.put(JSON.stringify(source)),
      ...held && ("result" in held ? { args } : { argsHash: held.resultHash }),
      historyHash: resumes && this.#values.put(JSON.stringify(resumes.history)),
    });
    const directories = [this.files.values, this.directory, dirname(this.directory)];
    await Promise.all([this.sync(), ...directories.map((path) => syncPath(path, "directory"))]);
  }

  append<Kind extends EntryKind>(kind: Kind, fields: EntryFields[Kind]): void {
    if (this.failure.aborted) return;
    const write = this.#journal.append(kind, fields);
    if (write !== this.#lastWrite) (this.#lastWrite = write).catch((error) => this.#fail(error));
  }

  async sync(): Promise<void> {
    await this.#journal.sync().catch((error) => this.#fail(error));
    this.failure.throwIfAborted();
  }

  hold(json: string): Success {
    const resultHash = json.length > INLINE_LENGTH ? this.#attempt(() => this.#values.put(json)) : undefined;
    return resultHash ? { resultHash } : { result: JSON.parse(json) as Json };
  }

  textOf(held: Success): string {
    return "resultHash" in held ? readValueText(this.directory, held.resultHash) : JSON.stringify(held.result);
  }

  record(transcriptId: string, step: TranscriptStep): void {
    this.#attempt(() => this.#transcripts.append(transcriptId, step));
  }

  writeResult(result: Json): void {
    this.#attempt(() => writeAtomically(this.files.result, prettyJson(result)));
  }

  async close(): Promise<void> {
    await this.#journal.close();
    this.#transcripts.close();
    rmSync(this.files.owner, { force: true });
  }

  #attempt<T>(write: () => T): T | undefined {
    try {
      return this.failure.aborted ? undefined : write();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(cause: unknown): void {
    this.#failure.abort(writeFailure(this.directory, cause));
  }
}

/**
 * Creates an attempt's directory, with everything that it inherits, and only then claims the run that it resumes. So a
 * crash at any point loses nothing, and of two rival resumes one is refused.
 */
export async function createStore(directory: string, attempt: NewAttempt): Promise<RunStore> {
  let store: DiskStore | undefined;
  try {
    store = new DiskStore(directory, attempt);
    await store.begin(attempt);
    const source = attempt.resumes?.directory;
    if (source && !createAtomically(successionOf(source).file, `${basename(directory)}\n`, { flush: true })) {
      throw new WorkflowError("workflow_resume_running", `Another resume of ${basename(source)} has just started.`);
    }
    return store;
  } catch (error) {
    await store?.close();
    if (store) rmSync(directory, { recursive: true, force: true });
    throw error instanceof WorkflowError ? error : writeFailure(directory, error);
  }
}
