import { startProcessJob } from "../../../jobs/process/start.ts";
import type { Input } from "../../command.ts";
import type { START_FLAGS } from "../../table/process.ts";
import { refuseTogether } from "../shared/exclusive.ts";
import { launchFromShell } from "../shared/launch.ts";
import { launchLines, print } from "./print.ts";

/** `process start` */
export async function main({ flags, argv }: Input<typeof START_FLAGS>): Promise<number> {
  refuseTogether(flags, "shell", "posix-sh");
  const { name, cwd, critical, timeout: timeoutMs } = flags;
  const execution = flags.shell ? "bash" : flags["posix-sh"] ? "posix-sh" : "argv";
  const launch = { ...launchFromShell(flags), returnsEarly: true };
  const record = await startProcessJob({ argv, execution, name, cwd, critical, timeoutMs }, launch);
  return print(flags, record, launchLines);
}
