import type { Command } from "../command.ts";
import { HOST_COMMANDS, SHELL_COMMANDS } from "./host.ts";
import { JOB_COMMANDS, VIEW_COMMANDS } from "./jobs.ts";
import { PEOPLE_COMMANDS } from "./people.ts";
import { PROCESS_COMMANDS } from "./process.ts";
import { RUN_COMMANDS, SETUP_COMMANDS, STORED_RUN_COMMANDS, WORKTREE_COMMANDS } from "./run.ts";

/** The commands by what people use them for, in the order of the help. */
export const COMMAND_GROUPS: Record<string, Command[]> = {
  "Get work done": PEOPLE_COMMANDS,
  "Run any workflow": RUN_COMMANDS,
  "Look at a run": [...VIEW_COMMANDS, ...STORED_RUN_COMMANDS],
  "Wait for a run, steer it and tidy up": JOB_COMMANDS,
  "Land changes": WORKTREE_COMMANDS,
  "Run a long command as a job": PROCESS_COMMANDS,
  "Set up": [...SETUP_COMMANDS, ...HOST_COMMANDS, ...SHELL_COMMANDS],
};

/** Every command. */
export const COMMANDS: Command[] = Object.values(COMMAND_GROUPS).flat();

/** The commands that people may type. */
export const PUBLIC_COMMANDS: Command[] = COMMANDS.filter(({ internal }) => !internal);
