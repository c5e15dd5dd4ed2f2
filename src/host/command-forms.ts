import { forEachChild, type SyntaxNode } from "unbash";
import { invalidInput } from "../base/errors.ts";
import { scriptGivenTo, simpleCommands, wordsOf } from "../base/shell.ts";
import { shellCommand } from "../base/text.ts";

/** Each command in a syntax tree as it is written, with its wrappers and its program's directory. */
function written(node: SyntaxNode, found: string[][] = []): string[][] {
  const words = wordsOf(node);
  if (words) found.push(words);
  forEachChild(node, (child) => void written(child, found));
  return found;
}

/** `argv` and the commands in any script that it gives to a shell, as written. A rule may name `sudo` or a path. */
function withScripts(argv: string[]): string[][] {
  const script = scriptGivenTo(argv[0]!, argv.slice(1));
  return [argv, ...script ? written(script).flatMap(withScripts) : []];
}

/** Every form in which a rule could know a command that `argv` runs. */
export function commandForms(argv: string[]): string[][] {
  const unwrapped = simpleCommands(shellCommand(argv));
  if (!unwrapped) throw invalidInput("The shell line has a syntax error, so the user's rules cannot be checked.");
  return [...withScripts(argv), ...unwrapped.map(({ program, args }) => [program, ...args])];
}
