import { readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { UserError } from "../../base/errors.ts";
import { unlessMissing } from "../../base/files.ts";
import { codexHome } from "../../base/homes.ts";
import { PRODUCT } from "../../base/product.ts";
import type { HostConfig } from "../codex-config.ts";

/** Codex also takes variables from a .env file in its home. */
function isSet(name: string): boolean {
  const lines = unlessMissing(() => readFileSync(join(codexHome(), ".env"), "utf8").split("\n")) ?? [];
  return Boolean(process.env[name]) || lines.some((line) => /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] === name);
}

/** Refuses a run whose provider or MCP servers need a variable that Codex did not pass on to this server. */
export function checkCredentials(config: HostConfig, mcpServers: string[]): void {
  const needs = [
    [`The model provider ${config.model_provider}`, config.model_providers?.[config.model_provider ?? ""]?.env_key],
    ...mcpServers.map((name) => [`The MCP server ${name}`, config.mcp_servers?.[name]?.bearer_token_env_var]),
  ];
  const [who, name] = needs.find(([, name]) => name && !isSet(name)) ?? [];
  if (!name) return;
  throw new UserError(
    `${who} needs the variable ${name}, which this MCP server was not given. Nothing was started. ` +
      `The user can run ${PRODUCT} plugin --install again (or add ${name} to the server's env_vars), ` +
      "and restart Codex with it set.",
  );
}
