import { PRODUCT, VERSION } from "../base/product.ts";
import { offeredVersion } from "./plugin/layout.ts";
import type { SkillState } from "./skills/folders.ts";

/** A sentence for each thing in Codex's home that another version of this package installed. Starts no Codex. */
export function staleReminders(skills: SkillState[]): string[] {
  const stale = skills.filter(({ state }) => state === "stale").map(({ name }) => name);
  const plugin = offeredVersion()?.split("+")[0] ?? VERSION;
  return [
    ...stale.length ? [`Codex's skills are out of date (${stale.join(", ")}). Run: ${PRODUCT} skills --install`] : [],
    ...plugin === VERSION ? [] : [`Codex's plugin is at ${plugin}, not ${VERSION}. Run: ${PRODUCT} plugin --install`],
  ];
}
