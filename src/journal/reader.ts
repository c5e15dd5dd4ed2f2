import { existsSync } from "node:fs";
import { basename } from "node:path";
import { invalidInput, WorkflowError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { readLines } from "../base/lines.ts";
import { PRODUCT } from "../base/product.ts";
import { isSealed } from "./chain.ts";
import { type Entry, JOURNAL_VERSION } from "./entries.ts";
import { runFiles } from "./layout.ts";
import { JournalRules } from "./rules.ts";

/** A stored run that is not what was written. */
export class Damage extends WorkflowError {
  constructor(readonly file: string, readonly line: number | undefined, readonly problem: string) {
    super(
      "workflow_input_invalid",
      `${file} is damaged${line ? ` at line ${line}` : ""}: ${problem}. Restore it from a backup, or start a new run.`,
    );
  }
}

function parseEntry(line: string): Entry | undefined {
  try {
    return JSON.parse(line) as Entry ?? undefined;
  } catch {
    return undefined;
  }
}

function promptFault(entry: Entry): string | undefined {
  if (entry.kind !== "workflow.agent.started" || entry.promptBounded) return;
  if (sha256(JSON.stringify(entry.prompt)) !== entry.promptHash) return "its prompt does not give its call key";
}

/** The entries of a run, each checked before it is given. A torn last line is dropped; other damage throws. */
export function* readJournal(directory: string): Generator<Entry> {
  const file = runFiles(directory).journal;
  if (!existsSync(file)) return;
  const rules = new JournalRules();
  let previousHash: string | null = null;
  let lineNumber = 0;
  for (const line of readLines(file)) {
    lineNumber++;
    const entry = parseEntry(line);
    if (!entry) throw new Damage(file, lineNumber, "it is not JSON");
    if (lineNumber === 1 && entry.version > JOURNAL_VERSION) {
      throw invalidInput(`${file} has format version ${entry.version}; upgrade ${PRODUCT} to read it.`);
    }
    const problem = (isSealed(line) ? undefined : "it does not match its hash") ??
      (entry.previousEntryHash === previousHash ? undefined : "it does not follow the line before it") ??
      rules.fault(entry) ?? promptFault(entry);
    if (problem) throw new Damage(file, lineNumber, problem);
    previousHash = entry.entryHash;
    yield entry;
  }
}

/** The first entry of a run. */
export function readStart(directory: string): Entry<"workflow.run.started"> {
  for (const entry of readJournal(directory)) return entry as Entry<"workflow.run.started">;
  throw invalidInput(`${basename(directory)} ended before it had a journal; launch it again instead.`);
}
