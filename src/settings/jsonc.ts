import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { invalidInput } from "../base/errors.ts";

/** Parses JSON that may hold comments and trailing commas. A text with no value gives undefined. */
export function parseJsonWithComments(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value;
  const before = text.slice(0, errors[0].offset).split("\n");
  const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw invalidInput(`${file}:${before.length}:${before.at(-1)!.length + 1}: not valid JSON: ${problem}.`);
}
