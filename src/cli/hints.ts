import { didYouMean } from "../base/names.ts";
import { PRODUCT } from "../base/product.ts";
import type { Command, Flag } from "./command.ts";
import { PUBLIC_COMMANDS } from "./table/mod.ts";

/** What people type for a command that is spelled quite differently here. */
const MEANT = new Map([
  ["resume", "run --resume-from-run-id RUN"],
  ["validate", "run --validate"],
  ["dry-run", "run --dry-run"],
  ["-v", "--version"],
  ["version", "--version"],
  ["process list", "process status"],
  ["process wait", "process status --wait"],
  ["process logs", "process tail"],
]);

function suggest(choices: string[]): string {
  return choices.length ? ` Did you mean ${choices.join(" or ")}?` : "";
}

function offers(flag: Flag | undefined, word: string): boolean {
  const words = flag?.type?.completes;
  return Array.isArray(words) && words.includes(word.toLowerCase());
}

/** What to say after "Unknown command". Like each hint here it has a leading space, and may be empty. */
export function commandHint(typed: string): string {
  const meant = MEANT.get(typed.toLowerCase());
  const names = PUBLIC_COMMANDS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
  return meant ? suggest([meant]) : didYouMean(typed, [...names, "--version", "--llm-guide"]);
}

/** For a flag that a command lacks: the flags that take its name as their value, or else the nearest one. */
export function flagHint({ name: command, flags }: Command, typed: string): string {
  const takers = Object.keys(flags).filter((name) => offers(flags[name], typed));
  return suggest(takers.map((name) => `--${name} ${typed}`)) || didYouMean(typed, Object.keys(flags), "--") ||
    ` See ${PRODUCT} ${command} --help.`;
}

/** For a value that a command refuses: the commands whose flag of that name takes it. */
export function valueHint(flag: string, value: string): string {
  const takers = PUBLIC_COMMANDS.filter(({ flags }) => offers(flags[flag], value));
  return suggest(takers.map(({ name }) => `${name} --${flag} ${value}`));
}
