import { listed } from "../../../base/text.ts";
import { cancelProcessJob } from "../../../jobs/process/cancel.ts";
import { rerunProcessJob, startProcessJob } from "../../../jobs/process/start.ts";
import { preferencesFile, updatePreferences } from "../../../relay/mod.ts";
import type { Input } from "../../command.ts";
import type { CANCEL_FLAGS, CONFIG_FLAGS, RERUN_FLAGS, START_FLAGS } from "../../table/process.ts";
import { refuseTogether, shellLauncher } from "../launcher.ts";
import { launchLines, print, stateLines } from "./shared.ts";

/** `process start` */
export async function processStartCommand({ flags, argv }: Input<typeof START_FLAGS>): Promise<number> {
  refuseTogether(flags, "shell", "posix-sh");
  const { name, cwd, critical, timeout: timeoutMs } = flags;
  const execution = flags.shell ? "bash" : flags["posix-sh"] ? "posix-sh" : "argv";
  const launch = { ...shellLauncher(flags), returnsEarly: true };
  const record = await startProcessJob({ argv, execution, name, cwd, critical, timeoutMs }, launch);
  return print(flags, record, launchLines);
}

/** `process rerun` */
export async function processRerunCommand({ flags, operands: [id] }: Input<typeof RERUN_FLAGS>): Promise<number> {
  const launch = { ...shellLauncher(flags), returnsEarly: true };
  return print(flags, await rerunProcessJob(id!, launch, flags.force), launchLines);
}

/** `process cancel` */
export async function processCancelCommand({ flags, operands: [id] }: Input<typeof CANCEL_FLAGS>): Promise<number> {
  const record = await cancelProcessJob(id!, flags.force);
  const { status, stoppedPids } = record.cancellation;
  const stopped = stoppedPids ? ` What it had left running was stopped: ${listed(stoppedPids.map(String))}.` : "";
  const note = status === "already_ended" ? [`It had ended already.${stopped}`] : [];
  print(flags, record, ({ job }) => [...stateLines(job), ...note]);
  return status === "cancel_failed" ? 1 : 0;
}

function worksIn(word: string | undefined): boolean | undefined {
  return word === undefined ? undefined : word === "true";
}

/** `process config` */
export async function processConfigCommand({ flags }: Input<typeof CONFIG_FLAGS>): Promise<number> {
  const preferences = await updatePreferences({
    completionMode: flags["completion-mode"],
    notifyUser: flags["notify-user"] === "default" ? null : worksIn(flags["notify-user"]),
    cliLiveInjection: worksIn(flags["cli-live-injection"]),
    foregroundCheck: worksIn(flags["foreground-check"]),
  });
  return print(flags, { preferences, file: preferencesFile() }, ({ file }) => [
    `completion-mode: ${preferences.completionMode}`,
    `notify-user: ${preferences.notifyUser ?? "default"}`,
    `cli-live-injection: ${preferences.cliLiveInjection}`,
    `foreground-check: ${preferences.foregroundCheck}`,
    `file: ${file}`,
  ]);
}
