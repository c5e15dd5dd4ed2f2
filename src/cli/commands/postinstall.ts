import { appendFileSync } from "node:fs";
import process from "node:process";
import { inert } from "../../base/text.ts";
import { staleReminders } from "../../host/reminders.ts";
import { skillStates } from "../../host/skills/folders.ts";
import { printError } from "../output.ts";

/** `postinstall`, which npm runs. It changes nothing and never fails. */
export function main(): number {
  try {
    const text = staleReminders(skillStates()).join("\n");
    if (!text) return 0;
    printError(text);
    // npm shows nothing of a dependency's script unless it fails.
    if (process.env.npm_lifecycle_event && !process.stderr.isTTY) appendFileSync("/dev/tty", `\n${inert(text)}\n`);
  } catch {
    // With no terminal, or a Codex home that cannot be read, `setup` is left to say it.
  }
  return 0;
}
