import process from "node:process";
import { choice, readValue } from "../../base/values.ts";
import { COMPLETION_SCRIPTS } from "../completions/scripts.ts";
import { completionTree } from "../completions/tree.ts";
import type { Command, Flags, Input } from "../command.ts";

/** `completions`. */
export function main({ operands: [shell] }: Input<Flags>, commands: Command[]): number {
  const script = COMPLETION_SCRIPTS[readValue(choice("bash", "zsh", "fish"), shell!, "The shell")];
  process.stdout.write(script(completionTree(commands)));
  return 0;
}
