import { staleReminders } from "../../host/reminders.ts";
import { skillStates } from "../../host/skills/folders.ts";
import { printError } from "../output.ts";

/** `postinstall`, which npm runs. It changes nothing and never fails. */
export function main(): number {
  try {
    staleReminders(skillStates()).forEach((reminder) => printError(reminder));
  } catch {
    // A Codex home that cannot be read is no reason to fail an installation; `setup` reports it.
  }
  return 0;
}
