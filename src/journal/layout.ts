import { basename, dirname, join, sep } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { stateRoot, worktreesRoot } from "../base/homes.ts";
import { pathsIn } from "../base/paths.ts";
import { PRODUCT } from "../base/product.ts";

/** The paths inside an attempt's directory. */
export interface AttemptFiles {
  journal: string;
  /** Large values that no earlier attempt has, each named by its hash. */
  values: string;
  transcripts: string;
  /** Where the run stands, for those who need no more. */
  summary: string;
  script: string;
  result: string;
  /** Names the process that runs the attempt, while one does. */
  owner: string;
  /** In a run's first attempt: all the later ones. */
  attempts: string;
  /** In the attempt that the user launched: requests to its process, and the answers. */
  control: string;
  /** Where it makes worktrees, which is outside its directory. */
  worktrees: string;
}

/** Where an attempt keeps each thing. */
export function attemptFiles(directory: string): AttemptFiles {
  const inside = (name: string): string => `${directory}${sep}${name}`;
  return {
    journal: inside("journal.jsonl"),
    values: inside("values"),
    transcripts: inside("transcripts"),
    summary: inside("summary.json"),
    script: inside("script.js"),
    result: inside("result.json"),
    owner: inside("owner.json"),
    attempts: inside("attempts"),
    control: inside("control"),
    get worktrees(): string {
      return join(worktreesRoot(), basename(directory));
    },
  };
}

/** Where the run with this first attempt keeps the git objects of its worktrees. */
export function objectStoreOf(firstRunId: string): string {
  return join(worktreesRoot(), basename(firstRunId), ".objects");
}

/** The form of an attempt's id, which is also the name of its directory. */
export const RUN_ID = /^run_[0-9a-f-]{36}$/;

/** The directory of another attempt of the same run. */
export function siblingOf(directory: string, runId: string): string {
  return join(dirname(directory), basename(runId));
}

function attemptsIn(workspace: string): string {
  return join(workspace, "subagents", "workflows");
}

/** Where a new run of the project at `cwd` is stored. */
export function newRunDirectory(cwd: string, runId: string): string {
  const label = basename(cwd).replace(/[^\w.-]+/g, "-").slice(0, 40);
  return join(attemptsIn(join(stateRoot(), "workspaces", `${label}-${sha256(cwd).slice(-16)}`)), runId);
}

/** The directory of every stored attempt, of every project. */
export function everyAttempt(): string[] {
  return pathsIn(join(stateRoot(), "workspaces"), /./).flatMap((workspace) => pathsIn(attemptsIn(workspace), RUN_ID));
}

/** The attempts whose id starts with `typed`, with or without `run_`. */
export function attemptsMatching(typed: string): string[] {
  const prefix = `run_${typed.trim().toLowerCase().replace(/^run_/, "")}`;
  return everyAttempt().filter((directory) => basename(directory).startsWith(prefix));
}

/** The attempt with this id or unique prefix. */
export function attemptNamed(typed: string): string {
  const [directory, ...others] = attemptsMatching(typed);
  if (others.length) throw invalidInput(`${others.length + 1} runs start with ${typed}; give more of the id.`);
  if (!directory) throw invalidInput(`There is no run ${JSON.stringify(typed)}. ${PRODUCT} runs --all lists them.`);
  return directory;
}

/** Every folder that may hold worktrees of an attempt. Version 0.1.0 made them inside its directory. */
export function worktreeFolders(directory: string): string[] {
  return [attemptFiles(directory).worktrees, join(directory, "worktrees")];
}
