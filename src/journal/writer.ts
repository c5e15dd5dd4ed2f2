import { closeSync, fdatasync, openSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { PRIVATE_FILE } from "../base/files.ts";
import { sealEntry } from "./chain.ts";
import { type EntryFields, type EntryKind, JOURNAL_VERSION } from "./entries.ts";
import { JournalRules } from "./rules.ts";

/** Runs `work` once for all who ask while its last run is still under way. After a failure it fails for good. */
function grouped(work: () => Promise<void>): () => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  let isQueued = false;
  return (): Promise<void> => {
    if (isQueued) return last;
    isQueued = true;
    return last = last.then(() => {
      isQueued = false;
      return work();
    });
  };
}

/** Appends checked, chained entries to a new journal. Whatever happens, the file is a prefix of what was appended. */
export class JournalWriter {
  readonly #descriptor: number;
  readonly #rules = new JournalRules();
  #unwritten: string[] = [];
  #previousEntryHash: string | null = null;
  #seq = 0;

  /** @param syncValues Puts on disk the values that entries refer to, which must get there first. */
  constructor(
    file: string,
    private readonly ids: { taskId: string; runId: string },
    private readonly syncValues: () => Promise<void>,
  ) {
    this.#descriptor = openSync(file, "ax", PRIVATE_FILE);
  }

  /** Adds an entry. The promise settles when the system has it, which is enough to outlive this process. */
  append<Kind extends EntryKind>(kind: Kind, fields: EntryFields[Kind]): Promise<void> {
    const entry = {
      version: JOURNAL_VERSION,
      seq: this.#seq + 1,
      previousEntryHash: this.#previousEntryHash,
      recordedAt: new Date().toISOString(),
      taskId: this.ids.taskId,
      runId: this.ids.runId,
      kind,
      ...fields,
    };
    // Nothing moves until both have passed, so the failure of the run can still follow an entry that was refused.
    const { line, entryHash } = sealEntry(entry);
    const fault = this.#rules.fault(entry);
    if (fault) throw new Error(`Refused to write a ${kind} entry: ${fault}`);
    this.#seq++;
    this.#previousEntryHash = entryHash;
    this.#unwritten.push(line);
    return this.#write();
  }

  readonly #write = grouped(async () => {
    const text = this.#unwritten.splice(0).join("");
    await this.syncValues();
    if (text) writeFileSync(this.#descriptor, text);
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
