import process from "node:process";
import { PRODUCT } from "../../base/product.ts";
import { shellCommand } from "../../base/text.ts";
import { choice, readValue } from "../../base/values.ts";
import type { Command, Flags, Input } from "../command.ts";
import bash from "./bash.txt" with { type: "text" };
import fish from "./fish.txt" with { type: "text" };
import { completionTree, type Level, type Word } from "./tree.ts";
import zsh from "./zsh.txt" with { type: "text" };

type Tree = Map<string, Level>;

const PATH_OPTION = { file: "-f", directory: "-d", text: "" };

function quote(text: string): string {
  return shellCommand([text]);
}

/** The arms of a `case` that bash and zsh share: one for each level, and one for each flag that takes a value. */
function caseArms(tree: Tree, assignWords: (words: Word[]) => string): string {
  const arm = (typed: string, words: Word[], paths: string): string =>
    `    ${quote(typed)}) ${assignWords(words)} paths=${paths} ;;`;
  return [...tree].flatMap(([name, { words, takesFiles }]) => [
    arm(name, words, takesFiles ? PATH_OPTION.file : ""),
    ...words.flatMap(({ word, value }) => {
      if (value === undefined) return [];
      if (typeof value === "string") return arm(`${name} ${word}`, [], PATH_OPTION[value]);
      return arm(`${name} ${word}`, value.map((choice) => ({ word: choice, summary: "" })), "");
    }),
  ]).join("\n");
}

function fishValue({ value }: Word): string[] {
  if (value === undefined) return [];
  if (value === "file") return ["-r", "-F"];
  if (value === "text") return ["-x"];
  return ["-x", "-a", value === "directory" ? "(__fish_complete_directories)" : value.join(" ")];
}

function fishRules(tree: Tree): string {
  return [...tree].flatMap(([name, { words, takesFiles }]) => {
    const rules = words.map((one) => [
      ...one.word.startsWith("--") ? ["-l", one.word.slice(2), ...fishValue(one)] : ["-a", one.word],
      ...["-d", one.summary],
    ]);
    const condition = ["complete", "-c", PRODUCT, "-n", `__ultracode_for_codex_in ${name}`];
    return [...rules, ...takesFiles ? [["-F"]] : []].map((rule) => shellCommand([...condition, ...rule]));
  }).join("\n");
}

/** What makes each shell's script. */
const COMPLETION_SCRIPTS = {
  bash: (tree: Tree): string =>
    bash.replace("@CASES@", () => caseArms(tree, (words) => `words=${quote(words.map(({ word }) => word).join(" "))}`)),
  zsh: (tree: Tree): string => {
    const described = ({ word, summary }: Word): string => summary ? `${word}:${summary}` : word;
    return zsh.replace("@CASES@", () => caseArms(tree, (words) => `choices=(${shellCommand(words.map(described))})`));
  },
  fish: (tree: Tree): string =>
    fish.replace("@NAMES@", () => shellCommand([...tree.keys()].filter(Boolean))).replace(
      "@RULES@",
      () => fishRules(tree),
    ),
};

/** `completions`. */
export function completionsCommand({ operands: [shell] }: Input<Flags>, commands: Command[]): number {
  const script = COMPLETION_SCRIPTS[readValue(choice("bash", "zsh", "fish"), shell!, "The shell")];
  process.stdout.write(script(completionTree(commands)));
  return 0;
}
