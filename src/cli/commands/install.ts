import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { refuseInSandbox } from "../../base/codex-sandbox.ts";
import { UserError } from "../../base/errors.ts";
import { codexHome } from "../../base/homes.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { inert } from "../../base/text.ts";
import { findCodex } from "../../codex/locate.ts";
import { staleReminders } from "../../host/plugin/layout.ts";
import { installPlugin, type PluginRecord, pluginStatus, uninstallPlugin } from "../../host/plugin/manage.ts";
import { codexSkillsRoot, installSkills, isDue, type SkillState, skillStates } from "../../host/skills.ts";
import type { Input } from "../command.ts";
import { printAs, printError } from "../output.ts";
import type { PLUGIN_FLAGS, SKILLS_FLAGS } from "../table/host.ts";
import { refuseTogether } from "./launcher.ts";

function pluginLines({ pluginId, state, installedVersion, hooks, nextSteps }: PluginRecord): string[] {
  return [
    `${pluginId}: ${state}${installedVersion ? ` (${installedVersion})` : ""}`,
    ...hooks.map(({ event, enabled, trustStatus }) => `hook ${event}: ${enabled ? trustStatus : "turned off"}`),
    ...nextSteps,
  ].map((line) => `[plugin] ${line}`);
}

/** `plugin` */
export async function pluginCommand({ flags }: Input<typeof PLUGIN_FLAGS>): Promise<number> {
  refuseTogether(flags, "install", "uninstall");
  refuseInSandbox("Codex's own plugin commands cannot run");
  const codex = findCodex(flags.command);
  // Codex refuses a CODEX_HOME that does not exist.
  mkdirSync(codexHome(), { recursive: true });
  if (flags.install) await installPlugin(codex);
  if (flags.uninstall) await uninstallPlugin(codex);
  const record = await pluginStatus(codex, flags.install ? "install" : flags.uninstall ? "uninstall" : "status");
  printAs(flags, record, pluginLines);
  return 0;
}

function skillLines(root: string, skills: SkillState[]): string[] {
  return [
    `in ${root}`,
    ...skills.map(({ name, state }) => `${name}: ${state}`),
    ...skills.some(isDue) ? [`Run: ${PRODUCT} skills --install`] : [],
  ].map((line) => `[skills] ${line}`);
}

/** `skills`. An install that had to leave a folder alone does the rest, and then fails. */
export function skillsCommand({ flags }: Input<typeof SKILLS_FLAGS>): number {
  if (flags.install) refuseInSandbox("Codex's skills cannot be written");
  const root = codexSkillsRoot();
  const skills = flags.install ? installSkills() : skillStates();
  const action = flags.install ? "install" : "status";
  const record = {
    kind: "ultracode.skills",
    version: 1,
    action,
    packageVersion: VERSION,
    codexSkillsRoot: root,
    skills,
  };
  printAs(flags, record, () => skillLines(root, skills));
  const kept = skills.filter(({ state }) => state === "unmanaged").map(({ name }) => join(root, name));
  if (!flags.install || !kept.length) return 0;
  throw new UserError(
    `Left alone, because it was edited or came from elsewhere: ${kept.join(", ")}. Move it away and install again.`,
  );
}

/** `postinstall`, which npm runs. It changes nothing and never fails. */
export function postinstallCommand(): number {
  try {
    const text = staleReminders(skillStates()).join("\n");
    if (!text) return 0;
    printError(text);
    // npm shows nothing of a dependency's script unless it fails.
    if (process.env.npm_lifecycle_event && !process.stderr.isTTY) appendFileSync("/dev/tty", `\n${inert(text)}\n`);
  } catch {
    // With no terminal, or a Codex home that cannot be read, `setup` is left to say it.
  }
  return 0;
}
