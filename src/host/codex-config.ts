import { execFile } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";
import { messageOf, UserError } from "../base/errors.ts";
import { preview } from "../base/text.ts";
import { spawnAppServer } from "../codex/child.ts";
import type { AppServerClient } from "../codex/client.ts";
import type { CodexConfig, VariableReferences } from "../codex/protocol.ts";

const REQUEST_TIMEOUT_MS = 30_000;

/** The user's effective configuration, with the keys that say what a conversation of theirs may do. */
export interface HostConfig extends CodexConfig {
  allow_login_shell?: boolean | null;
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
  const { client } = spawnAppServer<Questions>({ command, args, cwd, env: process.env, timeoutMs: REQUEST_TIMEOUT_MS });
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

const COMMAND_TIMEOUT_MS = 60_000;

/** Runs a Codex command and gives its stdout. Rejects with Codex's own words. */
export async function runCodex(command: string, args: string[]): Promise<string> {
  try {
    const env = { ...process.env, RUST_BACKTRACE: "0" };
    return (await promisify(execFile)(command, args, { env, timeout: COMMAND_TIMEOUT_MS, windowsHide: true })).stdout;
  } catch (error) {
    const words = (error as { stderr?: string }).stderr || messageOf(error);
    throw new UserError(`codex ${args.slice(0, 2).join(" ")} failed: ${preview(words, 600)}`);
  }
}
