// Which variables a confined command gets.
import type { JsonObject } from "../base/json.ts";
import { AGENT_VARIABLE } from "../base/product.ts";

/** Codex's patterns: `*` is any text, and letter case does not count. */
const SECRET_NAME_PATTERNS = [
  ["*KEY*", "*SECRET*", "*TOKEN*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*COOKIE*", "*WEBHOOK*"],
  ["*_PASS", "*_PWD", "*_PAT", "*_AUTH", "*_AUTH_*", "*AUTHORIZATION*", "*_DSN", "*_JWT", "*CONNECTION_STRING*"],
  ["*_SK", "*_PW", "*SALT*", "*PRIVATE*", "BW_SESSION", "OP_SESSION_*", "*_HEADERS"],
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

/** Git fails when a key of its `GIT_CONFIG_COUNT` settings is missing. So each stays, unless it is itself a secret. */
function gitSettings(env: NodeJS.ProcessEnv): string[][] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    if (!/^GIT_CONFIG_(KEY|VALUE)_\d+$/.test(name)) return [];
    return [[name, !SECRET_VALUE.test(value) ? value : name.includes("KEY") ? "hidden.setting" : ""]];
  });
}

/** The user's own rules, in the terms of Codex's `shell_environment_policy`. */
export interface VariablePolicy {
  exclude?: string[] | null;
  filters?: Record<string, string> | null;
  set?: Record<string, string> | null;
}

/** A policy that adds to the user's own, so that no secret reaches a command. `credentials` are known to be secrets. */
export function variablePolicy(
  env: NodeJS.ProcessEnv,
  { exclude, filters, set }: VariablePolicy,
  credentials: string[],
  own: Record<string, string>,
): JsonObject {
  const secretValues = Object.keys(env).filter((name) => SECRET_VALUE.test(env[name] ?? ""));
  const hidden = [...SECRET_NAME_PATTERNS, ...credentials, ...secretValues];
  // Codex applies `set` after it hides, and an entry of a lower layer cannot be removed, only emptied.
  const emptied = Object.entries(set ?? {}).filter((entry) => looksSecret(...entry)).map(([name]) => [name, ""]);
  return {
    // Codex has two notations for this, and an override in one discards the user's rules in the other.
    ...filters
      ? { filters: Object.fromEntries(hidden.map((pattern) => [pattern, "exclude"])) }
      : { exclude: [...exclude ?? [], ...hidden] },
    set: {
      ...Object.fromEntries([...gitSettings(env), ...emptied]),
      // It only says which modules to keep from public servers.
      ...env.GOPRIVATE && { GOPRIVATE: env.GOPRIVATE },
      // Bash runs `.bashrc`, which could export the secrets again, if it takes itself for the first shell of a remote login.
      SHLVL: "1",
      ...own,
      [AGENT_VARIABLE]: "1",
    },
  };
}
