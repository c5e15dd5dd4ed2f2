import { didYouMean } from "../base/names.ts";
import { PRODUCT } from "../base/product.ts";
import { type Command, type Flag, PROGRAM_OPTIONS } from "./command.ts";
import { COMMAND_GROUPS, PUBLIC_COMMANDS } from "./table/mod.ts";

const WIDEST_TERM = 34;

function table(rows: [term: string, meaning: string][]): string {
  const width = Math.min(WIDEST_TERM, Math.max(...rows.map(([term]) => term.length)));
  return rows.map(([term, meaning]) =>
    `  ${term.length > width ? `${term}\n  ${" ".repeat(width)}` : term.padEnd(width)}  ${meaning}\n`
  ).join("");
}

/** How a command is called, without the program's name. */
export function synopsis({ name, operands = [], flags, takesArgv }: Command): string {
  return [name, ...operands, Object.keys(flags).length ? "[flags]" : "", takesArgv ? "-- <command>…" : ""]
    .filter(Boolean).join(" ");
}

const EXAMPLES = [
  "review --base main",
  `goal "Make the parser accept CRLF" --check "npm test" --allow write`,
  `task "Why is the build slow?"`,
];

/** The list of these commands, by task. The list of all opens with examples. */
export function overviewHelp(commands: Command[]): string {
  const termOf = ({ name, aliases = [] }: Command): string => [name, ...aliases].join(", ");
  const width = Math.max(...commands.map((command) => termOf(command).length));
  const groups = Object.entries(COMMAND_GROUPS).flatMap(([title, group]) => {
    const shown = group.filter((command) => commands.includes(command));
    return shown.length ? `${title}:\n${table(shown.map((one) => [termOf(one).padEnd(width), one.summary]))}` : [];
  });
  const examples = commands === PUBLIC_COMMANDS
    ? [`Examples:\n${EXAMPLES.map((line) => `  ${PRODUCT} ${line}\n`).join("")}`]
    : [];
  return [`Usage: ${PRODUCT} <command> [flags]\n`, ...examples, ...groups, `Options:\n${table(PROGRAM_OPTIONS)}`].join(
    "\n",
  );
}

/** The flags of one command. */
export function commandHelp(command: Command): string {
  const rows = Object.entries(command.flags).map(([name, { type, summary }]): [string, string] => [
    type ? `--${name} ${type.placeholder}` : `--${name}`,
    summary,
  ]);
  return `Usage: ${PRODUCT} ${synopsis(command)}\n\n${command.summary}.\n${rows.length ? `\n${table(rows)}` : ""}`;
}

/** What people type for a command that is spelled quite differently here. */
const MEANT = new Map([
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
