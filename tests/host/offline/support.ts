import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { networkInterfaces } from "node:os";
import { promisify } from "node:util";
import { PINNED_CODEX } from "../../../tools/pinned-codex.ts";
import type { Account, ModelScript, Reply } from "../../../tools/scripted-model.ts";
import { type Host, startHost, waitFor } from "../../relay/codex-host.ts";
import type { World } from "../../support/world.ts";
import { configure, createErrandWorld, type ErrandWorld, openConversation } from "../conversation.ts";

export const PLUGIN_ID = "codex-process-jobs@ultracode-for-codex";

export const editConfig = (world: World, from: string, to: string) =>
  world.editConfig((text) => text.replace(from, to));

/** A world with Codex's plugins turned on. */
export async function createPluginWorld(script?: ModelScript, account?: Account) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this file through tests/host/offline.test.ts.");
  const world = await createErrandWorld(script, account);
  editConfig(world, "plugins = false", "plugins = true");
  return world;
}

/** What "Always allow" saves. */
export function allowTools(world: World) {
  for (
    const tool of [
      "process_start",
      "process_rerun",
      "workflow_run",
      "job_cancel",
      "job_unpause",
      "job_skip",
      "worktrees_apply",
    ]
  ) {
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

/** A user who has installed the plugin, trusted its hooks and allowed its tools. `prepare` runs before Codex starts. */
export async function createTrustedSession(prepare?: (world: ErrandWorld) => unknown, script?: ModelScript) {
  const world = await createPluginWorld(script);
  await world.cli("plugin", "--install");
  allowTools(world);
  {
    await using reviewer = await startHost(world);
    await trustHooks(world, reviewer);
  }
  await prepare?.(world);
  const host = await startHost(world, { daemon: true });
  const open = (settings: object = {}) => openConversation(world, host, { sandbox: "workspace-write", ...settings });
  const stop = () => host.stop().then(world[Symbol.asyncDispose]);
  return { world, host, open, thread: await open(), [Symbol.asyncDispose]: stop };
}

/** The input of a job that runs until the file `gate` exists. */
export const gated = (gate: string, rest = "") => ({ argv: [waitFor(gate) + rest], shell: true });

/** A call of the shell as a model makes it: through the login shell, and going on after a denial. */
export function shell(cmd: string, more: object = {}): Reply {
  const call = `tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000, ...more })})`;
  return {
    kind: "js",
    code:
      `// @exec: {"yield_time_ms": 90000}\ntext(await ${call}.then(({ output }) => output, (error) => "denied: " + error))`,
  };
}

/** Starts `codex exec`. */
export function exec({ project, env }: World, ...args: string[]) {
  const running = promisify(execFile)(PINNED_CODEX, ["exec", "--skip-git-repo-check", ...args], { cwd: project, env });
  running.child.stdin!.end();
  return running;
}
