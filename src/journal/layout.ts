import { join } from "node:path";

/** The paths inside a run's directory. */
export interface RunFiles {
  journal: string;
  /** Large values, each named by its hash. */
  values: string;
  /** One file for each attempt so far. */
  transcripts: string;
  /** The events that a report needs and a resume does not. */
  notes: string;
  script: string;
  result: string;
  /** Names the process that runs the attempt, while one does. */
  owner: string;
  /** Names the run that resumed this one. */
  successor: string;
  worktrees: string;
}

/** Where a run keeps each thing. */
export function runFiles(directory: string): RunFiles {
  return {
    journal: join(directory, "journal.jsonl"),
    values: join(directory, "values"),
    transcripts: join(directory, "transcripts"),
    notes: join(directory, "notes.jsonl"),
    script: join(directory, "script.js"),
    result: join(directory, "result.json"),
    owner: join(directory, "owner.json"),
    successor: join(directory, "successor"),
    worktrees: join(directory, "worktrees"),
  };
}
