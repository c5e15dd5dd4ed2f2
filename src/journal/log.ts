// The lines of a journal: each is sealed by its hash, and names the hash of the one before it.
import { closeSync, fdatasync, openSync, truncateSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { grouped } from "../base/async.ts";
import { invalidInput, WorkflowError } from "../base/errors.ts";
import { PRIVATE_FILE } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { parseObject } from "../base/json.ts";
import { readLines } from "../base/lines.ts";
import { PRODUCT } from "../base/product.ts";
import { type Envelope, envelopeFault, type Fact, JOURNAL_VERSION } from "./entries.ts";

// The hash covers an entry's exact text, not a key-sorted form: a replayed result must keep the order of its keys.
const HASH_FIELD = ',"entryHash":"';
const HASH_FIELD_LENGTH = `${HASH_FIELD}${sha256("")}"}`.length;

/** A large fan-out is called all at once. Its lines are written as they come, rather than held until it ends. */
const LINES_IN_A_WRITE = 100;

/** A stored run that is not what was written. */
export class Damage extends WorkflowError {
  constructor(readonly file: string, readonly line: number | undefined, readonly problem: string) {
    super(
      "workflow_input_invalid",
      `${file} is damaged${line ? ` at line ${line}` : ""}: ${problem}. Restore it from a backup, or start a new run.`,
    );
  }
}

/** The line for a record: its JSON, with the hash of that JSON added as the last field. */
export function seal(record: object): { line: string; entryHash: string } {
  const json = JSON.stringify(record);
  const entryHash = sha256(json);
  return { line: `${json.slice(0, -1)}${HASH_FIELD}${entryHash}"}\n`, entryHash };
}

/** Whether a line, without its line feed, still matches the hash at its end. */
export function isSealed(line: string): boolean {
  return line.endsWith(`${HASH_FIELD}${sha256(`${line.slice(0, -HASH_FIELD_LENGTH)}}`)}"}`);
}

/** How far a journal has been read or written. */
export class LogPosition {
  offset = 0;
  seq = 0;
  entryHash: string | null = null;
  runId: string | undefined;
}

/** One line of a journal. Its fields are as the writer's version had them, and are not checked yet. */
export interface Entry {
  envelope: Envelope;
  fields: { kind?: unknown };
}

function chainFault(line: string, envelope: Envelope, position: LogPosition): string | undefined {
  const { previousEntryHash, seq, runId } = envelope;
  if (!isSealed(line)) return "it does not match its hash";
  if (previousEntryHash !== position.entryHash) return "it does not follow the line before it";
  if (seq !== position.seq + 1) return `its seq is ${seq}, not ${position.seq + 1}`;
  return runId === (position.runId ?? runId) ? envelopeFault(envelope) : "it belongs to another run";
}

/** The entries after `position`, which moves with them. A torn last line is left out; other damage throws. */
export function* readEntries(file: string, position = new LogPosition()): Generator<Entry> {
  for (const { text, end } of readLines(file, position.offset)) {
    const entry = parseObject(text) as Envelope | undefined;
    if (!entry) throw new Damage(file, position.seq + 1, "it is not JSON");
    const { version, seq, previousEntryHash, recordedAt, taskId, runId, entryHash, ...fields } = entry;
    if (position.seq === 0 && version > JOURNAL_VERSION) {
      throw invalidInput(`${file} has format version ${version}; upgrade ${PRODUCT} to read it.`);
    }
    const envelope = { version, seq, previousEntryHash, recordedAt, taskId, runId };
    const problem = chainFault(text, envelope, position);
    if (problem) throw new Damage(file, position.seq + 1, problem);
    Object.assign(position, { offset: end, seq, entryHash, runId });
    yield { envelope, fields };
  }
}

/** Appends to a journal, after `position`. Whatever happens, the file is a prefix of what was appended. */
export class LogWriter {
  readonly #descriptor: number;
  readonly #unwritten: string[] = [];
  #failure: unknown;
  #repeats: string[] = [];
  #repeatsAt = 0;

  constructor(
    file: string,
    private readonly ids: { taskId: string; runId: string },
    private readonly values: { isSyncDue: boolean; sync(): Promise<void> },
    private readonly position = new LogPosition(),
  ) {
    this.#descriptor = openSync(file, "a", PRIVATE_FILE);
    truncateSync(file, position.offset);
  }

  /** The time to give the next fact. Repeats in a row share one entry, and so one time. */
  timeFor(isRepeat: boolean): number {
    return isRepeat && this.#repeats.length ? this.#repeatsAt : Date.now();
  }

  /** Adds a fact, or a repeat. The promise settles when the system has it, which is enough to outlive this process. */
  append(fact: Fact | string, at: number): Promise<void> {
    if (typeof fact === "string") {
      this.#repeats.push(fact);
      this.#repeatsAt = at;
    } else {
      this.#sealRepeats();
      this.#seal(fact, at);
    }
    return this.#write();
  }

  #seal(fact: Fact, at: number): void {
    const { position, ids: { taskId, runId } } = this;
    const [seq, previousEntryHash, recordedAt] = [position.seq + 1, position.entryHash, new Date(at).toISOString()];
    const { line, entryHash } = seal({
      version: JOURNAL_VERSION,
      seq,
      previousEntryHash,
      recordedAt,
      taskId,
      runId,
      ...fact,
    });
    Object.assign(position, { seq, entryHash });
    if (this.#unwritten.push(line) >= LINES_IN_A_WRITE) this.#flush();
  }

  /** Writes the lines so far, unless a value that they may refer to has to reach the disk first. */
  #flush(): void {
    if (this.#failure || this.values.isSyncDue || !this.#unwritten.length) return;
    try {
      while (this.#unwritten.length) {
        writeFileSync(this.#descriptor, this.#unwritten.splice(0, LINES_IN_A_WRITE).join(""));
      }
    } catch (error) {
      this.#failure = error;
    }
  }

  #sealRepeats(): void {
    if (this.#repeats.length) {
      this.#seal({ kind: "workflow.replayed", repeats: this.#repeats.join(" ") }, this.#repeatsAt);
    }
    this.#repeats = [];
  }

  readonly #write = grouped(async () => {
    this.#sealRepeats();
    while (this.values.isSyncDue) await this.values.sync();
    this.#flush();
    if (this.#failure) throw this.#failure;
  });

  /** Waits until every entry so far is on disk. Callers that wait together share one sync. */
  readonly sync: () => Promise<void> = grouped(async () => {
    await this.#write();
    await promisify(fdatasync)(this.#descriptor);
  });

  /** Closes the file once it has everything that it will take. */
  async close(): Promise<void> {
    await this.#write().catch(() => {});
    closeSync(this.#descriptor);
  }
}
