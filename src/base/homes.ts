import { homedir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";

/** The directory that holds everything we store. */
export function stateRoot(): string {
  return resolve(process.env.ULTRACODE_FOR_CODEX_HOME || join(homedir(), ".ultracode-for-codex"));
}

/** The user's Codex home. */
export function codexHome(): string {
  return resolve(process.env.CODEX_HOME || join(homedir(), ".codex"));
}
