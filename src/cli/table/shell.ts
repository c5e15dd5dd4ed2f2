import { type Command, command } from "../command.ts";

/** Commands that serve the user's shell. */
export const SHELL_COMMANDS: Command[] = [
  command({
    name: "completions",
    summary: "Print the completion script for a shell",
    operands: ["<bash|zsh|fish>"],
    flags: {},
    load: () => import("../commands/completions.ts"),
  }),
];
