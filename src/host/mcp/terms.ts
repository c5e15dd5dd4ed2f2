// The program's messages are written for its command line. A model that has called a tool needs them in that tool's terms.
import { PRODUCT } from "../../base/product.ts";

const WORKTREES_COMMAND = new RegExp(`${PRODUCT} worktrees (diff|apply) (run_[\\w-]+)(?: --plain)?`, "g");
/** A whole command is meant for a shell, and keeps its flags. */
const COMMAND_OR_FLAG = new RegExp(`${PRODUCT} [a-z].*|(?<![\\w-])--([a-z][a-z-]*)`, "g");
/** The fields of a record that hold advice. */
const ADVICE = ["recommendation", "error", "notices"];

const parameters = new Map([["validate", "workflow_check"], ["dry-run", "workflow_check's dry_run"]]);

/** Makes these parameters known, each as the name of the flag that is spelt like it. */
export function nameParameters(names: string[]): void {
  for (const name of names) parameters.set(name.replace(/[A-Z]/g, "-$&").toLowerCase(), name);
}

/** A message with tools for commands, and parameters for flags. */
export function reworded(message: string): string {
  return message.replace(WORKTREES_COMMAND, 'the tool worktrees_$1 (id "$2")')
    .replaceAll("see worktrees list", "see worktrees_diff")
    .replace(COMMAND_OR_FLAG, (whole, flag) => parameters.get(flag) ?? whole);
}

/** A record with its advice reworded. */
export function inToolTerms(record: object): object {
  const reword = (value: unknown): unknown =>
    typeof value === "string" ? reworded(value) : Array.isArray(value) ? value.map(reword) : value;
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [key, ADVICE.includes(key) ? reword(value) : value]),
  );
}
