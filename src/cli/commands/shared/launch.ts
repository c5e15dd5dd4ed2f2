import process from "node:process";
import type { Launch } from "../../../jobs/worker.ts";
import { callerOf } from "../../../relay/register.ts";
import type { Input } from "../../command.ts";
import type { LAUNCH_FLAGS } from "../../table/launch.ts";
import { refuseTogether } from "./exclusive.ts";

/** The launch flags as the user gave them. */
export type GivenLaunchFlags = Input<typeof LAUNCH_FLAGS>["flags"];

/** A launch by whoever runs this command. */
export function launchFromShell(flags: GivenLaunchFlags): Launch {
  refuseTogether(flags, "notify-user", "no-notify-user");
  const notifyUser = flags["no-notify-user"] ? false : flags["notify-user"];
  return {
    env: { ...process.env },
    caller: callerOf(process.env),
    flags: { goalMode: flags["goal-mode"], noNotify: flags["no-notify"], notifyUser },
  };
}
