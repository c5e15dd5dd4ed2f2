import { invalidInput } from "../base/errors.ts";
import { isObject, type Json, parseJson } from "../base/json.ts";
import { didYouMean } from "../base/names.ts";
import { preview } from "../base/text.ts";

/** What one key of a built-in's args takes. */
export interface ArgumentRule {
  /** Ends the sentence "It must be …". */
  expected: string;
  accepts(value: Json): boolean;
  isRequired?: boolean;
}

/** Text with something in it. */
export const TEXT_ARGUMENT: ArgumentRule = {
  expected: "a string that is not blank",
  accepts: (value) => typeof value === "string" && value.trim() !== "",
};

/** A list of such texts. */
export const TEXTS: ArgumentRule = {
  expected: "an array of strings that are not blank",
  accepts: (value) => Array.isArray(value) && value.every(TEXT_ARGUMENT.accepts),
};

/** One of these words, in any letter case. */
export function oneOf(words: string[]): ArgumentRule {
  return {
    expected: words.map((word) => `"${word}"`).join(" or "),
    accepts: (value) => typeof value === "string" && words.includes(value.toLowerCase()),
  };
}

/** A whole number from 1 to `max`. */
export function countUpTo(max: number): ArgumentRule {
  return {
    expected: `a whole number from 1 to ${max}`,
    accepts: (value) => typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= max,
  };
}

/** One text, or a list of 1 to `max`. */
export function textOrTexts(max: number): ArgumentRule {
  return {
    expected: `${TEXT_ARGUMENT.expected}, or an array of 1 to ${max} such strings`,
    accepts: (value) =>
      Array.isArray(value)
        ? TEXTS.accepts(value) && countUpTo(max).accepts(value.length)
        : TEXT_ARGUMENT.accepts(value),
  };
}

/** Throws, naming the value, the cause and the remedy, unless `args` suits the built-in called `name`. */
export function checkArguments(name: string, rules: Record<string, ArgumentRule>, args: Json = {}): void {
  const keys = Object.keys(rules);
  const shown = (value: Json): string => preview(JSON.stringify(value), 80);
  if (!isObject(args)) {
    throw invalidInput(`The args of ${name} must be an object (${keys.join(", ")}); got ${shown(args)}.`);
  }
  for (const [key, value] of Object.entries(args)) {
    if (!Object.hasOwn(rules, key)) {
      throw invalidInput(`${name} has no argument ${shown(key)}.${didYouMean(key, keys)} It takes ${keys.join(", ")}.`);
    }
    const { accepts, expected, isRequired } = rules[key]!;
    const remedy = isRequired ? "" : " Correct it, or leave it out for the default.";
    if (!accepts(value)) {
      throw invalidInput(`The argument ${key} of ${name} must be ${expected}; got ${shown(value)}.${remedy}`);
    }
  }
  const missing = keys.find((key) => rules[key]!.isRequired && !Object.hasOwn(args, key));
  if (missing) throw invalidInput(`${name} needs the argument ${missing}: ${rules[missing]!.expected}.`);
}

/** JSON, unless reading it so would lose something, as of the version `1.10`, or `rule` takes only the text. */
function valueOf(text: string, rule: ArgumentRule | undefined): Json {
  const parsed = parseJson(text);
  if (parsed === undefined || (typeof parsed === "number" && String(parsed) !== text)) return text;
  return rule && !rule.accepts(parsed) && rule.accepts(text) ? text : parsed;
}

/** `args` with the fields of `--arg` set. `rules` are those of a built-in. */
export function withFields(
  args: Json | undefined,
  fields: [string, string][],
  rules: Record<string, ArgumentRule> = {},
): Json | undefined {
  if (!fields.length) return args;
  if (args !== undefined && !isObject(args)) {
    throw invalidInput(`--arg sets a field, but the args are not an object: ${preview(JSON.stringify(args), 80)}`);
  }
  const ruleFor = (name: string): ArgumentRule | undefined => Object.hasOwn(rules, name) ? rules[name] : undefined;
  return { ...args, ...Object.fromEntries(fields.map(([name, text]) => [name, valueOf(text, ruleFor(name))])) };
}
