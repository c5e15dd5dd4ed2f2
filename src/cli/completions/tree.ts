import { type Command, PROGRAM_OPTIONS } from "../command.ts";

/** Something that may be typed next, with what it does. */
export interface Word {
  word: string;
  summary: string;
  /** For a flag that takes a value: the words that it may be, a kind of path, or any text. */
  value?: readonly string[] | "file" | "directory" | "text";
}

/** What may follow the words of a command, of a group, or (for "") of the program's name. */
export interface Level {
  words: Word[];
  /** An operand may be a path. */
  takesFiles: boolean;
}

function levelOf({ flags, operands = [], takesArgv = false }: Command): Level {
  const choices = operands.flatMap((operand) => operand.includes("|") ? operand.slice(1, -1).split("|") : []);
  const words = Object.entries(flags).map(([name, { summary, type }]): Word => ({
    word: `--${name}`,
    summary,
    value: type && (type.completes ?? "text"),
  }));
  return {
    words: [...choices.map((word) => ({ word, summary: "" })), ...words, { word: "--help", summary: "List the flags" }],
    takesFiles: takesArgv || operands.some((operand) => operand.includes("file")),
  };
}

/** The flag table as every shell needs it: by the words typed so far. */
export function completionTree(commands: Command[]): Map<string, Level> {
  const options = PROGRAM_OPTIONS.map(([word, summary]) => ({ word, summary }));
  const tree = new Map<string, Level>([["", { words: options, takesFiles: false }]]);
  for (const command of commands) {
    for (const name of [command.name, ...command.aliases ?? []]) {
      const [, group = "", word = name] = /^(\S+) (.+)$/.exec(name) ?? [];
      if (!tree.has(group)) {
        tree.get("")!.words.push({ word: group, summary: `The ${group} commands` });
        tree.set(group, { words: [], takesFiles: false });
      }
      tree.get(group)!.words.push({ word, summary: command.summary });
      tree.set(name, levelOf(command));
    }
  }
  return tree;
}
