import process from "node:process";
import { invalidInput } from "../../base/errors.ts";
import type { Launcher } from "../../jobs/worker.ts";
import { callerOf } from "../../relay/register.ts";
import type { Input } from "../command.ts";
import type { LAUNCH_FLAGS } from "../table/shared.ts";

/** Refuses more than one of these flags. */
export function refuseTogether<Flags extends object>(flags: Flags, ...names: (keyof Flags & string)[]): void {
  const given = names.filter((name) => flags[name] !== undefined);
  if (given.length > 1) throw invalidInput(`--${given[0]} and --${given[1]} exclude each other.`);
}

/** The launch flags as the user gave them. */
export type GivenLaunchFlags = Input<typeof LAUNCH_FLAGS>["flags"];

/** A launch by whoever runs this command. */
export function shellLauncher(flags: GivenLaunchFlags): Launcher {
  refuseTogether(flags, "notify-user", "no-notify-user");
  const notifyUser = flags["no-notify-user"] ? false : flags["notify-user"];
  return {
    env: { ...process.env },
    caller: callerOf(process.env),
    flags: { goalMode: flags["goal-mode"], noNotify: flags["no-notify"], notifyUser },
  };
}
