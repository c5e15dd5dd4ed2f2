import { basename } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";

/** One command of a shell script, without wrappers such as `env`. */
export interface SimpleCommand {
  /** The program's name, without its directory. */
  program: string;
  args: string[];
  isBackground: boolean;
  /** It is in a `while` or `until` loop that does not just read its input. */
  isRepeated: boolean;
}

type Context = Pick<SimpleCommand, "isBackground" | "isRepeated">;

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

function unwrap([name = "", ...args]: string[]): string[] {
  const valueFlags = WRAPPERS.get(basename(name));
  if (!valueFlags || (name === "command" && /^-[vV]$/.test(args[0] ?? ""))) return [name, ...args];
  const start = args.findIndex((arg, index) =>
    !/^(-|\w+=|[\d.]+[smhd]?$)/.test(arg) && !valueFlags.includes(args[index - 1] ?? "")
  );
  return start === -1 ? [name, ...args] : unwrap(args.slice(start));
}

function collect(node: SyntaxNode, context: Context, found: SimpleCommand[]): void {
  if (node.type === "Script" && node.errors?.length) throw new SyntaxError(node.errors[0]!.message);
  if (node.type === "Statement" && node.background) context = { ...context, isBackground: true };
  if (node.type === "While" && !commandsOf(node.clause, context).some(({ program }) => program === "read")) {
    context = { ...context, isRepeated: true };
  }
  if (node.type === "Command" && node.name) {
    const words = [node.name, ...node.args].map((word) => word.type === "Word" ? word.value : word.text);
    const [name = "", ...args] = unwrap(words);
    const program = basename(name);
    const scriptFlag = SHELLS.includes(program) ? args.findIndex((arg) => /^-[a-z]*c$/.test(arg)) : -1;
    if (scriptFlag === -1) found.push({ program, args, ...context });
    else collect(parse(args[scriptFlag + 1] ?? ""), context, found);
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
  try {
    return commandsOf(parse(script), { isBackground: false, isRepeated: false });
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
