import type { Command } from "../command.ts";

/** Commands that run and follow process jobs. */
export const PROCESS_COMMANDS: Command[] = [];
