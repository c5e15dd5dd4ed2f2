import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../base/errors.ts";
import { codexHome } from "../../base/homes.ts";
import { prettyJson } from "../../base/json.ts";
import { PRODUCT, VERSION } from "../../base/product.ts";
import { listHooks, readConfig, runCodex } from "../codex-config.ts";
import { type PluginContents, pluginContents } from "./contents.ts";
import { MARKETPLACE, marketplaceRoot, PLUGIN_ID, PLUGIN_NAME, PLUGIN_PATH } from "./layout.ts";

/** What `plugin` prints. */
export interface PluginRecord {
  kind: "ultracode.plugin";
  version: 1;
  action: "status" | "install" | "uninstall";
  packageVersion: string;
  pluginId: string;
  /** `stale`: installing again would change it. `disabled`: the user has turned it off. */
  state: "current" | "stale" | "missing" | "disabled";
  installedVersion: string | null;
  /** The files to review. Codex runs its own copy of them. */
  sourcePath: string;
  hooks: { event: string; enabled: boolean; trustStatus: string }[];
  /** What the user has yet to do. */
  nextSteps: string[];
}

interface Installed {
  pluginId: string;
  version: string;
  enabled: boolean;
}

async function isFeatureOn(codex: string, name: string): Promise<boolean> {
  return new RegExp(`^${name} .* true$`, "m").test(await runCodex(codex, ["features", "list"]));
}

async function hasMarketplace(codex: string): Promise<boolean> {
  return MARKETPLACE in ((await readConfig(codex, codexHome())).marketplaces ?? {});
}

function writeMarketplace({ files }: PluginContents): void {
  const root = marketplaceRoot();
  const plugins = [{ name: PLUGIN_NAME, source: { source: "local", path: `./${PLUGIN_PATH}` } }];
  const all = [
    [".agents/plugins/marketplace.json", prettyJson({ name: MARKETPLACE, plugins })],
    ...Object.entries(files).map(([path, text]) => [join(PLUGIN_PATH, path), text]),
  ] as [string, string][];
  rmSync(join(root, PLUGIN_PATH), { recursive: true, force: true });
  for (const [path, text] of all) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/** Installs or upgrades the plugin through Codex's own commands. It leaves the trust of hooks to the user. */
export async function installPlugin(codex: string): Promise<void> {
  if (!await isFeatureOn(codex, "plugins")) {
    throw new UserError("Plugins are turned off in Codex. Turn them on with: codex features enable plugins");
  }
  writeMarketplace(await pluginContents(await readConfig(codex, codexHome())));
  await runCodex(codex, ["plugin", "marketplace", "add", marketplaceRoot(), "--json"]);
  await runCodex(codex, ["plugin", "add", PLUGIN_ID, "--json"]);
}

/** Removes the plugin and its marketplace. Jobs and their records stay. */
export async function uninstallPlugin(codex: string): Promise<void> {
  await runCodex(codex, ["plugin", "remove", PLUGIN_ID, "--json"]);
  if (await hasMarketplace(codex)) await runCodex(codex, ["plugin", "marketplace", "remove", MARKETPLACE, "--json"]);
  rmSync(marketplaceRoot(), { recursive: true, force: true });
}

function nextSteps({ action, state, hooks, sourcePath }: Omit<PluginRecord, "nextSteps">): string[] {
  const isInstalled = state === "current" || state === "stale";
  const awaitsReview = hooks.some(({ trustStatus }) => trustStatus === "untrusted" || trustStatus === "modified");
  return [
    action === "status" && (state === "missing" || state === "stale") && `Run: ${PRODUCT} plugin --install`,
    state === "disabled" && "Turn the plugin on in Codex's /plugins.",
    action !== "status" && "Restart every Codex client (in VS Code: Developer: Reload Window).",
    isInstalled && !hooks.length && "Hooks are turned off in Codex. To turn them on: codex features enable hooks",
    awaitsReview && `Review the hooks of ${PLUGIN_ID} in Codex's /hooks, and trust them if you agree. ` +
      `They run the MCP server in ${
        join(sourcePath, ".mcp.json")
      }, outside the sandbox. Jobs and notices work without them.`,
  ].filter((step) => step !== false);
}

/** Asks Codex where the plugin stands. */
export async function pluginStatus(codex: string, action: PluginRecord["action"]): Promise<PluginRecord> {
  const listing: { installed: Installed[] } = JSON.parse(
    await runCodex(codex, ["plugin", "list", "--marketplace", MARKETPLACE, "--json"]),
  );
  const installed = listing.installed.find(({ pluginId }) => pluginId === PLUGIN_ID);
  const [config, hooks = []] = installed
    ? await Promise.all([readConfig(codex, codexHome()), listHooks(codex, codexHome())])
    : [];
  const isCurrent = config && installed?.version === (await pluginContents(config)).version;
  const record = {
    kind: "ultracode.plugin",
    version: 1,
    action,
    packageVersion: VERSION,
    pluginId: PLUGIN_ID,
    state: !installed ? "missing" : !installed.enabled ? "disabled" : isCurrent ? "current" : "stale",
    installedVersion: installed?.version ?? null,
    sourcePath: join(marketplaceRoot(), PLUGIN_PATH),
    hooks: hooks.filter(({ pluginId }) => pluginId === PLUGIN_ID)
      .map(({ eventName, enabled, trustStatus }) => ({ event: eventName, enabled, trustStatus })),
  } as const;
  return { ...record, nextSteps: nextSteps(record) };
}
