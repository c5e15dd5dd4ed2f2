import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { didYouMean } from "../base/nearest.ts";
import { preview } from "../base/text.ts";
import { type AppServerClient, RpcError } from "./client.ts";
import type { AccountStatus, CodexConfig } from "./protocol.ts";

/** Why no agent can work with this account. */
export function signInProblem({ account, requiresOpenaiAuth }: AccountStatus): string | undefined {
  return requiresOpenaiAuth && !account ? "Codex is not signed in. Run `codex login`, then try again." : undefined;
}

/** Why the chosen model provider would get no key. */
export function providerKeyProblem(config: CodexConfig, env: NodeJS.ProcessEnv, codexHome: string): string | undefined {
  const name = config.model_providers?.[config.model_provider ?? ""]?.env_key;
  // Codex also takes variables from a .env file in its home.
  if (!name || env[name] || existsSync(join(codexHome, ".env"))) return undefined;
  return `Your model provider ${config.model_provider} needs the environment variable ${name}. Set it.`;
}

/** Why the `granted` MCP servers cannot be given to an agent. */
export function mcpProblem(granted: string[], config: CodexConfig): string | undefined {
  const configured = Object.keys(config.mcp_servers ?? {});
  const missing = granted.find((name) => !configured.includes(name));
  if (missing === undefined) return undefined;
  const known = configured.length ? `It has ${configured.join(", ")}.` : "Add it with `codex mcp add`.";
  return `--agent-mcp names ${JSON.stringify(missing)}, but your Codex config has no such MCP server.${
    didYouMean(missing, configured)
  } ${known}`;
}

/** Why Codex's sandbox can run no command, as in a container that allows no user namespaces. */
export async function sandboxProblem(client: AppServerClient, cwd: string): Promise<string | undefined> {
  const command = process.platform === "win32" ? ["cmd", "/c", "exit"] : ["/bin/sh", "-c", ":"];
  const { exitCode, stderr } = await client.request("command/exec", { command, cwd, permissionProfile: ":read-only" })
    .catch((error) => error instanceof RpcError ? { exitCode: 1, stderr: error.message } : Promise.reject(error));
  if (exitCode === 0) return undefined;
  return `Codex's sandbox cannot run commands here (${preview(stderr, 500)}). Set it up as ` +
    "https://developers.openai.com/codex/concepts/sandboxing describes.";
}

/** Why agents may lack the web search that they were granted. */
export function webSearchCaveat({ model_provider: name, model_providers: providers }: CodexConfig): string | undefined {
  if (providers?.[name ?? ""]?.supports_standalone_web_search !== false) return undefined;
  return `Your model provider ${name} does not set supports_standalone_web_search, so most models get no web search.`;
}
