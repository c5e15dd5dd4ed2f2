import { invalidInput } from "../../../base/errors.ts";

/** Refuses more than one of these flags. */
export function refuseTogether<Flags extends object>(flags: Flags, ...names: (keyof Flags & string)[]): void {
  const given = names.filter((name) => flags[name] !== undefined);
  if (given.length > 1) throw invalidInput(`--${given[0]} and --${given[1]} exclude each other.`);
}
