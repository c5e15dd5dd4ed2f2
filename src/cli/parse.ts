import { parseArgs } from "node:util";
import { invalidInput } from "../base/errors.ts";
import { PRODUCT } from "../base/product.ts";
import { readValue } from "../base/values.ts";
import type { Command, Flags, Input } from "./command.ts";
import { flagHint, valueHint } from "./help.ts";

interface FlagToken {
  name: string;
  rawName: string;
  value: string | undefined;
  inlineValue: boolean | undefined;
}

function flagValue(command: Command, { name, rawName, value, inlineValue }: FlagToken): unknown {
  if (!Object.hasOwn(command.flags, name)) {
    throw invalidInput(`${command.name} has no flag ${rawName}.${flagHint(command, name)}`);
  }
  const { type } = command.flags[name]!;
  if (!type) {
    if (value !== undefined) throw invalidInput(`${rawName} takes no value.`);
    return true;
  }
  if (value === undefined || (!inlineValue && /^--[a-z]/.test(value))) {
    throw invalidInput(`${rawName} needs a value: ${rawName} ${type.placeholder}.`);
  }
  return readValue(type, value, rawName, valueHint(name, value));
}

function checkOperands({ name, operands: expected, takesArgv }: Command, operands: string[]): void {
  const missing = expected.filter((operand) => operand.startsWith("<"))[operands.length];
  if (missing) throw invalidInput(`${name} needs ${missing}. See ${PRODUCT} ${name} --help.`);
  if (operands.length <= expected.length || expected.at(-1)?.endsWith("…]")) return;
  const takes = takesArgv ? "its command after --" : expected.join(" ") || "only flags";
  throw invalidInput(`${name} does not expect ${JSON.stringify(operands[expected.length])}; it takes ${takes}.`);
}

/** Reads the words after a command's name. Gives "help" when they ask for it, whatever else they hold. */
export function parseInput(command: Command, args: string[]): Input<Flags> | "help" {
  const options = Object.fromEntries(
    Object.entries(command.flags).map(([name, { type }]) => [name, { type: type ? "string" : "boolean" } as const]),
  );
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  if (tokens.some((token) => token.kind === "option" && ["--help", "-h"].includes(token.rawName))) return "help";

  const flags: Record<string, unknown> = {};
  const operands: string[] = [];
  const argv: string[] = [];
  let words = operands;
  for (const token of tokens) {
    if (token.kind === "option") {
      const [value, earlier] = [flagValue(command, token), flags[token.name]];
      flags[token.name] = earlier && command.flags[token.name]!.repeats ? [earlier, value].flat() : value;
    } else if (token.kind === "positional") words.push(token.value);
    else if (command.takesArgv) words = argv;
  }
  checkOperands(command, operands);
  return { flags: flags as Input<Flags>["flags"], operands, argv };
}
