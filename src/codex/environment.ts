import type { JsonObject } from "../base/json.ts";
import { AGENT_VARIABLE } from "../base/product.ts";
import type { CodexConfig, VariableReferences } from "./protocol.ts";
import { MARK_VARIABLE } from "./stray-sandboxes.ts";

const PROVIDERS = "OPENAI|AZURE_OPENAI|ANTHROPIC|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|MISTRAL|COHERE|GROQ|XAI|DEEPSEEK|" +
  "OPENROUTER|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|MOONSHOT|DASHSCOPE";
const PROVIDER_VARIABLE = new RegExp(
  `^(${PROVIDERS})_(API_KEY|ADMIN_KEY|AUTH_TOKEN|BASE_URL|API_BASE|ENDPOINT|ORG_ID|ORGANIZATION|PROJECT(_ID)?)$`,
  "i",
);

/** These describe the Codex conversation that launched us, and would be false of an agent. */
const CALLER_VARIABLE = /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|PERMISSION_PROFILE|SANDBOX(_NETWORK_DISABLED)?)$/;

/** Codex's patterns: `*` is any text, and letter case does not count. */
const SECRET_NAME_PATTERNS = [
  ["*KEY*", "*SECRET*", "*TOKEN*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*COOKIE*", "*WEBHOOK*"],
  ["*_PASS", "*_PWD", "*_PAT", "*_AUTH", "*_AUTH_*", "*AUTHORIZATION*", "*_DSN", "*_JWT", "*CONNECTION_STRING*"],
  ["BW_SESSION", "OP_SESSION_*"],
].flat();
const SECRET_NAME = new RegExp(`^(${SECRET_NAME_PATTERNS.join("|").replaceAll("*", ".*")})$`, "i");
const SECRET_VALUE = new RegExp(
  [
    /:\/\/[^\s/@:]*:[^\s/@]+@|https?:\/\/[^\s/@]+@/,
    /[?&;](password|pwd|secret|sig|\w*token|api_?key)=/,
    /PRIVATE KEY-----|\bauthorization:|\bbearer \S/,
  ].map(({ source }) => source).join("|"),
  "i",
);

/** Whether a variable looks as if it holds a secret, by its name or its value. */
export function looksSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || SECRET_VALUE.test(value);
}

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

/** The variables in `env` that only their value, or the use that `config` makes of them, shows to be secret. */
function otherSecrets(env: NodeJS.ProcessEnv, config: CodexConfig): string[] {
  const credentials = [...Object.values(config.model_providers ?? {}), ...Object.values(config.mcp_servers ?? {})]
    .flatMap((table) => variablesNamedBy({ ...table, env_vars: null }));
  return [...credentials, ...Object.keys(env).filter((name) => SECRET_VALUE.test(env[name] ?? ""))];
}

/** Git fails when a key of its `GIT_CONFIG_COUNT` settings is missing. So each stays, unless it is itself a secret. */
function gitSettings(env: NodeJS.ProcessEnv): string[][] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    if (!/^GIT_CONFIG_(KEY|VALUE)_\d+$/.test(name)) return [];
    return [[name, !SECRET_VALUE.test(value) ? value : name.includes("KEY") ? "hidden.setting" : ""]];
  });
}

/** A `shell_environment_policy` that adds to the user's own, so that no secret reaches a command. */
export function commandEnvironmentPolicy(env: NodeJS.ProcessEnv, config: CodexConfig, serverMark: string): JsonObject {
  const { exclude, filters, set } = config.shell_environment_policy ?? {};
  const hidden = [...SECRET_NAME_PATTERNS, ...otherSecrets(env, config)];
  // Codex applies `set` after it hides, and an entry of a lower layer cannot be removed, only emptied.
  const emptied = Object.entries(set ?? {}).filter((entry) => looksSecret(...entry)).map(([name]) => [name, ""]);
  return {
    // Codex has two notations for this, and an override in one discards the user's rules in the other.
    ...filters
      ? { filters: Object.fromEntries(hidden.map((pattern) => [pattern, "exclude"])) }
      : { exclude: [...exclude ?? [], ...hidden] },
    set: {
      ...Object.fromEntries([...gitSettings(env), ...emptied]),
      [MARK_VARIABLE]: serverMark,
      [AGENT_VARIABLE]: "1",
    },
  };
}
