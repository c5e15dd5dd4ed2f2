import process from "node:process";
import { spawnAppServer } from "../codex/child.ts";
import type { AppServerClient } from "../codex/client.ts";
import type { CodexConfig, VariableReferences } from "../codex/protocol.ts";

const TIMEOUT_MS = 30_000;

/** The user's effective configuration, with the keys that say what a conversation of theirs may do. */
export interface HostConfig extends CodexConfig {
  web_search?: string | null;
  marketplaces?: Record<string, unknown>;
  mcp_servers?: Record<string, VariableReferences & { enabled?: boolean; default_tools_approval_mode?: string }>;
}

/** A hook as Codex lists it. */
export interface ListedHook {
  eventName: string;
  pluginId: string | null;
  enabled: boolean;
  trustStatus: "managed" | "untrusted" | "trusted" | "modified";
}

interface Questions {
  "config/read": { params: { cwd: string }; result: { config: HostConfig } };
  "hooks/list": { params: { cwds: string[] }; result: { data: { hooks: ListedHook[] }[] } };
}

async function ask<T>(
  command: string,
  cwd: string,
  featuresOff: string[],
  question: (client: AppServerClient<Questions>) => Promise<T>,
): Promise<T> {
  const args = featuresOff.flatMap((name) => ["-c", `features.${name}=false`]);
  const { client } = spawnAppServer<Questions>({ command, args, cwd, env: process.env, timeoutMs: TIMEOUT_MS });
  try {
    await client.initialize();
    return await question(client);
  } finally {
    client.end("The question was answered.");
  }
}

/** What a conversation in `cwd` is configured with. Plugins and apps are off meanwhile, so that Codex syncs neither. */
export function readConfig(command: string, cwd: string): Promise<HostConfig> {
  return ask(command, cwd, ["plugins", "remote_plugin", "apps"], async (client) => {
    return (await client.request("config/read", { cwd })).config;
  });
}

/** The hooks that a conversation in `cwd` would load. */
export function listHooks(command: string, cwd: string): Promise<ListedHook[]> {
  return ask(command, cwd, ["remote_plugin", "apps"], async (client) => {
    return (await client.request("hooks/list", { cwds: [cwd] })).data.flatMap(({ hooks }) => hooks);
  });
}
