import type { Command } from "../command.ts";

/** Commands that Codex calls, or that set Codex up. */
export const HOST_COMMANDS: Command[] = [];
