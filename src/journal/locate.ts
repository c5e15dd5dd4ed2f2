import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { invalidInput } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { stateRoot } from "../base/homes.ts";
import { isAlive, type ProcessIdentity } from "../base/process-identity.ts";
import { PRODUCT } from "../base/product.ts";
import { runFiles } from "./layout.ts";

const RUN_ID = /^run_[0-9a-f-]{36}$/;

function runsIn(workspaceName: string): string {
  return join(stateRoot(), "workspaces", workspaceName, "subagents", "workflows");
}

function namesIn(directory: string): string[] {
  return unlessMissing(() => readdirSync(directory)) ?? [];
}

/** Where a run of the project at `cwd` is stored. */
export function runDirectory(cwd: string, runId: string): string {
  const label = basename(cwd).replace(/[^\w.-]+/g, "-").slice(0, 40);
  return join(runsIn(`${label}-${sha256(cwd).slice(-16)}`), runId);
}

/** The directory of every stored run, of every project. Its last segment is the run's id. */
export function listRunDirectories(): string[] {
  return namesIn(join(stateRoot(), "workspaces")).map(runsIn).flatMap((runs) =>
    namesIn(runs).filter((name) => RUN_ID.test(name)).map((name) => join(runs, name))
  );
}

/** The directory of the run with this id or unique prefix, with or without `run_`, if there is one. */
export function findRun(id: string): string | undefined {
  const prefix = `run_${id.toLowerCase().replace(/^run_/, "")}`;
  const matches = listRunDirectories().filter((directory) => basename(directory).startsWith(prefix));
  if (matches.length > 1) throw invalidInput(`${matches.length} runs start with ${id}; give more of the id.`);
  return matches[0];
}

/** The same, refusing an id that names no run. */
export function requireRun(id: string): string {
  const directory = findRun(id);
  if (!directory) throw invalidInput(`There is no run ${JSON.stringify(id)}. ${PRODUCT} runs --all lists them.`);
  return directory;
}

/**
 * The file whose creation claims a run for a resume, and the attempt that holds it, if one does. When that attempt has
 * been deleted, the claim moves to a new name: replacing the file could let two rivals both succeed.
 */
export function successionOf(
  directory: string,
  file = runFiles(directory).successor,
): { file: string; holder?: string } {
  const runId = unlessMissing(() => readFileSync(file, "utf8"))?.trim();
  if (runId === undefined) return { file };
  const holder = join(dirname(directory), runId);
  return RUN_ID.test(runId) && existsSync(holder) ? { file, holder } : successionOf(directory, `${file}+`);
}

/** The newest attempt that descends from this one by resumes and retries: itself, if it was never resumed. */
export function latestAttempt(directory: string): string {
  const { holder } = successionOf(directory);
  return holder ? latestAttempt(holder) : directory;
}

/** Whether a process still runs this attempt. */
export function isRunning(directory: string): boolean {
  const owner = unlessMissing(() => readFileSync(runFiles(directory).owner, "utf8"));
  try {
    const identity = JSON.parse(owner ?? "null") as ProcessIdentity | null;
    return Number.isSafeInteger(identity?.pid) && typeof identity?.startedAt === "string" && isAlive(identity);
  } catch (error) {
    // The file is not synced, so after a power cut it may hold anything; its process is gone then too.
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}
