import { invalidInput } from "./errors.ts";

/** A kind of value that a flag or a setting takes. */
export interface ValueType<T> {
  /** How help shows it, such as `N` or `allow|deny`. */
  placeholder: string;
  /** Ends the sentence "It must be …". */
  expected: string;
  /** What a shell may complete. */
  completes?: readonly string[] | "file" | "directory";
  /** Undefined when `text` is not such a value. */
  parse(text: string): T | undefined;
}

/** Parses `text`, or throws an error in which `name` says where it came from, and which ends in `hint`. */
export function readValue<T>(type: ValueType<T>, text: string, name: string, hint = ""): T {
  const value = type.parse(text);
  if (value !== undefined) return value;
  if (!text.trim()) throw invalidInput(`${name} must not be empty. Give ${type.expected}.`);
  throw invalidInput(`${name} must be ${type.expected}; got ${JSON.stringify(text)}.${hint}`);
}

/** One of a few words, in any letter case. */
export function choice<const T extends string>(...words: T[]): ValueType<T> {
  return {
    placeholder: words.join("|"),
    expected: words.length === 1 ? words[0]! : `one of ${words.join(", ")}`,
    completes: words,
    parse: (text) => words.find((word) => word.toLowerCase() === text.toLowerCase()),
  };
}

/** The longest delay that a timer takes. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

/** A whole number. */
export function integer(min: number, max = MAX_DELAY_MS): ValueType<number> {
  return {
    placeholder: "N",
    expected: `a whole number from ${min} to ${max}`,
    parse: (text) => /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
  };
}

/** Any text that is not blank. */
export function text(placeholder: string, completes?: "file" | "directory"): ValueType<string> {
  const expected = completes ? "a path" : "some text";
  return { placeholder, expected, completes, parse: (value) => value.trim() ? value : undefined };
}

/** A host as Codex's proxy takes it, in lower case: a name with a dot, perhaps after `*.`, an IPv4 address or `localhost`. */
export const HOST_NAME = /^(localhost|(\*\.)?[a-z\d][a-z\d-]*(\.[a-z\d][a-z\d-]*)+)$/;

/** A model provider. */
export const PROVIDER_NAME = /^\w[\w.-]{0,99}$/;

/** Items separated by commas, sorted and without repeats. */
export function listOf(placeholder: string, expected: string, item: RegExp): ValueType<string[]> {
  return {
    placeholder: `${placeholder},…`,
    expected: `${expected}, separated by commas`,
    parse(value: string): string[] | undefined {
      const items = value.split(",").map((one) => one.trim()).filter(Boolean);
      return items.every((one) => item.test(one)) ? [...new Set(items)].sort() : undefined;
    },
  };
}

/** The path of a file. */
export const FILE: ValueType<string> = text("FILE", "file");

/** The path of a directory. */
export const DIRECTORY: ValueType<string> = text("DIR", "directory");

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** A length of time, such as `90s` or `1.5h`, in milliseconds. A bare number needs a `bareUnit`. */
export function duration(
  expected: string,
  { minMs = 0, maxMs = Number.MAX_SAFE_INTEGER, bareUnit }: { minMs?: number; maxMs?: number; bareUnit?: "s" | "ms" } =
    {},
): ValueType<number> {
  return {
    placeholder: "DURATION",
    expected,
    parse(text: string): number | undefined {
      const [, amount, unit = bareUnit] = /^(\d*\.?\d+)(ms|[smhdw])?$/.exec(text.toLowerCase()) ?? [];
      const ms = Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
      return ms >= minMs && ms <= maxMs ? ms : undefined;
    },
  };
}
