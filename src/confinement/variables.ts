// Which variables a confined command gets.
import type { JsonObject } from "../base/json.ts";
import { AGENT_VARIABLE } from "../base/product.ts";

/** Environment variables by name. */
export type Variables = Record<string, string>;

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

/** These belong to the launcher's shell, to Codex or to us, and an agent has its own. */
const NOT_ADOPTED = /^(HOME|TMPDIR|TMP|TEMP|BASH_ENV|ENV|ZDOTDIR|\w+_PROXY|CODEX_\w+|ULTRACODE_FOR_CODEX_\w+)$/i;

/** These choose the code that runs, and Codex's helper, which is not confined, has a command's environment. */
const CHOOSES_CODE = /^(PATH|LD_\w+|DYLD_\w+|GCONV_PATH|GLIBC_TUNABLES)$/;
const CARRIER_PREFIX = "ULTRACODE_FOR_CODEX_SHELL_";

let adopted: Variables = {};

/** For a worker, which carries one run: gives its confined commands, and nothing else, the variables of this shell. */
export function adoptShell(variables: NodeJS.ProcessEnv): void {
  adopted = Object.fromEntries(Object.entries(variables).filter(([name]) => !NOT_ADOPTED.test(name))) as Variables;
}

/** The environment from which a confined command's is made, in a process whose own is `env`. */
export function withShell(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, ...adopted };
}

function visibleOfShell(credentials: string[] = []): [string, string][] {
  return Object.entries(adopted).filter((entry) => !looksSecret(...entry) && !credentials.includes(entry[0]));
}

/** Lines for a shell's start-up that set, inside the sandbox, what could not be set outside it. */
export function shellStartUp(): string[] {
  return visibleOfShell().filter(([name]) => CHOOSES_CODE.test(name)).map(([name]) => {
    const carrier = CARRIER_PREFIX + name;
    // Codex's own programs, such as apply_patch, are on the PATH that it gives.
    return `[ -z "$${carrier}" ] || export ${name}="$${carrier}${name === "PATH" ? ":$PATH" : ""}"; unset ${carrier}`;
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
  ownEnvironment: NodeJS.ProcessEnv,
  { exclude, filters, set }: VariablePolicy,
  credentials: string[],
  own: Record<string, string>,
): JsonObject {
  const env = withShell(ownEnvironment);
  const fromShell = visibleOfShell(credentials)
    .map(([name, value]) => [CHOOSES_CODE.test(name) ? CARRIER_PREFIX + name : name, value]);
  const secretValues = Object.keys(env).filter((name) => SECRET_VALUE.test(`${ownEnvironment[name]} ${env[name]}`));
  const hidden = [...SECRET_NAME_PATTERNS, ...credentials, ...secretValues];
  // Codex applies `set` after it hides, and an entry of a lower layer cannot be removed, only emptied.
  const emptied = Object.entries(set ?? {}).filter((entry) => looksSecret(...entry)).map(([name]) => [name, ""]);
  return {
    // Codex has two notations for this, and an override in one discards the user's rules in the other.
    ...filters
      ? { filters: Object.fromEntries(hidden.map((pattern) => [pattern, "exclude"])) }
      : { exclude: [...exclude ?? [], ...hidden] },
    set: {
      ...Object.fromEntries([...fromShell, ...gitSettings(env), ...emptied]),
      // It only says which modules to keep from public servers.
      ...env.GOPRIVATE && { GOPRIVATE: env.GOPRIVATE },
      // Bash runs `.bashrc`, which could export the secrets again, if it takes itself for the first shell of a remote login.
      SHLVL: "1",
      ...own,
      [AGENT_VARIABLE]: "1",
    },
  };
}
