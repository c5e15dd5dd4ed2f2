import { basename } from "node:path";
import { forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";

/** One command of a shell script, without wrappers such as `env`. */
export interface SimpleCommand {
  /** The program's name, without its directory. */
  program: string;
  args: string[];
  isBackground: boolean;
  /** It is in a `while` or `until` loop that does not just read its input. */
  isRepeated: boolean;
  /** Its output is redirected into a file. */
  writesFile: boolean;
}

type Context = Pick<SimpleCommand, "isBackground" | "isRepeated" | "writesFile">;

/** The parser takes quadratic time on some scripts, and a hook holds up the turn. */
const MAX_SCRIPT_LENGTH = 64 * 1024;
const MAX_WRAPPERS = 16;

const SHELLS = ["sh", "bash", "zsh", "dash"];

/** Programs that run the rest of their line, each with its flags that take a value. */
const WRAPPERS = new Map([
  ["env", ["-u", "-C"]],
  ["command", []],
  ["exec", []],
  ["nohup", []],
  ["setsid", []],
  ["time", ["-f", "-o"]],
  ["nice", ["-n"]],
  ["timeout", ["-k", "-s"]],
  ["sudo", ["-u", "-g"]],
  ["xargs", ["-n", "-I", "-P", "-L", "-d"]],
  ["npx", ["-p", "--package"]],
  ["bunx", ["-p", "--package"]],
]);

function unwrap([name = "", ...args]: string[], depth = 0): string[] {
  const valueFlags = depth < MAX_WRAPPERS && WRAPPERS.get(basename(name));
  if (!valueFlags || (name === "command" && /^-[vV]$/.test(args[0] ?? ""))) return [name, ...args];
  const start = args.findIndex((arg, index) =>
    !/^(-|\w+=|[\d.]+[smhd]?$)/.test(arg) && !valueFlags.includes(args[index - 1] ?? "")
  );
  return start === -1 ? [name, ...args] : unwrap(args.slice(start), depth + 1);
}

/** The words of a node, if it is a command. */
export function wordsOf(node: SyntaxNode): string[] | undefined {
  if (node.type !== "Command" || !node.name) return undefined;
  return [node.name, ...node.args].map((word) => word.type === "Word" ? word.value : word.text);
}

/** The words of a line that is one command. */
export function wordsOfLine(line: string): string[] {
  const command = line.length <= MAX_SCRIPT_LENGTH && parse(line).commands[0]?.command;
  return command && wordsOf(command) || [];
}

/** The parsed script that a command runs, if it is a shell with `-c`. */
export function scriptGivenTo(name: string, args: string[]): SyntaxNode | undefined {
  const flag = SHELLS.includes(basename(name)) ? args.findIndex((arg) => /^-[a-z]*c$/.test(arg)) : -1;
  return flag === -1 ? undefined : parse(args[flag + 1] ?? "");
}

function writesFile(redirect: Redirection): boolean {
  return redirect.type === "Redirect" && redirect.operator.includes(">") &&
    !/^(\d|-|\/dev\/\w+)$/.test(redirect.target?.value ?? "");
}

function collect(node: SyntaxNode, context: Context, found: SimpleCommand[]): void {
  if (node.type === "Script" && node.errors?.length) throw new SyntaxError(node.errors[0]!.message);
  if (node.type === "Statement" && node.background) context = { ...context, isBackground: true };
  if ((node.type === "Command" || node.type === "Redirected") && node.redirects.some(writesFile)) {
    context = { ...context, writesFile: true };
    if (node.type === "Command" && !node.name) found.push({ program: ":", args: [], ...context });
  }
  if (node.type === "While") {
    const clause = commandsOf(node.clause, context);
    const isRepeated = context.isRepeated || !clause.some(({ program }) => program === "read");
    for (const command of clause) found.push({ ...command, isRepeated: isRepeated || command.isRepeated });
    return forEachChild(
      node,
      (child) => void (child === node.clause || collect(child, { ...context, isRepeated }, found)),
    );
  }
  const words = wordsOf(node);
  if (words) {
    const [name = "", ...args] = unwrap(words);
    const script = scriptGivenTo(name, args);
    if (script) collect(script, context, found);
    else found.push({ program: basename(name), args, ...context });
  }
  forEachChild(node, (child) => collect(child, context, found));
}

function commandsOf(node: SyntaxNode, context: Context): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  collect(node, context, found);
  return found;
}

/** Every command in a script, with those in substitutions and in `sh -c`. Undefined when it cannot be parsed. */
export function simpleCommands(script: string): SimpleCommand[] | undefined {
  if (script.length > MAX_SCRIPT_LENGTH) return undefined;
  try {
    return commandsOf(parse(script), { isBackground: false, isRepeated: false, writesFile: false });
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}
