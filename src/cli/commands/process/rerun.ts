import { rerunProcessJob } from "../../../jobs/process/start.ts";
import type { Input } from "../../command.ts";
import type { RERUN_FLAGS } from "../../table/process.ts";
import { launchFromShell } from "../shared/launch.ts";
import { launchLines, print } from "./print.ts";

/** `process rerun` */
export async function main({ flags, operands: [id] }: Input<typeof RERUN_FLAGS>): Promise<number> {
  const launch = { ...launchFromShell(flags), returnsEarly: true };
  return print(flags, await rerunProcessJob(id!, launch, flags.force), launchLines);
}
