import { mkdirSync } from "node:fs";
import { codexHome } from "../../base/homes.ts";
import { findCodex } from "../../codex/locate.ts";
import { installPlugin, type PluginRecord, pluginStatus, uninstallPlugin } from "../../host/plugin/manage.ts";
import { refuseInSandbox } from "../../jobs/sandbox.ts";
import type { Input } from "../command.ts";
import { printAs } from "../output.ts";
import type { PLUGIN_FLAGS } from "../table/host.ts";
import { refuseTogether } from "./shared/exclusive.ts";

function linesOf({ pluginId, state, installedVersion, hooks, nextSteps }: PluginRecord): string[] {
  return [
    `${pluginId}: ${state}${installedVersion ? ` (${installedVersion})` : ""}`,
    ...hooks.map(({ event, enabled, trustStatus }) => `hook ${event}: ${enabled ? trustStatus : "turned off"}`),
    ...nextSteps,
  ].map((line) => `[plugin] ${line}`);
}

/** `plugin` */
export async function main({ flags }: Input<typeof PLUGIN_FLAGS>): Promise<number> {
  refuseTogether(flags, "install", "uninstall");
  refuseInSandbox("Codex's own plugin commands cannot run");
  const codex = findCodex(flags.command);
  // Codex refuses a CODEX_HOME that does not exist.
  mkdirSync(codexHome(), { recursive: true });
  if (flags.install) await installPlugin(codex);
  if (flags.uninstall) await uninstallPlugin(codex);
  const record = await pluginStatus(codex, flags.install ? "install" : flags.uninstall ? "uninstall" : "status");
  printAs(flags, record, linesOf);
  return 0;
}
