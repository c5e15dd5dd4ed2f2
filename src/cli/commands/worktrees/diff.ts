import process from "node:process";
import { inert } from "../../../base/text.ts";
import { diffWorktree } from "../../../workspace/worktree-changes.ts";
import type { Input } from "../../command.ts";
import { printError } from "../../output.ts";
import type { IGNORED_CWD_FLAG } from "../../table/shared.ts";
import { isFinished, select, title } from "./shared.ts";

/** `worktrees diff`. Only the patch goes to stdout, and byte for byte unless that is a terminal. */
export async function main({ operands }: Input<typeof IGNORED_CWD_FLAG>): Promise<number> {
  const { chosen, passedOver } = await select(operands, isFinished);
  for (const one of chosen) {
    const patch = await diffWorktree(one.worktree);
    printError(title(one));
    process.stdout.write(process.stdout.isTTY ? inert(patch.toString()) : patch);
  }
  for (const one of passedOver) printError(`${title(one)}: left out; name it to see its changes`);
  return 0;
}
