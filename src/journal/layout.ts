import { basename, join } from "node:path";
import { worktreesRoot } from "../base/homes.ts";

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
  /** Where it makes worktrees, which is outside its directory. */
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
    worktrees: join(worktreesRoot(), basename(directory)),
  };
}

/** Every folder that may hold worktrees of an attempt. Version 0.1.0 made them inside its directory. */
export function worktreeFolders(directory: string): string[] {
  return [runFiles(directory).worktrees, join(directory, "worktrees")];
}
