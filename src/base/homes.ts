import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";

/** The user's home directory. */
export function userHome(env: NodeJS.ProcessEnv = process.env): string {
  return (process.platform !== "win32" && env.HOME) || homedir();
}

/** The directory that holds everything we store. */
export function stateRoot(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.ULTRACODE_FOR_CODEX_HOME || join(userHome(env), ".ultracode-for-codex"));
}

/** The part of the state root that agents work in. macOS cannot reopen a denied directory, so it lies under none. */
export function worktreesRoot(env: NodeJS.ProcessEnv = process.env): string {
  return join(stateRoot(env), "worktrees");
}

/** Codex reads a path that holds any of these characters as a glob, and a glob can only deny. */
export const GLOB_CHARACTER = /[*?[\]]/;

/** The directory that holds every scratch space. */
export function scratchRoot(env: NodeJS.ProcessEnv = process.env): string {
  const root = join(stateRoot(env), "scratch");
  return GLOB_CHARACTER.test(root) ? join(tmpdir(), `ultracode-scratch-${process.getuid?.() ?? 0}`) : root;
}

/** The user's folder of Claude Code. */
export function claudeHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), ".claude"));
}

/** The user's Codex home. */
export function codexHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.CODEX_HOME || join(userHome(env), ".codex"));
}
