import { PRODUCT } from "../base/product.ts";
import type { Command } from "./command.ts";

const WIDEST_TERM = 34;

/** What may stand in place of a command. */
export const PROGRAM_OPTIONS: [option: string, summary: string][] = [
  ["--help", "Print this list, or after a command, its flags"],
  ["--version", "Print the version"],
  ["--llm-guide", "Print the guide to running and writing workflows"],
];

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

/** The list of these commands. */
export function overviewHelp(commands: Command[]): string {
  const rows = commands.map(({ name, aliases = [], summary }): [string, string] => [
    [name, ...aliases].join(", "),
    summary,
  ]);
  return `Usage: ${PRODUCT} <command> [flags]\n\nCommands:\n${table(rows)}\nOptions:\n${table(PROGRAM_OPTIONS)}`;
}

/** The flags of one command. */
export function commandHelp(command: Command): string {
  const rows = Object.entries(command.flags).map(([name, { type, summary }]): [string, string] => [
    type ? `--${name} ${type.placeholder}` : `--${name}`,
    summary,
  ]);
  return `Usage: ${PRODUCT} ${synopsis(command)}\n\n${command.summary}.\n${rows.length ? `\n${table(rows)}` : ""}`;
}
