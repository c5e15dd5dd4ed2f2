import { didYouMean } from "../base/nearest.ts";
import type { AccountStatus, CodexConfig } from "./protocol.ts";

/** Why no agent can work with this account. */
export function signInProblem({ account, requiresOpenaiAuth }: AccountStatus): string | undefined {
  return requiresOpenaiAuth && !account ? "Codex is not signed in. Run `codex login`, then try again." : undefined;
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
