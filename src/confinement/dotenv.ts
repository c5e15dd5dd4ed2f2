// Tools such as Vite stop at a `.env` that they cannot read, so one that plainly holds no secret is not hidden.
import { parseEnv } from "node:util";
import { readUserFile } from "../base/files.ts";
import { looksSecret } from "./variables.ts";

const MAX_BYTES = 64 * 1024;
const MAX_WORD_LENGTH = 15;

const DOTENV_NAME = /(^|[\\/])(\.env([.-][^\\/]*)?|[^\\/]+\.env|\.dev\.vars)$/i;
const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_][\w.-]*)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'#]*))(?:\s+#(.*))?$/;
const PLAIN_URL = /^[a-z][a-z\d+.-]*:\/\/[\w.[\]:-]*((?:\/[\w.~-]*)*)$/i;

function isWord(text: string): boolean {
  return text.length <= MAX_WORD_LENGTH && /^[\w.+:/-]*$/.test(text);
}

/** A long part of a path may be the secret of a webhook. */
function isPlain(value: string): boolean {
  return PLAIN_URL.exec(value)?.[1]?.split("/").every(isWord) ?? isWord(value);
}

/** People keep old secrets in comments. */
function isPlainComment(comment: string): boolean {
  const isPlainWord = (word: string): boolean =>
    word.length <= MAX_WORD_LENGTH || /^(\W+|[A-Z]?[a-z]+\W?)$/.test(word) || isPlain(word);
  const namesSecret = [...comment.matchAll(/([\w.-]+)\s*[:=]\s*\S/g)].some(([, name]) => looksSecret(name!, comment));
  return !namesSecret && comment.split(/[\s=]+/).every(isPlainWord);
}

function isHarmlessLine(line: string): boolean {
  if (!line || line.startsWith("#")) return isPlainComment(line);
  const [, name, double, single, bare, comment = ""] = ASSIGNMENT.exec(line) ?? [];
  const value = double ?? single ?? bare;
  return value !== undefined && isPlainComment(comment) && (!value || (!looksSecret(name!, value) && isPlain(value)));
}

/** Whether a file of this name holds variables. */
export function isDotenv(path: string): boolean {
  return DOTENV_NAME.test(path);
}

/** The text of a `.env` with every value blanked that is not plainly harmless; undefined if it is no such file. */
export function blankedDotenv(path: string): string | undefined {
  try {
    const variables = isDotenv(path) && Object.entries(parseEnv(readUserFile(path, "file", MAX_BYTES)));
    // The last line of an unquoted key ends in `=`, and would pass for a name.
    const isName = (name: string): boolean =>
      /^[A-Za-z_][\w.-]*$/.test(name) && (isWord(name) || /^[A-Z\d_]+$|^[a-z\d_.]+$/.test(name));
    const lineOf = ([name, value]: [string, unknown]): string => [`${name}=${value}`, `${name}=`].find(isHarmlessLine)!;
    return variables
      ? variables.filter(([name]) => isName(name)).map((variable) => `${lineOf(variable)}\n`).join("")
      : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the file is a `.env` whose every line is understood and harmless. */
export function isHarmlessDotenv(path: string): boolean {
  try {
    return isDotenv(path) &&
      readUserFile(path, "file", MAX_BYTES).split(/\r\n?|\n/).every((line) => isHarmlessLine(line.trim()));
  } catch {
    return false;
  }
}
