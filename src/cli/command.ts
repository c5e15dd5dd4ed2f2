import type { ValueType } from "../base/values.ts";

/** One flag of a command. Without a `type` it takes no value. */
export interface Flag<T = unknown> {
  summary: string;
  type?: ValueType<T>;
  /** Each use adds to its list, where otherwise the last would win. */
  repeats?: boolean;
}

/** A command's flags by name, without the dashes. */
export type Flags = Record<string, Flag>;

/** What the user gave to a command. */
export interface Input<F extends Flags> {
  flags: { [Name in keyof F]?: F[Name] extends { type: ValueType<infer T> } ? T : true };
  operands: string[];
  /** What follows `--`, for a command that `takesArgv`. */
  argv: string[];
}

/** A row of the table that drives parsing, help and completions. */
export interface Command<F extends Flags = Flags> {
  /** One word, or two for a command in a group, such as `process start`. */
  name: string;
  aliases?: string[];
  summary: string;
  /** Each is `<required>`, `[optional]` or, last, `[several…]`. */
  operands: string[];
  takesArgv?: boolean;
  /** Started by this program itself, and left out of help and completions. */
  internal?: boolean;
  flags: F;
  /** Imports the handler, so that a command pays only for its own code. It returns the exit code. */
  load(): Promise<(input: Input<F>, publicCommands: Command[]) => number | Promise<number>>;
}

/** Checks a row against its handler. `usage` is its name and then its operands. */
export function command<F extends Flags>(
  usage: string,
  summary: string,
  row: Omit<Command<F>, "name" | "summary" | "operands">,
): Command {
  const [name, ...operands] = usage.split(/ (?=[<[])/);
  return { name, summary, operands, ...row } as unknown as Command;
}

/** What may stand in place of a command. */
export const PROGRAM_OPTIONS: [option: string, summary: string][] = [
  ["--help", "Print this list, or after a command, its flags"],
  ["--version", "Print the version"],
  ["--llm-guide", "Print the guide to running and writing workflows"],
];
