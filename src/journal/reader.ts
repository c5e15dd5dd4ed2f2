import { existsSync } from "node:fs";
import { basename } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { type Fact, factFault, type Start } from "./entries.ts";
import { begin, fold, OutOfOrder } from "./fold.ts";
import { agentIdentity, callKeyOf, sharedOptions } from "./identity.ts";
import { attemptFiles, siblingOf } from "./layout.ts";
import { Damage, type Entry, LogPosition, readEntries } from "./log.ts";
import { factRepeatedBy } from "./repeats.ts";
import { RunState } from "./state.ts";
import { factsOfVersion1, inheritFromVersion1, notesOfVersion1, startOfVersion1 } from "./version-1/attempt.ts";

function startIn(directory: string, { envelope: { version, runId, taskId, recordedAt }, fields }: Entry): Start {
  const fact = (version === 1 ? startOfVersion1(directory, runId, fields) : fields) as Fact<"workflow.run.started">;
  const problem = fact.kind === "workflow.run.started" ? factFault(fact) : "workflow.run.started must come first";
  if (problem) throw new Damage(attemptFiles(directory).journal, 1, problem);
  return { ...fact, version, runId, taskId, at: Date.parse(recordedAt) };
}

/** The first entry of an attempt. */
export function readStart(directory: string): Start {
  for (const entry of readEntries(attemptFiles(directory).journal)) return startIn(directory, entry);
  throw invalidInput(`${basename(directory)} ended before it had a journal; launch it again instead.`);
}

function keyFault(fact: Fact): string | undefined {
  if (fact.kind !== "workflow.agent.started") return;
  const { scope, prompt, promptBounded, promptHash, occurrence, agentCallKey, keyCapabilities } = fact;
  const semanticOpts = fact.semanticOpts = sharedOptions(fact.semanticOpts);
  if (!promptBounded && sha256(JSON.stringify(prompt)) !== promptHash) return "its prompt does not give its call key";
  const derived = callKeyOf(
    scope,
    agentIdentity(promptHash, semanticOpts, keyCapabilities),
    semanticOpts.key ?? occurrence,
  );
  if (derived !== agentCallKey) return "its prompt and options do not give its call key";
}

/** The attempts that this one carries on, oldest first. One of version 1 holds all that came before it. */
function attemptsBefore(directory: string): string[] {
  const before: string[] = [];
  for (let start = readStart(directory); start.version > 1 && start.resumes; start = readStart(before[0]!)) {
    const earlier = siblingOf(directory, start.resumes.runId);
    const isSound = existsSync(earlier) && !before.includes(earlier);
    if (!isSound) throw new Damage(earlier, undefined, `it is missing, and ${start.runId} carries it on`);
    before.unshift(earlier);
  }
  return before;
}

/** Folds the journals of a run, checking every entry. */
export class RunReader {
  readonly run = new RunState();
  position = new LogPosition();

  /** Takes in all that came before the attempt in `directory`. */
  constructor(directory: string) {
    for (const earlier of attemptsBefore(directory)) for (const _ of this.read(earlier));
  }

  /** Folds and gives each new fact of an attempt: the one that was read last, or the one after it. */
  *read(directory: string): Generator<Fact> {
    const { run } = this;
    if (run.directories[0] !== directory) {
      run.directories.unshift(directory);
      this.position = new LogPosition();
    }
    const file = attemptFiles(directory).journal;
    try {
      for (const entry of readEntries(file, this.position)) yield* this.#take(directory, entry);
    } catch (error) {
      throw error instanceof OutOfOrder ? new Damage(file, this.position.seq, error.message) : error;
    }
  }

  *#take(directory: string, entry: Entry): Generator<Fact> {
    const { run } = this;
    const { version, seq, recordedAt } = entry.envelope;
    if (seq === 1) {
      const start = startIn(directory, entry);
      if (version === 1) inheritFromVersion1(run, directory, entry.fields);
      begin(run, start);
      return yield start;
    }
    const at = Date.parse(recordedAt);
    for (const [note, notedAt] of version === 1 ? notesOfVersion1(run, entry.fields, at) : []) {
      fold(run, note, notedAt);
      yield note;
    }
    for (const fact of version === 1 ? factsOfVersion1(run, entry.fields) : [entry.fields as Fact]) {
      const problem = factFault(fact) ?? keyFault(fact);
      if (problem) throw new OutOfOrder(problem);
      for (const one of fact.kind === "workflow.replayed" ? fact.repeats.split(" ") : [fact]) {
        const whole = typeof one === "string" ? factRepeatedBy(run, one) : one;
        fold(run, whole, at);
        yield whole;
      }
    }
  }
}

/** A run as of the attempt in `directory`. `onFact` hears that attempt's facts, each once it has been folded. */
export function readRun(directory: string, onFact?: (fact: Fact, run: RunState) => void): RunState {
  const reader = new RunReader(directory);
  for (const fact of reader.read(directory)) onFact?.(fact, reader.run);
  return reader.run;
}
