import process from "node:process";
import { invalidInput } from "../../../base/errors.ts";
import type { JobChoice } from "../../../jobs/process/find.ts";
import type { Cursor } from "../../../jobs/process/log-reader.ts";
import type { ReadOptions } from "../../../jobs/process/output.ts";
import { callerOf } from "../../../relay/register.ts";
import type { Input } from "../../command.ts";
import type { CURSOR_FLAGS } from "../../table/process.ts";

/** The job that the operand names, or else the newest of the calling thread. */
export function choiceOf([id]: string[]): JobChoice {
  return { id, caller: callerOf(process.env) };
}

/** The cursor in the flags `--<prefix>since-byte` and `--<prefix>since-generation`. */
export function cursorOf(
  prefix: string,
  offset: number | undefined,
  generation: string | undefined,
): Cursor | undefined {
  if (offset !== undefined) return { offset, generation };
  if (generation !== undefined) throw invalidInput(`--${prefix}since-generation needs --${prefix}since-byte.`);
  return undefined;
}

/** The cursors that the flags give. Undefined when they give none. */
export function cursorsOf(flags: Input<typeof CURSOR_FLAGS>["flags"]): ReadOptions["cursors"] {
  const stdout = cursorOf("stdout-", flags["stdout-since-byte"], flags["stdout-since-generation"]);
  const stderr = cursorOf("stderr-", flags["stderr-since-byte"], flags["stderr-since-generation"]);
  return stdout || stderr ? { stdout, stderr } : undefined;
}
