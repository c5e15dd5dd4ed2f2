import type { Command } from "../command.ts";
import { HOST_COMMANDS, SHELL_COMMANDS } from "./host.ts";
import { JOB_COMMANDS, VIEW_COMMANDS } from "./jobs.ts";
import { PROCESS_COMMANDS } from "./process.ts";
import { RUN_COMMANDS } from "./run.ts";

/** Every command, in the order of the help. */
export const COMMANDS: Command[] = [
  ...RUN_COMMANDS,
  ...JOB_COMMANDS,
  ...VIEW_COMMANDS,
  ...PROCESS_COMMANDS,
  ...HOST_COMMANDS,
  ...SHELL_COMMANDS,
];

/** The commands that people may type. */
export const PUBLIC_COMMANDS: Command[] = COMMANDS.filter(({ internal }) => !internal);
