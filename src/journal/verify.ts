import { basename } from "node:path";
import { sizeOf } from "../base/lines.ts";
import { isRunning } from "./attempts.ts";
import { type Fact, isFailure } from "./entries.ts";
import { attemptFiles } from "./layout.ts";
import { Damage } from "./log.ts";
import { RunReader } from "./reader.ts";
import { endStateOf, type RunState } from "./state.ts";
import type { EndState } from "./terms.ts";
import { storedText } from "./values.ts";

/** What `verify` prints. */
export interface VerificationRecord {
  kind: "ultracode.workflow.verify";
  version: 1;
  status: "intact" | "damaged";
  runId: string;
  journalPath: string;
  /** How many of this attempt's were sound before any damage. */
  entryCount: number;
  valueCount: number;
  endState: EndState | "running" | null;
  /** The first damage. For a stored value, `line` is that of the entry which needs it. */
  damage: { file: string; line: number; problem: string } | null;
}

/** The hashes of the stored results that a run can still replay. */
export function recordedValues({ steps }: RunState): string[] {
  return [...steps.values()].flatMap(({ ending }) => ending && !isFailure(ending) ? ending.resultHash ?? [] : []);
}

function valuesOf(fact: Fact, run: RunState): (string | undefined)[] {
  if (fact.kind === "workflow.run.started") return [fact.sourceHash, fact.argsHash, ...recordedValues(run)];
  if (fact.kind === "workflow.agent.started") return fact.promptBounded ? [fact.promptHash] : [];
  return "resultHash" in fact ? [fact.resultHash] : [];
}

/** Checks the journal of an attempt, those of the attempts that it carries on, and every value that it needs. */
export function verifyRun(directory: string): VerificationRecord {
  const journalPath = attemptFiles(directory).journal;
  const values = new Set<string>();
  let reader: RunReader | undefined;
  let damage: VerificationRecord["damage"] = null;
  try {
    if (!sizeOf(journalPath)) throw new Damage(journalPath, 1, "it has no entry");
    reader = new RunReader(directory);
    for (const fact of reader.read(directory)) {
      for (const hash of valuesOf(fact, reader.run)) {
        if (hash && !values.has(hash) && storedText(reader.run, hash)) values.add(hash);
      }
    }
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    damage = { file: error.file, line: error.line ?? reader?.position.seq ?? 1, problem: error.problem };
  }
  return {
    kind: "ultracode.workflow.verify",
    version: 1,
    status: damage ? "damaged" : "intact",
    runId: basename(directory),
    journalPath,
    entryCount: !reader ? 0 : damage ? damage.line - 1 : reader.position.seq,
    valueCount: values.size,
    endState: damage
      ? null
      : !reader!.run.attempt.end && isRunning(directory)
      ? "running"
      : endStateOf(reader!.run.attempt),
    damage,
  };
}
