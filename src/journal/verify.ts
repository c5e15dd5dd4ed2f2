import { basename } from "node:path";
import type { EndState, Entry } from "./entries.ts";
import type { HistoryData } from "./history.ts";
import { endStateOf } from "./inherit.ts";
import { runFiles } from "./layout.ts";
import { isRunning } from "./locate.ts";
import { Damage, readJournal } from "./reader.ts";
import { readValue, readValueText } from "./values.ts";

/** What `verify` prints. */
export interface VerificationRecord {
  kind: "ultracode.workflow.verify";
  version: 1;
  status: "intact" | "damaged";
  runId: string;
  journalPath: string;
  /** How many were sound before any damage. */
  entryCount: number;
  valueCount: number;
  endState: EndState | "running" | null;
  /** The first damage. For a stored value, `line` is that of the entry which refers to it. */
  damage: { file: string; line: number; problem: string } | null;
}

function* valuesOf(directory: string, entry: Entry): Generator<string | undefined> {
  if ("resultHash" in entry) yield entry.resultHash;
  if (entry.kind === "workflow.agent.started" && entry.promptBounded) yield entry.promptHash;
  if (entry.kind !== "workflow.run.started") return;
  yield* [entry.sourceHash, entry.argsHash, entry.historyHash];
  for (const { ending } of entry.historyHash ? readValue<HistoryData>(directory, entry.historyHash).calls : []) {
    if (ending && "resultHash" in ending) yield ending.resultHash;
  }
}

/** Checks a run's chain of entries and every value that they refer to. */
export function verifyRun(directory: string): VerificationRecord {
  const journalPath = runFiles(directory).journal;
  const values = new Set<string>();
  let last: Entry | undefined;
  let damage: VerificationRecord["damage"] = null;
  try {
    for (const entry of readJournal(directory)) {
      for (const hash of valuesOf(directory, entry)) {
        if (!hash || values.has(hash)) continue;
        readValueText(directory, hash);
        values.add(hash);
      }
      last = entry;
    }
    if (!last) throw new Damage(journalPath, 1, "it has no entry");
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    damage = { file: error.file, line: (last?.seq ?? 0) + 1, problem: error.problem };
  }
  return {
    kind: "ultracode.workflow.verify",
    version: 1,
    status: damage ? "damaged" : "intact",
    runId: basename(directory),
    journalPath,
    entryCount: last?.seq ?? 0,
    valueCount: values.size,
    endState: damage ? null : isRunning(directory) ? "running" : endStateOf(last!),
    damage,
  };
}
