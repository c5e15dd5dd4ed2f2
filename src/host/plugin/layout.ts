import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../base/files.ts";
import { codexHome } from "../../base/homes.ts";
import { isText, parseObject } from "../../base/json.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import type { SkillState } from "../skills.ts";

/** The plugin's name, which leads the names of its skills. */
export const PLUGIN_NAME = "codex-process-jobs";

/** The local marketplace that offers nothing but the plugin. */
export const MARKETPLACE: string = PRODUCT;

/** How Codex knows the plugin. */
export const PLUGIN_ID: string = `${PLUGIN_NAME}@${MARKETPLACE}`;

/** The plugin's folder in the marketplace. */
export const PLUGIN_PATH: string = `plugins/${PLUGIN_NAME}`;

/** The manifest's place in the plugin. */
export const MANIFEST_PATH = ".codex-plugin/plugin.json";

/** The directory from which Codex copies the plugin. */
export function marketplaceRoot(): string {
  return join(codexHome(), `${MARKETPLACE}-marketplace`);
}

/** The version of the plugin that was last written there, if any was. */
export function offeredVersion(): string | undefined {
  const text = unlessMissing(() => readFileSync(join(marketplaceRoot(), PLUGIN_PATH, MANIFEST_PATH), "utf8"));
  const version = parseObject(text ?? "")?.version;
  return isText(version) ? version : undefined;
}

/** A sentence for each thing in Codex's home that another version of this package installed. Starts no Codex. */
export function staleReminders(skills: SkillState[]): string[] {
  const stale = skills.filter(({ state }) => state === "stale").map(({ name }) => name);
  const plugin = offeredVersion()?.split("+")[0] ?? VERSION;
  return [
    ...stale.length ? [`Codex's skills are out of date (${stale.join(", ")}). Run: ${PRODUCT} skills --install`] : [],
    ...plugin === VERSION ? [] : [`Codex's plugin is at ${plugin}, not ${VERSION}. Run: ${PRODUCT} plugin --install`],
  ];
}
