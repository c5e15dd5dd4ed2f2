import process from "node:process";
import { hasCode, invalidInput, UserError } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import type { Command } from "./command.ts";
import { commandHelp, commandHint, overviewHelp } from "./help.ts";
import { printError } from "./output.ts";
import { parseInput } from "./parse.ts";
import { COMMANDS, PUBLIC_COMMANDS } from "./table/mod.ts";

const HELP_WORDS = ["--help", "-h", "help"];

function named(name: string): Command | undefined {
  return COMMANDS.find((command) => command.name === name || command.aliases?.includes(name));
}

function print(text: string): number {
  process.stdout.write(text);
  return 0;
}

/** Answers words that name no command: with a list of commands, or with the nearest name. */
function answerUnknown([first, second]: string[]): number {
  const group = PUBLIC_COMMANDS.filter(({ name }) => name.startsWith(`${first} `));
  const word = group.length ? second : first;
  if (word === undefined || HELP_WORDS.includes(word)) return print(overviewHelp(group[0] ? group : PUBLIC_COMMANDS));
  const typed = group.length ? `${first} ${second}` : word;
  throw invalidInput(`Unknown command ${JSON.stringify(typed)}.${commandHint(typed)} See ${PRODUCT} --help.`);
}

async function dispatch(argv: string[]): Promise<number> {
  if (argv[0] === "--llm-guide") return print((await import("./guide.ts")).GUIDE);
  if (argv[0] === "help" && argv.length > 1) return dispatch([...argv.slice(1), "--help"]);
  const command = named(argv.slice(0, 2).join(" ")) ?? named(argv[0] ?? "");
  if (!command) return answerUnknown(argv);
  const input = parseInput(command, argv.slice(command.name.split(" ").length));
  return input === "help" ? print(commandHelp(command)) : (await command.load())(input, PUBLIC_COMMANDS);
}

/** Runs the command line and returns the exit code. */
export async function main(argv: string[]): Promise<number> {
  for (const stream of [process.stdout, process.stderr]) {
    // A reader that leaves, as `head` does, or a closed terminal, must not crash a run that is spending.
    stream.on("error", (error) => {
      if (!hasCode(error, "EPIPE", "EIO")) process.exitCode = 1;
    });
  }
  try {
    return await dispatch(argv);
  } catch (thrown) {
    const error = (await import("../base/codex-sandbox.ts")).explainedInSandbox(thrown);
    const isExpected = error instanceof UserError || (error instanceof Error && "syscall" in error);
    printError(isExpected ? error.message : `${PRODUCT} hit a bug of its own.\n${(error as Error).stack ?? error}`);
    return 1;
  }
}
