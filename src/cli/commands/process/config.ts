import { preferencesFile, updatePreferences } from "../../../relay/mod.ts";
import type { Input } from "../../command.ts";
import type { CONFIG_FLAGS } from "../../table/process.ts";
import { print } from "./print.ts";

function isOn(word: string | undefined): boolean | undefined {
  return word === undefined ? undefined : word === "true";
}

/** `process config` */
export async function processConfigCommand({ flags }: Input<typeof CONFIG_FLAGS>): Promise<number> {
  const preferences = await updatePreferences({
    completionMode: flags["completion-mode"],
    notifyUser: flags["notify-user"] === "default" ? null : isOn(flags["notify-user"]),
    cliLiveInjection: isOn(flags["cli-live-injection"]),
    foregroundCheck: isOn(flags["foreground-check"]),
  });
  return print(flags, { preferences, file: preferencesFile() }, ({ file }) => [
    `completion-mode: ${preferences.completionMode}`,
    `notify-user: ${preferences.notifyUser ?? "default"}`,
    `cli-live-injection: ${preferences.cliLiveInjection}`,
    `foreground-check: ${preferences.foregroundCheck}`,
    `file: ${file}`,
  ]);
}
