import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { messageOf, WorkflowError } from "../base/errors.ts";
import { makePrivateDirectory, PRIVATE_FILE, unlessMissing, writeAtomically } from "../base/files.ts";
import { type Json, prettyJson } from "../base/json.ts";
import { ownIdentity } from "../base/process-identity.ts";
import { preview } from "../base/text.ts";
import { claimNextAttempt, type Lineage } from "./attempts.ts";
import { type Fact, factFault, JOURNAL_VERSION, type Success } from "./entries.ts";
import { begin, fold } from "./fold.ts";
import { attemptFiles } from "./layout.ts";
import { LogWriter } from "./log.ts";
import { RunReader } from "./reader.ts";
import { repeatFinder } from "./repeats.ts";
import type { RunState } from "./state.ts";
import { type Happening, TranscriptWriter } from "./transcripts.ts";
import { INLINE_LENGTH, syncPath, ValueWriter } from "./values.ts";

/** Where an attempt records itself. A failed write aborts `failure` rather than throwing at whoever happened to write. */
export interface RunStore {
  /** What every fact so far adds up to. */
  readonly run: RunState;
  /** Aborts with `workflow_journal_write_failed`. */
  readonly failure: AbortSignal;
  append(fact: Fact): void;
  /** Resolves once everything appended so far is on disk; rejects if that can no longer be. */
  sync(): Promise<void>;
  /** Keeps JSON text for a fact to refer to. */
  hold(json: string): Success;
  record(transcriptId: string, happening: Happening): void;
  writeResult(result: Json): void;
}

/** What a new attempt starts from. */
export interface NewAttempt {
  /** With all that earlier attempts left. */
  run: RunState;
  /** Undefined for a new run. */
  lineage: Lineage | undefined;
  taskId: string;
  source: string;
  args: Json | undefined;
  start: Omit<Fact<"workflow.run.started">, "kind" | "scriptPath" | "sourceHash" | "args" | "argsHash">;
  /** Hears each fact after the first, once it has been folded. */
  onFact(fact: Fact): void;
}

function writeFailure(directory: string, cause: unknown): WorkflowError {
  const advice = "Free some disk space, or mend the directory's permissions, and resume";
  const message = `Cannot write to ${directory}: ${messageOf(cause)}. ${advice}.`;
  return new WorkflowError("workflow_journal_write_failed", message);
}

/** An attempt's directory. */
export class DiskStore implements RunStore {
  readonly run: RunState;
  readonly #failure = new AbortController();
  readonly failure: AbortSignal = this.#failure.signal;
  readonly #values: ValueWriter;
  readonly #transcripts: TranscriptWriter;
  readonly #log: LogWriter;
  readonly #repeatOf: (fact: Fact) => string | undefined;
  #lastWrite: Promise<void> | undefined;

  private constructor(readonly directory: string, private readonly attempt: NewAttempt) {
    const files = attemptFiles(directory);
    for (const folder of [files.values, files.transcripts]) makePrivateDirectory(folder);
    writeFileSync(files.owner, JSON.stringify(ownIdentity()), { mode: PRIVATE_FILE });
    this.run = attempt.run;
    this.run.directories.unshift(directory);
    this.#repeatOf = repeatFinder(this.run);
    this.#values = new ValueWriter(this.run);
    this.#transcripts = new TranscriptWriter(directory, attempt.start.attemptIndex);
    const ids = { taskId: attempt.taskId, runId: basename(directory) };
    this.#log = new LogWriter(files.journal, ids, this.#values);
  }

  /** Creates an attempt, and only then claims its run. So a crash loses nothing, and of two rivals one is refused. */
  static async create(directory: string, attempt: NewAttempt): Promise<DiskStore> {
    let store: DiskStore | undefined;
    try {
      store = new DiskStore(directory, attempt);
      await store.#begin();
      return store;
    } catch (error) {
      await store?.close();
      if (store) rmSync(directory, { recursive: true, force: true });
      throw error instanceof WorkflowError ? error : writeFailure(directory, error);
    }
  }

  async #begin(): Promise<void> {
    const { directory, attempt: { source, args, start, taskId, lineage } } = this;
    const [runId, { script: scriptPath, values }] = [basename(directory), attemptFiles(directory)];
    writeFileSync(scriptPath, source, { mode: PRIVATE_FILE });
    const argsHash = args === undefined ? undefined : this.hold(JSON.stringify(args)).resultHash;
    const stored = { scriptPath, sourceHash: this.#values.put(JSON.stringify(source)) };
    const fact = { kind: "workflow.run.started", ...start, ...stored, ...argsHash ? { argsHash } : { args } } as const;
    const at = Date.now();
    this.#check(fact);
    begin(this.run, { ...fact, version: JOURNAL_VERSION, runId, taskId, at });
    this.#write(fact, at);
    const synced = (...folders: string[]): Promise<void>[] => folders.map((path) => syncPath(path, "directory"));
    await Promise.all([this.sync(), ...synced(values, directory, dirname(directory))]);
    if (!lineage) return;
    const claim = claimNextAttempt(lineage, runId);
    if (claim) return void await Promise.all(synced(claim, dirname(claim), lineage.first));
    throw new WorkflowError("workflow_resume_running", `Another resume of ${start.resumes!.runId} got in first.`);
  }

  append(fact: Fact): void {
    const repeat = this.#repeatOf(fact);
    const at = this.#log.timeFor(repeat !== undefined);
    // Nothing moves until the fact has passed, so the failure of the run can still follow one that was refused.
    if (!repeat) this.#check(fact);
    fold(this.run, fact, at);
    this.#write(repeat ?? fact, at);
    this.attempt.onFact(fact);
  }

  async sync(): Promise<void> {
    await this.#log.sync().catch((error) => this.#fail(error));
    this.failure.throwIfAborted();
  }

  hold(json: string): Success {
    const result = JSON.parse(json) as Json;
    const resultHash = json.length > INLINE_LENGTH ? this.#try(() => this.#values.put(json)) : undefined;
    return resultHash
      ? { resultHash, resultPreview: typeof result === "string" ? preview(result) : preview(json) }
      : { result };
  }

  record(transcriptId: string, happening: Happening): void {
    this.#try(() => this.#transcripts.append(transcriptId, happening));
  }

  writeResult(result: Json): void {
    const [path, ...earlier] = this.run.directories.map((directory) => attemptFiles(directory).result);
    const text = prettyJson(result);
    const same = earlier.findLast((file) => unlessMissing(() => readFileSync(file, "utf8")) === text);
    try {
      if (same) return symlinkSync(relative(this.directory, same), path!);
    } catch { /* This file system has no links. */ }
    this.#try(() => writeAtomically(path!, text));
  }

  /** Writes nothing more, since the state may no longer be what the journal adds up to. The run reads as interrupted. */
  abandon(reason: WorkflowError): void {
    this.#failure.abort(reason);
  }

  /** Closes the files. The attempt counts as running until `releaseAttempt`. */
  async close(): Promise<void> {
    await this.#log.close();
    this.#transcripts.close();
  }

  #check(fact: Fact): void {
    const fault = factFault(fact);
    if (fault) throw new Error(`Refused to write a ${fact.kind} entry: ${fault}`);
  }

  #write(fact: Fact | string, at: number): void {
    const write = this.failure.aborted ? undefined : this.#log.append(fact, at);
    if (write !== this.#lastWrite) (this.#lastWrite = write)?.catch((error) => this.#fail(error));
  }

  #try<T>(write: () => T): T | undefined {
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

/** The fact that ends an attempt with this failure. */
export function failedFact({ attempt }: RunState, { reason, message }: WorkflowError): Fact<"workflow.run.failed"> {
  const durationMs = Date.now() - attempt.start.at;
  return { kind: "workflow.run.failed", reason, message, byScript: false, durationMs, shortfall: attempt.shortfall };
}

/** Ends the journal of an attempt whose process has been killed, unless it has an end. */
export async function endKilledAttempt(directory: string, error: WorkflowError): Promise<void> {
  const reader = new RunReader(directory);
  for (const _ of reader.read(directory));
  const { end, start } = reader.run.attempt;
  if (end || start.version !== JOURNAL_VERSION) return;
  const log = new LogWriter(attemptFiles(directory).journal, start, new ValueWriter(reader.run), reader.position);
  await log.append(failedFact(reader.run, error), Date.now());
  await log.sync().finally(() => log.close());
}
