import { AGENT_VARIABLE } from "../base/product.ts";
import type { CodexConfig, VariableReferences } from "./protocol.ts";

const PROVIDERS = "OPENAI|AZURE_OPENAI|ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|MISTRAL|COHERE|GROQ|XAI|DEEPSEEK|" +
  "OPENROUTER|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|MOONSHOT|DASHSCOPE";
const PROVIDER_VARIABLE = new RegExp(
  `^(${PROVIDERS})_(API_KEY|ADMIN_KEY|AUTH_TOKEN|BASE_URL|API_BASE|ENDPOINT|ORG_ID|ORGANIZATION|PROJECT(_ID)?)$`,
  "i",
);

/** These describe the Codex conversation that launched us, and would be false of an agent. */
const CALLER_VARIABLE = /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|PERMISSION_PROFILE|SANDBOX(_NETWORK_DISABLED)?)$/;

/** The variables that a provider or an MCP server reads. */
export function variablesNamedBy(table: VariableReferences | undefined): string[] {
  const forwarded = (table?.env_vars ?? []).map((entry) => typeof entry === "string" ? entry : entry.name);
  return [table?.env_key, table?.bearer_token_env_var, ...Object.values(table?.env_http_headers ?? {}), ...forwarded]
    .filter((name) => typeof name === "string");
}

/** The environment for an app-server: ours, without any provider's credentials but the `needed` ones. */
export function serverEnvironment(env: NodeJS.ProcessEnv, needed: string[]): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) =>
    needed.includes(name) || !(PROVIDER_VARIABLE.test(name) || CALLER_VARIABLE.test(name))
  );
  return { ...Object.fromEntries(kept), [AGENT_VARIABLE]: "1" };
}

/** The variables that `config` names as the key, token or header of a provider or an MCP server. */
export function credentialVariables(config: CodexConfig): string[] {
  return [...Object.values(config.model_providers ?? {}), ...Object.values(config.mcp_servers ?? {})]
    .flatMap((table) => variablesNamedBy({ ...table, env_vars: null }));
}
