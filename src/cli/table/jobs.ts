import type { Command } from "../command.ts";

/** Commands that follow and steer background workflows. */
export const JOB_COMMANDS: Command[] = [];
