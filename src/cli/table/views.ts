import type { Command } from "../command.ts";

/** Commands that show a run to people. */
export const VIEW_COMMANDS: Command[] = [];
