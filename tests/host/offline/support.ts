import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import type { Account, ModelScript } from "../../../tools/scripted-model.ts";
import type { Host } from "../../relay/codex-host.ts";
import type { World } from "../../support/world.ts";
import { configure, createErrandWorld } from "../conversation.ts";

export const PLUGIN_ID = "codex-process-jobs@ultracode-for-codex";

export const editConfig = (world: World, from: string, to: string) =>
  world.editConfig((text) => text.replace(from, to));

/** A world with Codex's plugins turned on. */
export async function createPluginWorld(script?: ModelScript, account?: Account) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this file through tests/host/offline.test.ts.");
  const world = await createErrandWorld(script, account);
  editConfig(world, "plugins = false", "plugins = true");
  // Codex otherwise begins a turn without a server that a loaded machine is slow to start.
  configure(world, "mcp_optional_startup_grace_ms = 60000");
  return world;
}

/** What "Always allow" saves. */
export function allowTools(world: World) {
  for (const tool of ["process_start", "process_rerun", "workflow_run", "job_cancel"]) {
    configure(world, `[plugins."${PLUGIN_ID}".mcp_servers.ultracode.tools.${tool}]\napproval_mode = "approve"`);
  }
}

export async function listHooks(world: World, { client }: Host) {
  const { data: [{ hooks, warnings, errors }] } = await client.request("hooks/list", { cwds: [world.project] });
  assert.deepEqual([warnings, errors], [[], []]);
  return hooks as Record<string, string>[];
}

/** What the user does in /hooks. */
export async function trustHooks(world: World, host: Host) {
  const hooks = await listHooks(world, host);
  const value = Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
  await host.client.request("config/batchWrite", {
    edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }],
  });
}
