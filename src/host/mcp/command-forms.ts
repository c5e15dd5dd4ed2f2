import { forEachChild, parse, type SyntaxNode } from "unbash";
import { invalidInput } from "../../base/errors.ts";
import { shellCommand } from "../../base/text.ts";
import { simpleCommands } from "../hooks/shell/commands.ts";

/** Each command in a syntax tree as it is written, with its wrappers and its program's directory. */
function written(node: SyntaxNode, found: string[][] = []): string[][] {
  if (node.type === "Command" && node.name) {
    found.push([node.name, ...node.args].map((word) => word.type === "Word" ? word.value : word.text));
  }
  forEachChild(node, (child) => void written(child, found));
  return found;
}

/** `argv` and the commands in any script that it gives to a shell, as written. A rule may name `sudo` or a path. */
function withScripts(argv: string[]): string[][] {
  const flag = /(^|\/)(ba|z|da)?sh$/.test(argv[0]!) ? argv.findIndex((word) => /^-[a-z]*c$/.test(word)) : -1;
  return [argv, ...flag === -1 ? [] : written(parse(argv[flag + 1] ?? "")).flatMap(withScripts)];
}

/** Every form in which a rule could know a command that `argv` runs. */
export function shellCommands(argv: string[]): string[][] {
  const unwrapped = simpleCommands(shellCommand(argv));
  if (!unwrapped) throw invalidInput("The shell line has a syntax error, so the user's rules cannot be checked.");
  return [...withScripts(argv), ...unwrapped.map(({ program, args }) => [program, ...args])];
}
